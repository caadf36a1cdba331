"""docs/departures.md says what the shipped known-failures files say."""

import re
import sys

from command_line import SOURCE, command

PAGE = SOURCE / "docs/departures.md"


def test_the_page_of_departures_is_up_to_date():
    fresh = command(sys.executable, "scripts/departures_page.py", cwd=SOURCE)
    assert fresh == PAGE.read_text(), (
        "docs/departures.md is out of date. Run: "
        "python3 scripts/departures_page.py > docs/departures.md"
    )


def test_the_page_draws_on_every_shipped_file():
    files = [file.relative_to(SOURCE) for file in SOURCE.glob("devices/**/*known.json")]
    assert files
    assert [file for file in files if f"From `{file}`" not in PAGE.read_text()] == []


def test_documented_departures_are_apart_from_bugs():
    tables = re.findall(r"^### (\w+) .*\n\n.*\n.*\n((?:\|.*\n)+)", PAGE.read_text(), re.MULTILINE)
    assert [kind for kind, _ in tables[:6]] == ["Bugs", "Documented"] * 3
    for kind, rows in tables:
        assert {"[manual](https://" in row for row in rows.splitlines()} == {kind == "Documented"}
