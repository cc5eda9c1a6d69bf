"""Choosing among an analysis's systems, directions, seeds and layers."""

from collections.abc import Iterable
from typing import Any, TypeVar

import pandas as pd

from nmt_neighbors.analysis.stored import StoredRun
from nmt_neighbors.errors import InputError, suggestion

Choice = TypeVar("Choice")


def one_of(name: str, asked: Any, choices: Iterable[Choice]) -> Choice:
    """The choice that is asked for. With `asked` None, there must be only one."""
    by_text = {str(choice): choice for choice in choices}
    if asked is None:
        if len(by_text) > 1:
            raise InputError(f"say which {name}: these results have {', '.join(by_text)}")
        return next(iter(by_text.values()))
    if str(asked) not in by_text:
        known = [text for text, choice in by_text.items() if choice is not None]
        hint = suggestion(str(asked), known) if known else f"there is no {name} to choose"
        raise InputError(f"{name} {asked} is not among these results; {hint}")
    return by_text[str(asked)]


def one_run(runs: list[StoredRun], system: str | None, direction: str | None, seed: int | None) -> StoredRun:
    """What is asked for narrows the choice first, since that may leave the rest with one possible value."""
    asked = {"system": system, "direction": direction, "seed": seed}
    for name in sorted(asked, key=lambda name: asked[name] is None):
        chosen = one_of(name, asked[name], [stored.run.columns[name] for stored in runs])
        runs = [stored for stored in runs if stored.run.columns[name] == chosen]
    return runs[0]


def rows(table: pd.DataFrame, asked: dict[str, Any]) -> pd.DataFrame:
    """Return the rows with the values that are asked for: by column one, a list, or None for any.

    A model without seeds stays, whichever seed is asked for.
    """
    for name, wanted in asked.items():
        if wanted is not None and name in table:
            known = table[name].dropna().unique()
            chosen = [one_of(name, each, known) for each in (wanted if pd.api.types.is_list_like(wanted) else [wanted])]
            if not chosen:
                raise InputError(f"the list for `{name}` is empty: leave it out to take every one")
            table = table[table[name].isin(chosen) | (table[name].isna() & (name == "seed"))]
    return table


def first_seeds(runs: list[StoredRun]) -> list[StoredRun]:
    """One run of each system and direction."""
    first: dict[tuple[str, str], StoredRun] = {}
    for stored in runs:
        first.setdefault((stored.run.system, stored.run.direction), stored)
    return list(first.values())
