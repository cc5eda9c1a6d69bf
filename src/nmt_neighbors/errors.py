"""The error that users see, without a traceback."""

import difflib
import importlib
from collections.abc import Iterable
from types import ModuleType


class InputError(ValueError):
    """A fault in the user's files, config or installation. The message names the cause and the cure."""


def raise_all(heading: str, problems: list[str]) -> None:
    """Raise one error that lists every problem, if there is any."""
    if problems:
        raise InputError("\n  - ".join([f"{heading}:", *problems]))


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The end of a message about a mistyped word."""
    known = sorted(choices)
    close = difflib.get_close_matches(word.lower(), known, n=1)
    return f"did you mean '{close[0]}'?" if close else f"the choices are: {', '.join(known)}"


def missing_extra(module: str, extra: str) -> str:
    return f"'{module}' is not installed: install nmt-neighbors again with its [{extra}] extra (docs/install.md)"


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or name the extra that brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(missing_extra(error.name or module, extra)) from error
