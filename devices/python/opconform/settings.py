"""The key=value options of `--device FILE.py:key=value,...`."""

import math
import re

from opconform import dtypes
from opconform.errors import InvalidOption

options: dict[str, str] = {}
"""Filled before the device's file is imported."""


def read_options(**defaults: str) -> dict[str, str]:
    """The options with these defaults filled in. Any other key is a usage error."""
    for key in options:
        if key not in defaults:
            raise InvalidOption(
                f'unknown option "{key}"; this device takes {", ".join(defaults) or "none"}'
            )
    return defaults | options


def is_on(given: dict[str, str], key: str) -> bool:
    """The value of an option that must be `on` or `off`."""
    if given[key] not in ("on", "off"):
        raise InvalidOption(f'{key} must be "on" or "off", not "{given[key]}"')
    return given[key] == "on"


def parse_list(given: dict[str, str], key: str) -> list[str]:
    """The value of an option such as `lacks=float64+int64`."""
    return given[key].replace("+", " ").split()


def parse_dtypes(given: dict[str, str], key: str) -> set[str]:
    names = parse_list(given, key)
    for name in names:
        if name not in dtypes.ALL:
            raise InvalidOption(
                f'{key}: unknown dtype "{name}"; choose from {", ".join(dtypes.ALL)}'
            )
    return set(names)


def parse_figures(given: dict[str, str], key: str) -> dict[str, float]:
    """The value of an option such as `ulp=exp:40+log:4`. `exp=40` is read as `exp:40`."""
    figures: dict[str, float] = {}
    # The plus sign of an exponent is followed by a digit.
    for item in filter(None, re.split(r"\+(?!\d)| ", given[key])):
        function, _, text = item.replace("=", ":").partition(":")
        try:
            figure = float(text)
        except ValueError:
            figure = math.nan
        if not function.isidentifier() or function in figures or not 0 <= figure < math.inf:
            raise InvalidOption(
                f"{key} gives each function one finite figure that is not negative, "
                f'as in {key}=exp:40+log:4; found "{item}"'
            )
        figures[function] = figure
    return figures
