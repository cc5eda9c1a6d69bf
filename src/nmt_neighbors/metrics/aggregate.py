"""From queries to the rows of metrics.tsv."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nmt_neighbors.metrics import labels
from nmt_neighbors.metrics.chance import Chance
from nmt_neighbors.metrics.context import Context
from nmt_neighbors.metrics.gather import gather
from nmt_neighbors.metrics.groups import OWN, Grouping, groupings
from nmt_neighbors.metrics.halves import Halves
from nmt_neighbors.metrics.pairs import Family, Means
from nmt_neighbors.metrics.spread import Spread, half_width
from nmt_neighbors.search.settings import Settings


class _Cells(NamedTuple):
    """The queries that are in one of a grouping's cells, and each cell's moments."""

    queries: np.ndarray
    cells: np.ndarray
    n: np.ndarray
    mean: np.ndarray
    variance: np.ndarray


def _fill(context: Context, grouping: Grouping, queries: np.ndarray, values: np.ndarray) -> _Cells:
    inside = grouping.cells[queries] >= 0
    queries, values = queries[inside], values[inside]
    cells, size = grouping.cells[queries].astype(np.int64), len(grouping.names)
    weights, units = np.ones(len(queries)), values  # the variance is over the units
    if grouping.group == "by_type":
        type_in_cell = context.types[queries] * size + cells
        weights = 1 / np.bincount(type_in_cell)[type_in_cell]
        units = np.bincount(type_in_cell, values)[type_in_cell] * weights  # each query stands for its type's mean
    n = np.bincount(cells, weights, size)
    with np.errstate(invalid="ignore"):  # for empty cells
        mean = np.bincount(cells, weights * values, size) / n
        variance = np.bincount(cells, weights * (units - mean[cells]) ** 2, size) / n
    return _Cells(queries, cells, n.round().astype(int), mean, variance)


class Summary:
    """Holds what is the same for every layer, part and space. `share` of the band's tokens are among `queries`."""

    def __init__(
        self, context: Context, settings: Settings, queries: np.ndarray, share: float, families: list[Family]
    ) -> None:
        self._context, self._share, self._groupings = context, share, list(groupings(context))
        self._families, self._chance = families, Chance(context, queries, families)
        self._halves = Halves(context.sentence, context.types, settings)
        self._chance_cells: dict[tuple[str, str, str, int], tuple[Means, np.ndarray]] = {}
        self._reaching = np.bincount(context.position)  # by position: the sentences that are at least so long

    def _rows(
        self,
        grouping: Grouping,
        ours: _Cells,
        spread: Spread,
        chances: dict[str, np.ndarray],
        extremes: tuple[float, float],
    ) -> Iterator[dict[str, Any]]:
        """Yield a grouping's rows. No interval goes past `extremes`, the lowest and highest value of any query."""
        runs = self._halves.effective_runs(ours.queries, ours.cells, len(ours.n))
        for cell in np.flatnonzero(ours.n).tolist():
            (pos, value), n, mean = grouping.names[cell], ours.n[cell], ours.mean[cell]
            row = {"pos": pos, "group": grouping.group, "value": value, "n": n, "mean": mean}
            more = {"variance": ours.variance[cell]} | {level: means[cell] for level, means in chances.items()}
            if (deviations := spread.deviations(cell, runs[cell])) is not None:
                radius = half_width(deviations)
                low, high = max(mean - radius, min(mean, extremes[0])), min(mean + radius, max(mean, extremes[1]))
                more |= {"ci_low": low, "ci_high": high, "deviations": deviations}
            yield row | more
            if grouping.group == "position":  # equations 6 to 8, which divide by the sentences that reach the position
                reaching = self._reaching[value]
                yield row | {"group": "position_per_sentence", "n": reaching, "mean": mean * n / self._share / reaching}

    def _within_the_lemma(self, metric: str, level: str, queries: np.ndarray) -> Means:
        values = labels.chance_within_the_lemma(self._context, metric, matched=level == "chance_matched")[queries]
        return Means(queries[~np.isnan(values)], values[~np.isnan(values)])

    def _chance_by_cell(self, key: tuple[str, str, str, int], grouping: Grouping, random: Means) -> np.ndarray:
        """The random neighbours of a metric that needs no states are the very same in every layer."""
        if key not in self._chance_cells or self._chance_cells[key][0] is not random:
            self._chance_cells[key] = random, _fill(self._context, grouping, *random).mean
        return self._chance_cells[key][1]

    def rows(self, deep: pd.DataFrame, states: np.ndarray, view: str) -> Iterator[dict[str, Any]]:
        """Return the rows of metrics.tsv for one part's and view's lists, which include the ranks past k."""
        context, levels = self._context, self._chance.of(states, view)
        for metric, (means, spreads) in gather(context, self._halves, self._groupings, self._families, deep).items():
            if not labels.is_in_view(metric, view):
                continue
            by_chance = {level: random[metric] for level, random in levels.items()}
            if labels.is_within_a_word(metric):
                by_chance = {level: self._within_the_lemma(metric, level, means.queries) for level in levels}
            for number, (grouping, spread) in enumerate(zip(self._groupings, spreads, strict=True)):
                if not grouping.has(metric):
                    continue
                ours = _fill(context, grouping, *means)
                if not len(ours.queries):
                    continue
                chances = {
                    level: self._chance_by_cell((metric, level, view, number), grouping, random)
                    for level, random in by_chance.items()
                }
                rows = self._rows(grouping, ours, spread, chances, (means.values.min(), means.values.max()))
                yield from ({"metric": metric.removeprefix(OWN)} | row for row in rows)
