"""Chance levels: every metric on seeded random neighbours, drawn under a view's rules."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from nmt_neighbors.blocks import pieces
from nmt_neighbors.metrics.context import Context
from nmt_neighbors.metrics.pairs import CosinesNeeded, Family, Means, Pairs, PerQuery, per_query

_MAX_QUERIES = 50_000
_PAIRS = 400_000  # about so many are drawn for each level and view
_PAIRS_WITH_COSINES = 50_000  # fewer, since each costs two rows of the states in every layer
_PAIRS_IN_THE_CACHE = 64


def draw(
    strata: np.ndarray, types: np.ndarray, queries: np.ndarray, view: str, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """The queries that have a candidate in their own stratum, and [queries, count] such candidates, drawn evenly."""
    barred = types if view == "other" else np.arange(len(types))  # a query may not draw a row that equals it in this
    keys = strata.astype(np.int64) << 32 | barred
    # In this order a stratum is one run of rows, and what a query may not draw is a gap in that run.
    order = np.argsort(keys, kind="stable")

    def run_of_each_query(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        start, end = (np.searchsorted(values[order], values[queries], side) for side in ("left", "right"))
        return start[:, None], (end - start)[:, None]

    stratum_start, stratum_size = run_of_each_query(strata)
    gap_start, gap_size = run_of_each_query(keys)
    choices = stratum_size - gap_size
    places = stratum_start + (np.random.RandomState(11).random_sample((len(queries), count)) * choices).astype(np.int64)
    places += (places >= gap_start) * gap_size
    has_choice = choices.ravel() > 0
    return queries[has_choice], order[places[has_choice]]


def _cosines(states: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    def dot(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
        return np.vecdot(ours, theirs)

    cosines = np.empty(len(left))
    states = np.asarray(states) if isinstance(states, np.memmap) else states  # a memmap is slow to index
    for piece in pieces(len(left), _PAIRS_IN_THE_CACHE):
        ours, theirs = (np.asarray(states[rows[piece]], np.float64) for rows in (left, right))
        cosines[piece] = dot(ours, theirs) / np.sqrt(dot(ours, ours) * dot(theirs, theirs))
    return cosines


class _Draw(NamedTuple):
    """The random neighbours of one level and view."""

    of_tokens: PerQuery  # the metrics that need no states. A query comes once for each of its random lists
    families_of_cosines: list[Family]  # the others
    few_pairs: Pairs  # on which those are computed


class Chance:
    """What does not depend on the states is computed once for all layers, parts and spaces."""

    def __init__(self, context: Context, queries: np.ndarray, families: list[Family]) -> None:
        self._context, self._families = context, families
        self._queries = np.sort(np.random.RandomState(10).permutation(queries)[:_MAX_QUERIES])
        # By level: each token's stratum, within which its random neighbours are drawn
        self._strata = {"chance": np.zeros(len(context.types), np.int64)}
        if "upos" in context.tokens:
            self._strata["chance_matched"] = pd.factorize(context.tags.astype(np.int64) << 32 | context.band)[0]
        self._draws: dict[tuple[str, str], _Draw] = {}

    def _draw(self, level: str, view: str) -> _Draw:
        # Several lists of k, not one long one: whether a query has any pair left depends on the list's length.
        k = min(self._context.k, len(self._context.types))
        list_count = int(np.clip(_PAIRS // (k * len(self._queries)), 1, 20))
        queries, drawn = draw(self._strata[level], self._context.types, self._queries, view, list_count * k)
        lists = [Pairs.of_lists(queries, neighbors, k) for neighbors in np.split(drawn, list_count, axis=1)]

        of_tokens: PerQuery = {}
        families_of_cosines = []
        for family in self._families:
            try:
                by_list = [per_query(self._context, pairs, [family]) for pairs in lists]
            except CosinesNeeded:
                families_of_cosines.append(family)
                continue
            for name in by_list[0]:
                of_tokens[name] = Means.joined([means[name] for means in by_list])
        few = drawn[:, : _PAIRS_WITH_COSINES // len(self._queries)]
        return _Draw(of_tokens, families_of_cosines, Pairs.of_lists(queries, few, k))

    def of(self, states: np.ndarray, view: str) -> dict[str, PerQuery]:
        """Return the levels `chance` and, where there are tags, `chance_matched`."""
        levels = {}
        for level in self._strata:
            if (level, view) not in self._draws:
                self._draws[level, view] = self._draw(level, view)
            of_tokens, families_of_cosines, few = self._draws[level, view]
            if len(few.query):
                pairs = Pairs(few.query, few.rank, few.neighbor, _cosines(states, few.query, few.neighbor))
                levels[level] = of_tokens | per_query(self._context, pairs, families_of_cosines)
        return levels
