"""How many neighbours two systems, seeds or layers share."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nmt_neighbors.analysis import layout
from nmt_neighbors.analysis.layout import Layer
from nmt_neighbors.analysis.stored import StoredRun
from nmt_neighbors.bundle.words import tokens_digest
from nmt_neighbors.files import formats
from nmt_neighbors.metrics import overlap
from nmt_neighbors.metrics.halves import Halves
from nmt_neighbors.search.settings import VIEWS

_MAX_QUERIES = 20_000
_COLUMNS = "direction system seed layer other_system other_seed other_layer space view n overlap ci_low ci_high"
_WHOLE_NUMBERS = dict.fromkeys(("seed", "layer", "other_seed", "other_layer"), "Int64")


class _Side(NamedTuple):
    stored: StoredRun
    layer: Layer

    def columns(self, prefix: str = "") -> dict[str, Any]:
        return {prefix + name: value for name, value in (self.stored.run.columns | {"layer": self.layer}).items()}


def _pairs(runs: list[StoredRun]) -> list[tuple[_Side, _Side]]:
    """The highest layers of each two runs, and each two layers of one run."""
    pairs = list(itertools.combinations([_Side(stored, stored.top) for stored in runs], 2))
    for stored in runs:
        pairs += itertools.combinations([_Side(stored, layer) for layer in stored.layers.numbers], 2)
    return pairs


def _units(stored: StoredRun) -> pd.DataFrame:
    """What the run has a state for, indexed by numbers that are the same in all the runs that it is compared with."""
    text = stored.text
    return text.tokens[["sentence", "token"]].set_axis(text.places if text.pool else text.tokens.index)


def _of_one_group(runs: list[StoredRun]) -> Iterator[dict[str, Any]]:
    """Yield the rows for comparable runs, after renumbering their lists by the units that any of them has."""
    units = pd.concat(map(_units, runs))
    units = units[~units.index.duplicated()].sort_index()
    common_rows = {stored: units.index.get_indexer(_units(stored).index) for stored in runs}
    asked = np.unique(np.concatenate([common_rows[stored][stored.queries] for stored in runs]))
    queries, settings = np.sort(np.random.RandomState(12).permutation(asked)[:_MAX_QUERIES]), runs[0].settings
    halves = Halves(units["sentence"].to_numpy(), pd.factorize(units["token"])[0], settings)

    def lists_of(side: _Side, space: str, view: str) -> np.ndarray:
        rows = common_rows[side.stored]
        own = side.stored.lists(side.layer, view, np.flatnonzero(np.isin(rows, queries)), space, deep=True)
        return overlap.as_array(own.assign(query=rows[own["query"]], neighbor=rows[own["neighbor"]]), queries)

    pairs = _pairs(runs)
    for space, view in itertools.product(runs[0].files.neighbors, VIEWS):
        lists = {side: lists_of(side, space, view) for side in set(itertools.chain(*pairs))}
        for one, other in pairs:
            if numbers := overlap.between(lists[one], lists[other], queries, halves, settings.k):
                yield one.columns() | other.columns("other_") | {"space": space, "view": view} | numbers


def write(runs: list[StoredRun], folder: Path) -> None:
    """Runs are compared if their unit is the word, or if they have the very same tokens."""
    groups: dict[tuple[str, str, str], list[StoredRun]] = {}
    for stored in runs:
        kind = "word" if stored.text.pool else tokens_digest(stored.text)
        groups.setdefault((stored.run.direction, stored.run.language, kind), []).append(stored)
    rows = [row for group in groups.values() for row in _of_one_group(group)]
    table = pd.DataFrame(rows, columns=_COLUMNS.split()).astype(_WHOLE_NUMBERS)
    formats.write_tsv(folder / "overlap.tsv", table)
    formats.write_table(folder / layout.OVERLAP, table)
