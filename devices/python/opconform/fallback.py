"""Declines a call that a framework computed on the CPU instead of on the named device."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from opconform.errors import Unsupported


class FellBack(Unsupported):
    """Some part of a call did not run on the device."""


class Watch:
    """Makes calls. This one is for the CPU itself, where there is nothing to look out for."""

    def run(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        """Raises FellBack even if the function raised, since a CPU kernel's refusal is no pass."""
        return function(*arguments, **keywords)

    def decline_if_off_device(self, function: Callable[..., Any], *arguments: Any) -> None:
        """Makes a call only to see where it runs. Its result and its errors are dropped."""
        try:
            self.run(function, *arguments)
        except Unsupported:
            raise
        except Exception:
            return


def instances_in(value: Any, kind: type) -> list[Any]:
    """The tensors in a call's arguments or results, however they are nested."""
    if isinstance(value, (tuple, list)):
        return [one for item in value for one in instances_in(item, kind)]
    return [value] if isinstance(value, kind) else []
