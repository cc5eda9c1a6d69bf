"""How far two systems, seeds or layers agree: in their neighbours, in their states, and for each word."""

import functools
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nmt_neighbors.analysis import layout
from nmt_neighbors.analysis.layout import Layer
from nmt_neighbors.analysis.stored import StoredRun
from nmt_neighbors.bundle.words import tokenization
from nmt_neighbors.files import formats
from nmt_neighbors.languages import lower
from nmt_neighbors.metrics import changes, cka, overlap
from nmt_neighbors.metrics.halves import Halves
from nmt_neighbors.search.problem import as_array
from nmt_neighbors.search.settings import VIEWS

_MAX_QUERIES = _MAX_STATES = 20_000
_COLUMNS = "direction system seed layer other_system other_seed other_layer space view n overlap ci_low ci_high"
_COLUMNS += " cka cka_low cka_high"
_CHANGES = "system other_system direction seed other_seed layer view word n overlap ci_low ci_high"
_WHOLE_NUMBERS = dict.fromkeys(("seed", "layer", "other_seed", "other_layer"), "Int64")


class _Side(NamedTuple):
    stored: StoredRun
    layer: Layer

    def columns(self, prefix: str = "") -> dict[str, Any]:
        return {prefix + name: value for name, value in (self.stored.run.columns | {"layer": self.layer}).items()}


def _depth(stored: StoredRun) -> Any:
    """A bundle that does not say how deep its model is counts as being of the top."""
    return stored.text.meta.get("depth", stored.top)


def _layers_of(one: StoredRun, other: StoredRun) -> list[tuple[_Side, _Side]]:
    """Return each layer that two equally deep models have, and their highest ones."""
    shared = [layer for layer in one.layers.numbers if layer in other.layers.numbers and _depth(one) == _depth(other)]
    layers = dict.fromkeys([*zip(shared, shared, strict=True), (one.top, other.top)])
    return [(_Side(one, ours), _Side(other, theirs)) for ours, theirs in layers]


def _units(stored: StoredRun) -> pd.DataFrame:
    """What the run has a state for, indexed by numbers that are the same in all the runs that it is compared with."""
    text = stored.text
    counts = text.word_counts.counts if text.word_counts else np.bincount(text.types)[text.types]
    units = text.tokens[["sentence", "token", "word"]].assign(place=text.places, count=counts)
    return units.set_axis(text.places if text.pool else text.tokens.index)


def _sample(rows: np.ndarray, count: int) -> np.ndarray:
    return np.sort(np.random.RandomState(12).permutation(rows)[:count])


