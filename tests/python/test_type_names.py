"""Two types of one name in one program share their inline members, and no tool says so."""

import re
from collections import defaultdict

from command_line import SOURCE

DEFINITION = re.compile(r"(?:struct|class|enum class|enum) (\w+)( final)?( :.*| )\{")


def public_types(file):
    namespaces = []
    for line in file.read_text().splitlines():
        if opened := re.fullmatch(r"namespace ?([\w:]*) ?\{", line):
            namespaces.append(opened[1])
        elif line.startswith("}  // namespace"):
            namespaces.pop()
        elif (defined := DEFINITION.match(line)) and all(namespaces):
            yield "::".join([*namespaces, defined[1]])


def test_the_program_defines_each_type_once():
    files_of = defaultdict(list)
    for folder in ("harness", "reference", "reports", "text"):
        for file in (SOURCE / folder).rglob("*.?pp"):
            for name in public_types(file):
                files_of[name].append(file.name)
    assert files_of["opconform::Case"] == ["case.hpp"]
    assert {name: files for name, files in files_of.items() if len(files) > 1} == {}
