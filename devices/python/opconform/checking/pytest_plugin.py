"""Adds --opconform-tier, --opconform-seed and --opconform-budget to pytest."""

from __future__ import annotations

import pytest

from opconform.checking.check import run_options

_OPTIONS = {
    "tier": "smoke, standard or deep",
    "seed": "the seed of the data, or random",
    "budget": "the most time for each check, such as 30s",
}


def pytest_addoption(parser: pytest.Parser) -> None:
    for name, meaning in _OPTIONS.items():
        parser.getgroup("opconform").addoption(f"--opconform-{name}", help=meaning)


def pytest_configure(config: pytest.Config) -> None:
    given = {name: config.getoption(f"--opconform-{name}") for name in _OPTIONS}
    run_options.update({name: value for name, value in given.items() if value is not None})
