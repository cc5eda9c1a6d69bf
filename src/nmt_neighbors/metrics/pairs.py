"""Pairs of a query and a neighbour, and each query's mean over its pairs."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from nmt_neighbors.blocks import pieces
from nmt_neighbors.metrics.context import Context

_PAIRS_AT_ONCE = 2_000_000


class CosinesNeeded(Exception):
    """A metric asked for the cosines of pairs that have none."""


class Pairs:
    """Queries and their neighbours, as rows of the bundle. Random pairs have no cosines at first."""

    def __init__(
        self, query: np.ndarray, rank: np.ndarray, neighbor: np.ndarray, cosine: np.ndarray | None = None
    ) -> None:
        self.query, self.rank, self.neighbor, self._cosine = query, rank, neighbor, cosine
        self.has_cosines = cosine is not None

    @classmethod
    def of(cls, neighbors: pd.DataFrame) -> "Pairs":
        return cls(*(neighbors[column].to_numpy() for column in ("query", "rank", "neighbor", "cosine")))

    @classmethod
    def of_lists(cls, queries: np.ndarray, neighbors: np.ndarray, k: int) -> "Pairs":
        """Take [queries, neighbours], in which a new list starts after every k."""
        ranks = np.tile(np.arange(neighbors.shape[1], dtype=np.int32) % k, len(queries))
        return cls(queries.repeat(neighbors.shape[1]), ranks, neighbors.flatten())

    @property
    def cosine(self) -> np.ndarray:
        if self._cosine is None:
            raise CosinesNeeded
        return self._cosine.astype(np.float64)

    def __getitem__(self, span: slice | np.ndarray) -> "Pairs":
        cosine = None if self._cosine is None else self._cosine[span]
        return Pairs(self.query[span], self.rank[span], self.neighbor[span], cosine)


class Means(NamedTuple):
    """One metric's mean for each query that has a pair left."""

    queries: np.ndarray
    values: np.ndarray

    @classmethod
    def joined(cls, several: list["Means"]) -> "Means":
        """Join the means of several spans, in the order of the text."""
        queries = np.concatenate([means.queries for means in several])
        order = np.argsort(queries, kind="stable")
        return cls(queries[order], np.concatenate([means.values for means in several])[order])


Values = Iterator[tuple[str, np.ndarray]]  # a metric's name, and its value for each pair
Family = Callable[[Context, Pairs], Values]
PerQuery = dict[str, Means]  # by metric


def in_spans(context: Context, pairs: Pairs, families: list[Family]) -> Iterator[tuple[slice, str, np.ndarray]]:
    """Each metric's values for one span of the pairs after another, so that memory stays bounded."""
    for span in pieces(len(pairs.query), _PAIRS_AT_ONCE):
        for family in families:
            for name, values in family(context, pairs[span]):
                yield span, name, values


def per_query(context: Context, pairs: Pairs, families: list[Family]) -> PerQuery:
    owner, queries = pd.factorize(pairs.query, sort=True)  # for each pair, its query's place among the queries
    sums: dict[str, np.ndarray] = {}
    counts: dict[str, np.ndarray] = {}
    for span, name, values in in_spans(context, pairs, families):
        counted = ~np.isnan(values)
        owners = owner[span][counted]
        sums[name] = sums.get(name, 0) + np.bincount(owners, values[counted], len(queries))
        counts[name] = counts.get(name, 0) + np.bincount(owners, minlength=len(queries))
    return {name: Means(queries[n > 0], sums[name][n > 0] / n[n > 0]) for name, n in counts.items()}
