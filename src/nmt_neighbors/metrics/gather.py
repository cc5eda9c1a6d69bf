"""One pass over deep neighbour lists: each query's means, and how each cell's mean spreads between texts."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from nmt_neighbors.metrics.context import Context
from nmt_neighbors.metrics.groups import Grouping
from nmt_neighbors.metrics.halves import Halves, InHalves
from nmt_neighbors.metrics.pairs import Family, Means, Pairs
from nmt_neighbors.metrics.spread import Spread

_PAIRS_AT_ONCE = 50_000  # so that their means in all splits stay in the processor's cache


class Gathered(NamedTuple):
    """One metric's values for each query."""

    means: Means
    spreads: list[Spread]  # by grouping


def _whole_types(types: np.ndarray) -> Iterator[np.ndarray]:
    """The places of some pairs after another, in their order within a type. No type is parted."""
    order = np.argsort(types, kind="stable")
    ends = np.unique(np.searchsorted(types[order], types[order[_PAIRS_AT_ONCE::_PAIRS_AT_ONCE]], "right"))
    return (places for places in np.split(order, ends) if len(places))


class _Cells:
    """Where some queries belong in one grouping."""

    def __init__(self, grouping: Grouping, context: Context, halves: Halves, queries: np.ndarray) -> None:
        self._cells, self._units = grouping.cells[queries], None
        self._in_band = None if grouping.limits is None else halves.in_band(queries, grouping.limits[self._cells])
        if grouping.group == "by_type":
            type_in_cell = context.types[queries] * (len(grouping.names) + 1) + self._cells + 1
            _, first, self._units = np.unique(type_in_cell, return_index=True, return_inverse=True)
            self._cells = self._cells[first].repeat(2)

    def add_to(self, spread: Spread, queries: InHalves) -> None:
        if self._in_band is not None:
            queries = queries._replace(in_band=self._in_band)
        spread.add(self._cells, queries if self._units is None else queries.by_unit(self._units))


def gather(
    context: Context, halves: Halves, groupings: list[Grouping], families: list[Family], deep: pd.DataFrame
) -> dict[str, Gathered]:
    """Return each metric's values. The means are over the first k ranks."""
    all_pairs, is_listed = Pairs.of(deep), deep["rank"].to_numpy() < context.k
    means: dict[str, list[Means]] = defaultdict(list)
    spreads: dict[str, list[Spread]] = defaultdict(lambda: [Spread(len(each.names)) for each in groupings])
    for places in _whole_types(context.types[all_pairs.query]):
        pairs, listed = all_pairs[places], is_listed[places]
        lists = halves.lists(pairs.query, pairs.neighbor)
        firsts = lists.starts[:-1]
        queries = pairs.query[firsts]
        side, in_band = halves.side(queries), halves.in_band(queries)
        cells = [_Cells(grouping, context, halves, queries) for grouping in groupings]

        for metric, values in (named for family in families for named in family(context, pairs)):
            counted = listed & ~np.isnan(values)
            sums = np.add.reduceat(np.where(counted, values, 0), firsts, dtype=np.float64)
            counts = np.add.reduceat(counted, firsts, dtype=np.int64)
            means[metric].append(Means(queries[counts > 0], sums[counts > 0] / counts[counts > 0]))
            in_halves = InHalves(side, in_band, lists.means(values))
            for grouping, of_grouping, spread in zip(groupings, cells, spreads[metric], strict=True):
                if grouping.has(metric):
                    of_grouping.add_to(spread, in_halves)
    return {metric: Gathered(Means.joined(means.pop(metric)), of_metric) for metric, of_metric in spreads.items()}