class _Group:
    """Comparable runs. Their rows are renumbered by the units that any of them has."""

    def __init__(self, runs: list[StoredRun]) -> None:
        self._runs, self._k = runs, runs[0].settings.k
        units = pd.concat(map(_units, runs))
        self._units = units = units[~units.index.duplicated()].sort_index()
        self._rows = {stored: units.index.get_indexer(_units(stored).index) for stored in runs}
        self._asked = np.unique(np.concatenate([self._rows[stored][stored.queries] for stored in runs]))
        self._halves = Halves(units["sentence"].to_numpy(), pd.factorize(units["token"])[0], runs[0].settings)

    def _lists(self, side: _Side, space: str, view: str, queries: np.ndarray) -> np.ndarray:
        rows = self._rows[side.stored]
        own = side.stored.lists(side.layer, view, np.flatnonzero(np.isin(rows, queries)), space, deep=True)
        return as_array(own.assign(query=rows[own["query"]], neighbor=rows[own["neighbor"]]), queries)

    def _kernel(self, side: _Side, space: str, rows: np.ndarray) -> cka.Kernel:
        states = side.stored.states(side.layer, space).parts["full"]
        return cka.Kernel(states[np.searchsorted(self._rows[side.stored], rows)])

    def _alignments(self, space: str) -> Iterator[tuple[tuple[_Side, _Side], dict[str, float]]]:
        """Yield each pair that is compared, with its CKA. A model's many pairs of layers get fewer states."""
        for one, other in itertools.combinations(self._runs, 2):
            rows = _sample(np.intersect1d(self._rows[one], self._rows[other]), _MAX_STATES)
            for pair in _layers_of(one, other):
                ours, theirs = (self._kernel(side, space, rows) for side in pair)
                yield pair, cka.between(ours, theirs, rows, self._halves)
        for stored in self._runs:
            rows = _sample(self._rows[stored], cka.MOST_IN_A_MATRIX)
            kernel = functools.cache(functools.partial(self._kernel, space=space, rows=rows))
            for below, above in itertools.combinations([_Side(stored, layer) for layer in stored.layers.numbers], 2):
                yield (below, above), cka.between(kernel(below), kernel(above), rows, self._halves)

    def overlaps(self) -> Iterator[dict[str, Any]]:
        queries = _sample(self._asked, _MAX_QUERIES)
        for space in self._runs[0].files.neighbors:
            alignments = dict(self._alignments(space))
            for view in VIEWS:
                lists = {
                    side: overlap.Listed.of(self._lists(side, space, view, queries), queries, self._halves)
                    for side in set(itertools.chain(*alignments))
                }
                for (one, other), alignment in alignments.items():
                    if numbers := overlap.between(lists[one], lists[other], queries, self._halves, self._k):
                        yield (
                            one.columns()
                            | other.columns("other_")
                            | {"space": space, "view": view}
                            | numbers
                            | alignment
                        )

    def _pairs_of_models(self) -> Iterator[tuple[StoredRun, StoredRun]]:
        """Yield the seeds of two systems in their order, and each two seeds of one."""
        seeds: dict[str, list[StoredRun]] = {}
        for stored in self._runs:
            seeds.setdefault(stored.run.system, []).append(stored)
        for ours, theirs in itertools.combinations(seeds.values(), 2):
            yield from zip(ours, theirs, strict=False)
        for own in seeds.values():
            yield from itertools.combinations(own, 2)

    def changes(self) -> Iterator[pd.DataFrame]:
        """Yield a table of words for each two models."""
        units = self._units.iloc[self._asked]
        words = pd.Categorical(pd.Categorical(units["word"]).map(lambda word: lower(word, self._runs[0].run.language)))
        everyone = self._asked, words, units["place"].to_numpy(), units["count"].to_numpy()
        for pair in self._pairs_of_models():
            tables = []
            for (one, other), view in itertools.product(_layers_of(*pair), VIEWS):
                ours, theirs = (self._lists(side, "raw", view, self._asked) for side in (one, other))
                if (has_lists := (ours[:, 0] >= 0) & (theirs[:, 0] >= 0)).any():
                    queries = changes.Queries(*(column[has_lists] for column in everyone))
                    found = changes.between(ours[has_lists], theirs[has_lists], queries, self._halves, self._k)
                    named = one.columns() | other.columns("other_") | {"view": view, "repeats": found.repeats}
                    tables.append(found.words.assign(**named).astype(_WHOLE_NUMBERS))
            if tables:
                table = pd.concat(tables, ignore_index=True)
                yield table.assign(is_listed=changes.are_listed(table))


def write(runs: list[StoredRun], folder: Path) -> None:
    """Runs are compared if their unit is the word, or if they have the very same tokens."""
    comparable: dict[tuple[str, str, str], list[StoredRun]] = {}
    for stored in runs:
        comparable.setdefault((stored.run.direction, stored.run.language, tokenization(stored.text)), []).append(stored)
    rows: list[dict[str, Any]] = []
    words: list[pd.DataFrame] = []
    for group in map(_Group, comparable.values()):
        rows += group.overlaps()
        words += group.changes()
    table = pd.DataFrame(rows, columns=_COLUMNS.split()).astype(_WHOLE_NUMBERS)
    formats.write_tsv(folder / "overlap.tsv", table)
    formats.write_table(folder / layout.OVERLAP, table)
    changed = pd.concat(words) if words else pd.DataFrame(columns=_CHANGES.split())
    formats.write_tsv(folder / "changes.tsv", changed[_CHANGES.split()])
    formats.write_table(folder / layout.CHANGES, changed)
