"""The key=value options of `--device FILE.py:key=value,...`."""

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


def is_on(chosen: dict[str, str], key: str) -> bool:
    """The value of an option that must be `on` or `off`."""
    if chosen[key] not in ("on", "off"):
        raise InvalidOption(f'{key} must be "on" or "off", not "{chosen[key]}"')
    return chosen[key] == "on"
