"""From queries to the rows of metrics.tsv."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nmt_neighbors.metrics import bootstrap
from nmt_neighbors.metrics.chance import Chance
from nmt_neighbors.metrics.context import Context
from nmt_neighbors.metrics.groups import Grouping, groupings
from nmt_neighbors.metrics.pairs import Pairs, per_query


class _Cells(NamedTuple):
    """The queries that are in one of a grouping's cells, and each cell's moments."""

    queries: np.ndarray
    cells: np.ndarray
    values: np.ndarray
    weights: np.ndarray
    n: np.ndarray
    mean: np.ndarray
    variance: np.ndarray


def _fill(context: Context, grouping: Grouping, queries: np.ndarray, values: np.ndarray) -> _Cells:
    inside = grouping.cells[queries] >= 0
    queries, values, size = queries[inside], values[inside], len(grouping.names)
    cells, weights, units = grouping.cells[queries].astype(np.int64), np.ones(len(queries)), values
    if grouping.group == "by_type":
        key = context.types[queries] * size + cells
        weights = 1 / np.bincount(key)[key]
        units = np.bincount(key, values)[key] * weights  # each query stands for its type's mean
    n = np.bincount(cells, weights, size)
    with np.errstate(invalid="ignore"):
        mean = np.bincount(cells, weights * values, size) / n
        variance = np.bincount(cells, weights * (units - mean[cells]) ** 2, size) / n
    return _Cells(queries, cells, values, weights, n.round().astype(int), mean, variance)


class Summary:
    """Holds what is the same for every layer, part and space. `share` of the band's tokens are among `queries`."""

    def __init__(self, context: Context, queries: np.ndarray, share: float = 1) -> None:
        self._context, self._share, self._groupings = context, share, list(groupings(context))
        self._chance, self._resamples = Chance(context, queries), bootstrap.Resamples(context.sentence[queries])
        self._reaching = np.bincount(context.position)

    def _rows(self, grouping: Grouping, ours: _Cells, chances: dict[str, _Cells]) -> Iterator[dict[str, Any]]:
        sentences = self._context.sentence[ours.queries]
        for cell, deviations in enumerate(self._resamples.deviations(sentences, ours.cells, ours.values, ours.weights)):
            if not (n := ours.n[cell]):
                continue
            (pos, value), mean = grouping.names[cell], ours.mean[cell]
            row = {"pos": pos, "group": grouping.group, "value": value, "n": n, "mean": mean}
            more = {"variance": ours.variance[cell]} | {level: found.mean[cell] for level, found in chances.items()}
            if deviations is not None:
                low, high = mean + bootstrap.percentiles(deviations)
                more |= {"ci_low": low, "ci_high": high, "deviations": deviations}
            yield row | more
            if grouping.group == "position":  # equations 6 to 8, which divide by the sentences that reach the position
                reaching = self._reaching[value]
                yield row | {"group": "position_per_sentence", "n": reaching, "mean": mean * n / self._share / reaching}

    def rows(self, neighbors: pd.DataFrame, states: np.ndarray, view: str) -> Iterator[dict[str, Any]]:
        context, levels = self._context, self._chance.of(states, view)
        for metric, found in per_query(context, Pairs.of(neighbors)).items():
            for grouping in self._groupings:
                if metric in (grouping.metrics or [metric]) and len((ours := _fill(context, grouping, *found)).queries):
                    chances = {level: _fill(context, grouping, *values[metric]) for level, values in levels.items()}
                    yield from ({"metric": metric} | row for row in self._rows(grouping, ours, chances))
