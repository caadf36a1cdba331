"""The spec schema, and the reports as their readers see them."""

import json
from xml.etree import ElementTree

import jsonschema
import pytest
from command_line import SOURCE, command, flawed, opconform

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
    printed = opconform("run", *devices, *selection, "--out", ".", cwd=folder, status=1)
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


def test_the_page_shows_matrix_and_findings_in_a_browser(reports):
    source = (reports / "report.html").read_text()
    assert "http://" not in source and "https://" not in source
    browser = ["chromium", "--headless", "--no-sandbox", f"--user-data-dir={reports}/profile"]
    page = command(*browser, "--dump-dom", (reports / "report.html").as_uri(), cwd=reports)
    assert "<img" not in page
    assert "<pre>&lt;/script&gt;&lt;img src=x onerror=alert(1)&gt;" in page
    assert "float32: forward failing, backward verified" in page
    assert 'aria-label="atan template float32: forward verified"' in page
    assert '<th scope="row">exp</th>' in page
    assert "no board is attached</p>" in page
