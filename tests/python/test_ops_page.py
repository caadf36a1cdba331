"""docs/ops.md says what the specs say."""

import sys

from command_line import PROGRAM, SOURCE, command


def test_the_page_of_ops_is_up_to_date():
    fresh = command(sys.executable, "scripts/ops_page.py", PROGRAM, cwd=SOURCE)
    assert fresh == (SOURCE / "docs/ops.md").read_text(), (
        "docs/ops.md is out of date. Run: "
        "python3 scripts/ops_page.py build/bin/opconform > docs/ops.md"
    )
