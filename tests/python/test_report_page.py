"""report.html in a real browser."""

import json
import re

import pytest
from browser import Browser
from command_line import flawed, opconform
from runs import write_entries

SEED = 2**64 - 59
MARKUP = "<img src=x onerror=alert(1)>"
DATA = re.compile(r'(?<=<script type="application/json" id="report">).*?(?=</script>)', re.DOTALL)
DIALOG_IS_OPEN = "document.querySelector('dialog').open"
FOCUSED = "document.activeElement.getAttribute('aria-label')"
OPS = ".matrix th[scope=row]"


@pytest.fixture(scope="module", name="report")
def run_with_every_status(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    known = {
        "op": "atan",
        "kind": "value",
        "device": ["excused", "mostly"],
        "reason": "A short series.",
    }
    expired = {**known, "op": "add", "expires": "2020-01-01", "reason": "Long forgotten."}
    write_entries(folder / "known.json", "known", known, expired)
    needed = {"op": "exp", "device": "excused", "dtype": "float32", "direction": "forward"}
    write_entries(folder / "required.json", "require", needed)
    bugs = {
        "wrong": "value_above_two",
        "excused": "value,at=90",
        "mostly": "value",
        "declines": "decline",
        "absent": "unavailable",
        "__proto__": "error,at=90",
    }
    devices = ["xpu_sim", *(flawed(f"bug={bug},label={label}") for label, bug in bugs.items())]
    opconform(
        *("run", "--tier", "smoke", "--dtype", "float32", "--seed", SEED, "--out", "."),
        *("--op", "atan", "--op", "exp", "--op", "add", "--jobs", 1),
        *("--known", "known.json", "--require", "required.json"),
        *(word for device in devices for word in ("--device", device)),
        cwd=folder,
        status=1,
    )
    return folder / "report.html"


@pytest.fixture(scope="module", name="browser")
def chromium(tmp_path_factory):
    with Browser(tmp_path_factory.mktemp("profile")) as browser:
        yield browser


@pytest.fixture(name="page")
def quiet_page(browser):
    """No test may leave an error on the console, or fetch anything but its page."""
    browser.errors.clear()
    browser.requests.clear()
    yield browser
    browser.evaluate("new Promise(requestAnimationFrame)")
    assert browser.errors == []
    assert [url for url in browser.requests if not re.match(r"file:.*\.html\?|data:", url)] == []


def data_of(report):
    return json.loads(DATA.search(report.read_text())[0])


@pytest.fixture(name="page_with")
def page_with_other_data(report, tmp_path):
    def write(data):
        text = json.dumps(data).replace("<", r"\u003c")
        (tmp_path / "other.html").write_text(DATA.sub(lambda _: text, report.read_text(), count=1))
        return tmp_path / "other.html"

    return write


def with_a_skipped_cell(report):
    """As after repeated crashes, for the cell of add on the device called wrong."""
    data = data_of(report)
    (cell,) = (cell for cell in data["cells"] if (cell["device"], cell["op"]) == ("wrong", "add"))
    cell |= {"status": "unverified", "counts": dict.fromkeys(cell["counts"], 0) | {"skipped": 9}}
    return data


def squares(page):
    """The description of each square of the matrix, by its op, device and dtype."""
    return dict(label.split(": ") for label in page.each(".matrix a", "node.ariaLabel"))


def test_verdicts_come_first_and_findings_follow_worst_first(page, report):
    page.open(report)
    assert page.each("section", "node.id")[:3] == ["verdict", "findings", "matrix"]
    assert "FAILS" in page.text("h1")
    assert f"seed {SEED}" in page.text("header")
    cards = dict(zip(page.each(".card h2"), page.each(".card"), strict=True))
    assert "✗fails" in cards["wrong"] and "✓conforms" in cards["xpu_sim"]
    assert "unavailable" in cards["absent"] and "no board is attached" in cards["absent"]
    assert list(cards)[-3:] == ["xpu_sim", "mostly", "absent"]

    fresh = [finding for finding in data_of(report)["findings"] if finding["verdict"] != "known"]
    groups = dict.fromkeys((f"{f['op']} on {f['device']}", f["kind"]) for f in fresh)
    assert page.each("#findings .subject") == [subject for subject, _ in groups]
    for field in ("case", "message", "diagnosis", "replay"):
        assert fresh[0][field] in page.text("#findings details[open]")
    assert "1 cell required but not verified" in page.text("#findings")
    assert "float32 forward: not claimed" in page.text("#findings table")


def test_the_nine_statuses_differ_in_symbol_and_name(page, report, page_with):
    page.open(page_with(with_a_skipped_cell(report)))
    shown = squares(page)
    for square, status in {
        "add excused float32": "forward eager verified",
        "atan xpu_sim float32": "forward eager relaxed",
        "atan excused float32": "forward eager known",
        "atan mostly float32": "forward eager partial",
        "atan wrong float32": "forward eager failing",
        "atan declines float32": "forward eager declined",
        "add wrong float32": "forward eager claimed but unverified",
        "exp wrong float32": "forward not claimed",
        "atan xpu_sim float16": "forward eager not run",
        "atan absent": "forward not run",
    }.items():
        assert status in shown[square]
    symbols = dict(page.each(".matrix a span", "[node.className, node.textContent]"))
    assert len(set(symbols.values())) == len(symbols) == 9


def test_a_partial_cell_says_what_left_its_cases_out(page, report):
    page.open(report, "#cell?device=mostly&op=atan&direction=forward&mode=eager")
    for place in ("#cell-view", "#caveats"):
        assert re.search(r"\b\d of \d\d cases \(\d\d known\)", page.text(place))


def test_search_and_filters_narrow_the_matrix_and_live_in_the_address(page, report):
    page.open(report)
    assert page.each(OPS) == ["add", "atan", "exp"]
    page.press("/")
    page.type("UNARY")
    assert page.each(OPS) == ["atan", "exp"]
    page.click("#matrix [name=catalogue]")
    page.wait_for("document.querySelector('.matrix a[aria-label^=erfinv]')")
    page.click("#matrix [name=failing]")
    assert page.each(OPS) == ["atan"]
    page.choose("#matrix [name=device]", "wrong")
    page.choose("#matrix [name=mode]", "graph")
    page.choose("#matrix [name=direction]", "forward")
    narrowed = {"atan wrong float32": "forward graph failing"}
    assert squares(page) == narrowed

    page.open(report, page.evaluate("location.hash"))
    assert squares(page) == narrowed
    page.choose("#matrix [name=dtype]", "float16")
    assert "No op matches" in page.text("#matrix")
    page.click("#matrix button", "Reset")
    assert page.each(OPS) == ["add", "atan", "exp"]

    page.click(".card a[href*=excused]", "known")
    page.wait_for("document.querySelector('#matrix [name=known]').checked")
    assert list(squares(page)) == ["atan excused float32"]


def test_a_long_matrix_gets_all_its_rows(page, report):
    page.open(report, "#matrix?catalogue=all&device=wrong")
    count = len(data_of(report)["catalogue"])
    page.wait_for(f"document.querySelectorAll('{OPS}').length === {count}")


def test_a_link_opens_its_cell(page, report):
    page.open(report)
    page.click(".matrix a[aria-label^='atan xpu_sim float32']")
    page.wait_for(DIALOG_IS_OPEN)
    address = page.evaluate("location.hash")
    assert address == "#cell?device=xpu_sim&op=atan&dtype=float32&direction=forward&mode=eager"
    page.evaluate("history.back()")
    page.wait_for(f"!{DIALOG_IS_OPEN}")

    page.open(report, address)
    for text in ("atan on xpu_sim", "float32 forward eager", "flush_subnormals", "no strided"):
        assert text in page.text("dialog")
    assert re.search(r"0-D\s+\d+.*empty\s+\d+", page.text("dialog"), re.DOTALL)
    page.click(".chooser a[aria-label^='float16 backward']")
    page.wait_for("document.querySelector('dialog').innerText.includes('did not select it')")

    page.follow("#cell?device=wrong&op=atan")
    assert "failing" in page.text("dialog h3")
    page.follow("#cell?device=constructor&op=toString")
    assert "No such cell" in page.text("dialog")


def test_the_keyboard_reaches_a_cell_and_returns(page, report):
    page.open(report, "#matrix?device=xpu_sim")
    page.press("/")
    for _ in range(20):
        page.press("Tab")
        if page.evaluate("document.activeElement.matches('.matrix a')"):
            break
    assert page.evaluate(FOCUSED).startswith("add xpu_sim float64")
    page.press("ArrowDown", "End", "ArrowLeft")
    assert page.evaluate(FOCUSED).startswith("atan xpu_sim float32")
    page.press("Enter")
    page.wait_for(DIALOG_IS_OPEN)
    assert page.evaluate(FOCUSED) == "float32 forward eager: relaxed"
    page.press("ArrowRight", "Enter")
    page.wait_for("document.querySelector('dialog h3').innerText.includes('backward')")
    page.press("Escape")
    page.wait_for("location.hash === '#matrix?device=xpu_sim'")
    assert page.evaluate(FOCUSED).startswith("atan xpu_sim float32")
    page.press("Tab")
    assert page.evaluate("document.activeElement.textContent") == "What the statuses mean"


def contrast(*colours):
    def luminance(colour):
        channels = [int(channel) / 255 for channel in re.findall(r"\d+", colour)]
        linear = [c / 12.92 if c < 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
        return sum(w * c for w, c in zip((0.2126, 0.7152, 0.0722), linear, strict=True))

    darker, lighter = sorted(map(luminance, colours))
    return (lighter + 0.05) / (darker + 0.05)


def test_dark_mode_follows_the_system_or_the_button_and_both_themes_are_legible(page, report):
    def is_dark():
        style = "[getComputedStyle(node).color, getComputedStyle(node).backgroundColor]"
        pairs = page.each("body, #matrix .mark:not(.not-claimed)", style)
        assert min(contrast(*pair) for pair in pairs) >= 4.5
        return contrast(pairs[0][1], "rgb(0, 0, 0)") < 2

    page.open(report, scheme="dark")
    assert is_dark()
    page.prefer("light")
    page.wait_for("document.documentElement.dataset.theme === 'light'")
    assert not is_dark()
    page.click("#theme")
    assert is_dark()


def test_a_phone_does_not_scroll_sideways(page, report):
    page.open(report, "#cell?device=wrong&op=atan", width=380)
    assert page.each("html, dialog", "node.scrollWidth - node.clientWidth") == [0, 0]


def test_errors_are_plotted_against_the_bound(page, report):
    def tops(*layers):
        return [page.each(f"dialog .plot .{layer}", "node.getBBox().y") for layer in layers]

    page.open(report, "#cell?device=wrong&op=atan&direction=backward")
    bound, errors, excess = tops("bound", "within", "beyond")
    assert bound[0] < errors[0] and excess == []

    page.follow("#cell?device=wrong&op=atan&direction=forward")
    bound, excess = tops("bound", "beyond")
    assert 0 <= excess[0] < bound[0]
    page.hover("dialog .plot .beyond")
    page.wait_for("/ULP, bound/.test(document.querySelector('dialog .plot + .readout').innerText)")
    page.click("dialog summary", "As a table")
    page.wait_for("document.querySelector('dialog figure table')")
    row = "[node.querySelectorAll('sup')[1].innerText, node.innerText.includes('▼')]"
    for exponent, is_beyond in page.each("dialog figure tbody tr", row):
        # The bug strikes above 2.
        assert is_beyond == (exponent.isdigit() and exponent != "0")


def test_the_map_shows_where_elements_are_wrong(page, report, page_with):
    data = data_of(report)
    (finding,) = (
        f
        for f in data["findings"]
        if (f["device"], f["kind"], f["mode"]) == ("wrong", "value", "eager")
    )
    address = "#cell?device=wrong&op=atan&direction=forward&mode=eager"
    page.open(report, address)
    drawn = page.each("dialog .finding:nth-of-type(1) .map rect", "node.matches('.wrong')")
    assert drawn == [digit != "0" for digit in "".join(finding["map"]["rows"])]

    finding["map"] |= {"shape": [2, 3, 40], "rows": ["0009", "0004", "0000"]}
    page.open(page_with(data), address)
    assert "rows 0 to 3 and columns 30 to 39" in page.text("dialog")


def test_devices_are_compared_on_shared_axes(page, report):
    page.open(report, "#accuracy")
    page.click("#accuracy tbody button", "atan")
    titles = page.text("#accuracy figcaption")
    assert all(f"atan on {device}" in titles for device in ("wrong", "excused", "xpu_sim"))
    assert len(set(page.each("#accuracy .plot"))) == 1
    page.choose("#accuracy [name=op]", "exp")
    assert page.each("#accuracy figcaption", "node.firstChild.data") == ["exp on xpu_sim "]
    page.choose("#accuracy [name=direction]", "backward")
    assert all("direction=backward" in link for link in page.each("#accuracy a", "node.hash"))


def test_coverage_is_of_the_whole_catalogue_and_ranks_what_is_next(page, report):
    page.open(report)
    catalogue = [op for op in data_of(report)["catalogue"] if "." not in op["name"]]
    rows = page.each("#coverage tr", "[...node.cells].map((cell) => cell.textContent)")
    shares = {row[0]: row[rows[0].index("wrong")] for row in rows}

    def size(ops):
        return f"{sum(len(op['dtypes']) + len(op['backward']) for op in ops):,}"

    # Of its three cells, atan forward fails.
    assert shares["everything"] == f"2/{size(catalogue)}"
    assert shares["unary"] == f"1/{size(op for op in catalogue if op['family'] == 'unary')}"
    assert shares["float16"].startswith("0/") and shares["empty"] == "2/2"

    page.click("#next button", "wrong")
    steps = dict(
        page.each(
            "#next li",
            "[node.firstChild.textContent, "
            "[...node.querySelectorAll('a')].map((link) => link.firstChild.data)]",
        )
    )
    repairs, common, *_ = steps.values()
    assert repairs == ["atan"]
    assert common[0] == "mul" and "add" not in common
    # Autograd needs no kernel for the gradient of add, so no workload has one.
    assert "add" in steps["Add the other gradients of its ops"]


def test_a_model_has_its_shares_its_calls_and_what_stands_in_its_way(page, tmp_path):
    def call(op, count):
        inputs = [{"dtype": "float32", "shape": [9]}]
        return {"source": MARKUP, "op": op, "inputs": inputs, "count": count, "modules": [MARKUP]}

    calls = [call("softmax", 6), call("atan", 1), call("erf", 2)]
    unmapped = [{"source": "aten::svd", "reason": MARKUP}]
    workload = {
        "format": "opconform-workload",
        "name": MARKUP,
        "calls": calls,
        "unmapped": unmapped,
    }
    (tmp_path / "w.json").write_text(json.dumps(workload))
    device = flawed("bug=value_above_two,label=wrong")
    opconform("run", "--device", device, "--workload", "w.json", cwd=tmp_path, status=1)
    page.open(tmp_path / "opconform-report/report.html")
    cells = "[...node.cells].map((cell) => cell.textContent)"
    assert page.each("#models tbody tr", cells)[0] == [
        "calls",
        "",
        "60.0%",
        "10.0%",
        "20.0%",
        "10.0%",
    ]
    page.click("#models summary")
    page.wait_for("document.querySelectorAll('#models details tbody tr').length === 4")
    assert [row[1] for row in page.each("#next tbody tr", cells)] == [
        "atan float32 forward",
        "erf float32 forward",
        "aten::svd",
    ]
    assert MARKUP in page.text("#findings")
    assert page.each("img") == []


def test_a_claimed_extension_has_a_row_of_its_own_in_the_coverage(page, report, page_with):
    data = data_of(report)
    wrong = next(device for device in data["devices"] if device["name"] == "wrong")
    wrong["claims"]["sum.wide"] = {"forward": {"eager": ["int8"]}}
    page.open(page_with(data))
    rows = page.each("#coverage tr", "[...node.cells].map((cell) => cell.textContent)")
    shares = {row[0]: row[rows[0].index("wrong")] for row in rows}
    assert {name: share for name, share in shares.items() if "." in name} == {"sum.wide": "0/9"}
    assert " and 1 extension " in page.text(".cards")


def test_caveats_and_the_facts_of_the_run_are_listed(page, report, page_with):
    data = data_of(report)
    data["cells"][0]["checks_off"] = ["output_guards"]
    page.open(page_with(data))
    caveats = page.text("#caveats")
    for text in ("A short series.", "1 expired, 1 matched", "Long forgotten.", "flush_subnormals"):
        assert text in caveats
    assert "not today" in caveats and "A write around an output" in caveats
    for text in (str(SEED), data["run"]["opconform"], data["devices"][0]["build"], "op exp"):
        assert text in page.text("#run")


def test_only_a_web_address_becomes_a_link_to_documentation(page, report, page_with):
    data = data_of(report)
    addresses = ["https://acme.example/errata", "javascript:void(0)"]
    for entry, address in zip(data["known_failures"], addresses, strict=True):
        entry["documented"] = address
    page.open(page_with(data))
    assert all(f"Documented at {address}" in page.text("#caveats") for address in addresses)
    assert page.each("#caveats a:not([href^='#'])", "node.href") == addresses[:1]


@pytest.mark.parametrize("has_clipboard_api", [True, False])
def test_the_replay_command_is_copied(page, report, has_clipboard_api):
    page.open(report)
    page.evaluate("(window.board = navigator.clipboard).writeText('')")
    if not has_clipboard_api:
        page.evaluate("delete Navigator.prototype.clipboard")
    page.click("#findings button", "Copy")
    page.wait_for("document.querySelector('#findings .copyable button').innerText === 'Copied'")
    assert page.evaluate("board.readText()") == data_of(report)["findings"][0]["replay"]


def test_hostile_text_stays_text(page, report, page_with):
    page.open(report, "#cell?device=__proto__&op=atan")
    assert f"</script>{MARKUP}" in page.text("dialog")
    assert page.each("img") == []

    text = json.dumps(data_of(report))
    device = f"{MARKUP}&op=?#%"
    for name, hostile in {
        "wrong": device,
        "atan": "__proto__",
        "exp": "constructor",
        "unary": "toString",
        "flush_subnormals": "__proto__",
        "not today": MARKUP,
        "A short series.": MARKUP,
    }.items():
        text = text.replace(json.dumps(name), json.dumps(hostile))
    page.open(page_with(json.loads(text)))
    assert "forward eager failing" in squares(page)[f"__proto__ {device} float32"]
    assert "not claimed" in squares(page)[f"constructor {device} float32"]
    page.click(".matrix a[aria-label^='__proto__ <img']")
    page.wait_for(DIALOG_IS_OPEN)
    assert page.text("dialog h2") == f"__proto__ on {device}"
    assert page.each("img") == []
    assert not re.search(r"\[object|undefined|native code", page.text("main"))


def test_what_a_partial_run_left_out_was_not_run(page, report, page_with, tmp_path):
    selection = ["--device", "template", "--op", "atan", "--tier", "smoke", "--shard", "1/2"]
    opconform("run", *selection, "--out", "shard", cwd=tmp_path)
    opconform("report", "shard/report.json", "--out", "merged", cwd=tmp_path, status=3)
    page.open(tmp_path / "shard/report.html")
    assert "shard 1 of 2" in page.text("#verdict")
    page.open(tmp_path / "merged/report.html")
    (problem,) = data_of(tmp_path / "merged/report.html")["run"]["problems"]
    assert "NO VERDICT" in page.text("h1") and problem in page.text("#verdict")

    for change in ({"complete": False}, {"shards": {"count": 2, "indices": [0], "plan": ""}}):
        data = with_a_skipped_cell(report)
        data["run"] |= change
        page.open(page_with(data))
        assert "forward eager not run" in squares(page)["add wrong float32"]


def test_a_sweep_is_plotted_by_binade(page, report, page_with):
    def sweep(op, wrong):
        exact = {"negative": False, "from": -1074, "to": -1073, "wrong": 0, "error": 0, "bound": 0}
        fine = {"negative": True, "from": 0, "to": 1, "wrong": 0, "error": 0.5, "bound": 2}
        last = {**fine, "negative": False, "wrong": wrong, "error": 1e300 if wrong else 1}
        failure = {"verdict": "fail", "kind": "value", "inputs": wrong, "message": MARKUP}
        replay = {"case": "ID", "replay": "opconform explain ID"}
        return {
            **{"device": "cpu", "op": op, "dtype": "float64", "direction": "forward"},
            **{"mode": "eager", "attributes": "", "exhaustive": False, "inputs": 30},
            "counts": dict.fromkeys(totals, 0) | {"pass": 30 - wrong, "fail": wrong},
            "implementations": [],
            "worst": {"ulp": last["error"], "x": "1.5", "got": "2", "want": "3", **replay},
            "bound_used": last["error"] / 2,
            "failures": [failure | replay] if wrong else [],
            "specials": [{"x": "nan", "got": "inf", "want": "nan", "verdict": "fail"}],
            "binades": [{**binade, "inputs": 10} for binade in (exact, fine, last)],
        }

    data = data_of(report)
    totals = data["totals"]
    sweeps = [sweep("exp", 0), sweep("log", 7)]
    page.open(page_with({"format": "opconform-sweep", "run": data["run"], "sweeps": sweeps}))
    assert "1 of 2 sweeps fails" in page.text("h1")
    assert page.each(".subject") == ["log on cpu", "exp on cpu"]
    layers = "[...node.querySelectorAll('.exact, .bound, .beyond')].map((p) => p.classList[0])"
    assert page.each(".plot", layers) == [["bound"], ["exact", "beyond", "bound"]]
    for text in ("1e300 ULP at x = 1.5", MARKUP, "7 inputs", "not every bit pattern", "inf"):
        assert text in page.text("#sweeps")
    page.press("/")
    page.type("exp")
    assert page.each(".subject") == ["exp on cpu"]


def test_a_graph_is_drawn_with_a_box_for_each_line_and_an_arrow_for_each_read(page, tmp_path):
    case = "graph/float32/forward/x=2x3/w=3x4:const/b=4:const/t=matmul:x,w/y=sub:b,t"
    device = "faulty:compiler=bias_minus_product_swapped"
    opconform("run", "--device", device, "--case", case, "--out", ".", cwd=tmp_path, status=1)
    page.open(tmp_path / "report.html")
    assert page.each("svg.graph .step .name", "node.textContent") == ["matmul", "sub"]
    assert len(page.each("svg.graph rect", "node.tagName")) == 6
    assert len(page.each("svg.graph .arrow", "node.tagName")) == 5
    assert "= sub(b, t)" in page.text("#findings details[open]")
