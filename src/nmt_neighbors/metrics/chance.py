"""Seeded random neighbours, drawn under a view's rules."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from nmt_neighbors.metrics.context import POS_ROWS, Context
from nmt_neighbors.metrics.pairs import Pairs, PerQuery, per_query

_MAX_QUERIES, _PAIRS, _COSINES = 50_000, 400_000, 50_000


def draw(
    strata: np.ndarray, types: np.ndarray, queries: np.ndarray, view: str, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """The queries that have a candidate in their own stratum, and [queries, count] such candidates, drawn evenly."""
    barred = types if view == "other" else np.arange(len(types))
    key = strata.astype(np.int64) << 32 | barred
    order = np.argsort(
        key, kind="stable"
    )  # a stratum is now one run of rows, and what a query may not draw a run in it
    start, end, gap_start, gap_end = (
        np.searchsorted(of[order], of[queries], side) for of in (strata, key) for side in ("left", "right")
    )
    gap = gap_end - gap_start
    usable = (choices := end - start - gap) > 0
    places = (np.random.RandomState(11).random_sample((len(queries), count)) * choices[:, None]).astype(np.int64)
    places += start[:, None]
    places += (places >= gap_start[:, None]) * gap[:, None]
    return queries[usable], order[places[usable]]


def _cosines(states: np.ndarray, left: np.ndarray, right: np.ndarray) -> Iterator[np.ndarray]:
    for start in range(0, len(left), 2048):
        ours, theirs = (np.asarray(states[rows[start : start + 2048]], np.float64) for rows in (left, right))
        products = [np.einsum("nd,nd->n", *pair) for pair in ((ours, theirs), (ours, ours), (theirs, theirs))]
        yield products[0] / np.sqrt(products[1] * products[2])


class Chance:
    """Only `concentration` depends on the states; the rest is computed once for all layers, parts and spaces."""

    def __init__(self, context: Context, queries: np.ndarray) -> None:
        self._context, self._strata = context, {"chance": np.zeros(len(context.types), np.int64)}
        self._queries = np.sort(np.random.RandomState(10).permutation(queries)[:_MAX_QUERIES])
        if "upos" in context.tokens:
            merged = {tag: name for name, tags in POS_ROWS.items() for tag in tags}
            tags = pd.factorize(context.tokens["upos"].replace(merged), use_na_sentinel=False)[0]
            self._strata["chance_matched"] = pd.factorize(tags.astype(np.int64) << 32 | context.band)[0]
        self._known: dict[tuple[str, str], tuple[PerQuery, np.ndarray, np.ndarray]] = {}

    def _level(self, level: str, view: str) -> tuple[PerQuery, np.ndarray, np.ndarray]:
        if (level, view) not in self._known:
            # Several lists of k, not one long one: whether a query has any pair left depends on the list's length.
            k = self._context.k
            lists = int(np.clip(_PAIRS // (k * len(self._queries)), 1, 20))
            queries, drawn = draw(self._strata[level], self._context.types, self._queries, view, lists * k)
            found = [
                per_query(self._context, Pairs(queries.repeat(k), some.ravel(), np.full(some.size, np.nan)))
                for some in np.split(drawn, lists, axis=1)
            ]
            joined = {
                name: [np.concatenate([one[name][side] for one in found]) for side in (0, 1)] for name in found[0]
            }
            few = drawn[:, : _COSINES // len(self._queries)].copy()
            self._known[level, view] = {name: (rows, means) for name, (rows, means) in joined.items()}, queries, few
        return self._known[level, view]

    def of(self, states: np.ndarray, view: str) -> dict[str, PerQuery]:
        """By level: `chance`, and where there are tags `chance_matched`. A query comes once for each random list."""
        found = {}
        for level in self._strata:
            values, queries, drawn = self._level(level, view)
            if len(queries):
                cosines = np.concatenate(list(_cosines(states, queries.repeat(drawn.shape[1]), drawn.ravel())))
                found[level] = values | {"concentration": (queries, ((1 - cosines) ** 2).reshape(drawn.shape).mean(1))}
        return found
