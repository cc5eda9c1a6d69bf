"""The share of their neighbours that two lists of the same queries have in common."""

from typing import NamedTuple

import numpy as np

from nmt_neighbors.metrics.halves import SPLITS, Halves, InHalves
from nmt_neighbors.metrics.spread import Spread, half_width


class Listed(NamedTuple):
    """Some queries' deep lists. Both arrays are [queries, ranks]."""

    rows: np.ndarray  # the neighbours, and -1 in an empty place
    kept: np.ndarray  # a bit for each of the 64 splits: whether the neighbour is in the query's list within its half

    @classmethod
    def of(cls, rows: np.ndarray, queries: np.ndarray, halves: Halves) -> "Listed":
        kept = halves.lists(queries.repeat(rows.shape[1]), rows.ravel()).kept
        bits = np.packbits(kept).view(np.uint64).reshape(rows.shape)
        bits[rows < 0] = 0  # empty places come last, so they have displaced nothing
        return cls(rows, bits)

    def only(self, wanted: np.ndarray) -> "Listed":
        return Listed(self.rows[wanted], self.kept[wanted])


def _count(bits: np.ndarray) -> np.ndarray:
    """Return [queries, splits]: the ranks whose bit is set."""
    return np.unpackbits(bits.view(np.uint8)).reshape(*bits.shape, SPLITS).sum(1, np.uint16).astype(np.float32)


def shares(ours: Listed, theirs: Listed, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each query's overlap, and the same within its half in each split. Every query must have both lists."""
    their_rank = np.full(ours.rows.shape, -1)  # of each of our neighbours
    for rank, neighbor in enumerate(theirs.rows.T):
        their_rank[ours.rows == neighbor[:, None]] = rank
    their_rank[ours.rows < 0] = -1
    shared = ((their_rank >= 0) & (their_rank < k))[:, :k]

    in_both = ours.kept & np.take_along_axis(theirs.kept, their_rank, 1)
    in_both[their_rank < 0] = 0
    with np.errstate(invalid="ignore"):  # for a query with no neighbour in its half
        return shared.sum(1) / (ours.rows[:, :k] >= 0).sum(1), _count(in_both) / _count(ours.kept)


def between(ours: Listed, theirs: Listed, queries: np.ndarray, halves: Halves, k: int) -> dict[str, float]:
    """Return the columns `n overlap ci_low ci_high`."""
    has_list = (ours.rows[:, 0] >= 0) & (theirs.rows[:, 0] >= 0)
    if not len(queries := queries[has_list]):
        return {}
    by_query, by_split = shares(ours.only(has_list), theirs.only(has_list), k)
    mean, spread, one_cell = by_query.mean(), Spread(cells=1), np.zeros(len(queries), np.int32)
    spread.add(one_cell, InHalves(halves.side(queries), halves.in_band(queries), by_split))
    (runs,) = halves.effective_runs(queries, one_cell, size=1)
    numbers = {"n": len(queries), "overlap": mean}
    if (deviations := spread.deviations(0, runs)) is not None:
        numbers |= {"ci_low": max(0, mean - half_width(deviations)), "ci_high": min(1, mean + half_width(deviations))}
    return numbers
