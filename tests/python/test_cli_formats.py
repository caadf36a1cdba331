"""The schemas, and the reports as their readers see them."""

import json
from xml.etree import ElementTree

import jsonschema
import pytest
from command_line import BUILD, SOURCE, flawed, opconform

SPECS = SOURCE / "op_specs"
HOSTILE = "</script><img src=x onerror=alert(1)>"


def test_the_schema_accepts_every_spec_and_family_and_refuses_slips():
    validator = jsonschema.Draft202012Validator(json.loads((SPECS / "schema.json").read_text()))
    validator.check_schema(validator.schema)
    files = list(SPECS.glob("*/*.json"))
    assert len(files) >= 44
    for file in files:
        validator.validate(json.loads(file.read_text()))
    for name, defaults in json.loads((SPECS / "families.json").read_text()).items():
        validator.validate({"name": name, **defaults})
    for slip in ({"ulps": 3}, {"inputs": [{"name": "x", "dtypes": ["flaot16"]}]}, {"cases": [{}]}):
        assert not validator.is_valid({"name": "atan", **slip})


@pytest.fixture(scope="module", name="reports")
def failing_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    devices = ["--device", flawed("bug=error,at=90,label=a<b>|c"), "--device", "template"]
    devices += ["--device", flawed("bug=unavailable,label=absent")]
    selection = ["--op", "atan", "--op", "exp", "--tier", "smoke"]
    output = ("--out", ".", "--journal", "all")
    printed = opconform("run", *devices, *selection, *output, cwd=folder, status=1)
    (folder / "printed.txt").write_text(printed)
    return folder


def test_json_and_the_journal_agree(reports):
    report = json.loads((reports / "report.json").read_text())
    cases = [json.loads(line) for line in (reports / "cases.jsonl").read_text().splitlines()]
    assert (report["format"], report["version"]) == ("opconform-report", 1)
    assert report["totals"]["fail"] == 2
    for verdict, count in report["totals"].items():
        assert count == sum(case["verdict"] == verdict for case in cases)
        assert count == sum(cell["counts"][verdict] for cell in report["cells"])
    assert report["findings"][0]["message"].startswith(HOSTILE)


def test_junit_has_a_test_per_cell_and_an_error_for_a_missing_device(reports):
    root = ElementTree.parse(reports / "junit.xml").getroot()
    cells = json.loads((reports / "report.json").read_text())["cells"]
    assert len(root.findall(".//testcase")) == int(root.get("tests")) == len(cells) + 1
    assert len(root.findall(".//failure")) == int(root.get("failures")) == 2
    assert HOSTILE in root.find("testsuite[@name='a<b>|c']/testcase/failure").text
    assert root.find("testsuite[@name='absent']//error").get("message") == "no board is attached"


def test_a_plugins_text_stays_text_in_markdown_and_on_the_terminal(reports):
    summary = (reports / "summary.md").read_text()
    assert r"| a\<b\>\|c | fails |" in summary
    assert r"\</script\>\<img" in summary
    assert HOSTILE + r" \x01" in (reports / "printed.txt").read_text()


@pytest.fixture(scope="module", name="schema")
def report_schema():
    text = (SOURCE / "reports/schema.json").read_text()
    assert (BUILD / "share/opconform/report.schema.json").read_text() == text
    jsonschema.Draft202012Validator.check_schema(json.loads(text))
    return json.loads(text)


def closed(schema):
    """The same schema, but refusing fields that it does not describe."""
    key = schema["$defs"]["key"]
    parts = {
        name: {**part, "unevaluatedProperties": False} if "properties" in part else part
        for name, part in schema["$defs"].items()
    }
    return {**schema, "unevaluatedProperties": False, "$defs": {**parts, "key": key}}


def test_the_report_schema_describes_every_field_of_real_reports(schema, reports, tmp_path):
    required = {"format": "opconform-require", "version": 1, "entries": [{"op": "exp"}]}
    (tmp_path / "required.json").write_text(json.dumps(required))
    known = {"op": "atan", "kind": "value", "reason": "A short series."}
    entries = {"format": "opconform-known", "version": 1, "entries": [known]}
    (tmp_path / "known.json").write_text(json.dumps(entries))

    def run(out, *options, status=0):
        words = ["run", "--op", "atan", "--tier", "smoke", "--out", out, *options]
        opconform(*words, cwd=tmp_path, status=status)

    run("passing", "--device", "template", "--seed", 2**64 - 1)
    run("missing", "--device", "template", "--require", "required.json", status=1)
    for index in range(2):
        excused = ["--device", flawed("bug=value"), "--known", "known.json"]
        run(f"shard{index}", *excused, "--shard", f"{index}/2")
    opconform("report", "shard0/report.json", "shard1/report.json", "--out", "merged", cwd=tmp_path)
    opconform("report", "shard0/report.json", "--out", "partial", cwd=tmp_path, status=3)

    files = [reports / "report.json", *tmp_path.glob("*/report.json")]
    assert len(files) == 7
    validator = jsonschema.Draft202012Validator(closed(schema))
    for file in files:
        validator.validate(json.loads(file.read_text()))


def test_the_report_schema_allows_fields_of_later_releases(schema, reports):
    report = json.loads((reports / "report.json").read_text())
    lists = [report[name] for name in ("devices", "findings", "ops", "cells")]
    for part in ([report], [report["run"]], *lists):
        for item in part:
            item["not_yet_invented"] = 1
    jsonschema.Draft202012Validator(schema).validate(report)


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (["format"], "opconform-known"),
        (["version"], 2),
        (["run", "seed"], "0"),
        (["run", "shards"], {"count": 2}),
        (["totals"], {"pass": 1}),
        (["devices", 0, "claims"], {"atan": {"sideways": {}}}),
        (["cells", 0, "status"], "fine"),
        (["cells", 0, "dtype"], "flaot16"),
        (["cells", 0, "counts", "pass"], -1),
        (["cells", 0, "errors"], [[0, 2, 0.5]]),
        (["findings", 0, "kind"], "oops"),
        (["findings", 0, "map"], {"case": "", "result": "out", "shape": [2], "rows": ["0x"]}),
        (["missing"], [{"op": "atan"}]),
    ],
)
def test_the_report_schema_refuses_a_broken_report(schema, reports, path, value):
    part = report = json.loads((reports / "report.json").read_text())
    for step in path[:-1]:
        part = part[step]
    part[path[-1]] = value
    assert not jsonschema.Draft202012Validator(schema).is_valid(report)
