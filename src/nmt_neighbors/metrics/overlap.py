"""The share of their neighbours that two lists of the same queries have in common."""

import numpy as np
import pandas as pd

from nmt_neighbors.metrics.halves import Halves, InHalves
from nmt_neighbors.metrics.spread import Spread, half_width


def as_array(deep: pd.DataFrame, queries: np.ndarray) -> np.ndarray:
    """[queries, ranks]: the neighbours' rows, and -1 in an empty place."""
    rows = np.full((len(queries), deep["rank"].to_numpy().max(initial=0) + 1), -1, np.int32)
    rows[np.searchsorted(queries, deep["query"]), deep["rank"]] = deep["neighbor"]
    return rows


def _kept(rows: np.ndarray, queries: np.ndarray, halves: Halves) -> np.ndarray:
    """[queries, ranks, splits]: whether a neighbour is in the query's list within its half."""
    kept = halves.lists(queries.repeat(rows.shape[1]), rows.ravel()).kept.reshape(*rows.shape, -1)
    kept[rows < 0] = 0  # empty places come last, so they have displaced nothing
    return kept


def shares(
    ours: np.ndarray, theirs: np.ndarray, queries: np.ndarray, halves: Halves, k: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return each query's overlap, and the same within its half in each split. Every query must have both lists."""
    their_rank = np.full(ours.shape, -1)  # of each of our neighbours
    for rank, neighbor in enumerate(theirs.T):
        their_rank[(ours == neighbor[:, None]) & (ours >= 0)] = rank
    shared = ((their_rank >= 0) & (their_rank < k))[:, :k]

    our_kept, their_kept = _kept(ours, queries, halves), _kept(theirs, queries, halves)
    in_both = our_kept & their_kept[np.arange(len(queries))[:, None], their_rank]
    in_both[their_rank < 0] = 0
    with np.errstate(invalid="ignore"):  # for a query with no neighbour in its half
        return shared.sum(1) / (ours[:, :k] >= 0).sum(1), in_both.sum(1, np.float32) / our_kept.sum(1, np.float32)


def between(ours: np.ndarray, theirs: np.ndarray, queries: np.ndarray, halves: Halves, k: int) -> dict[str, float]:
    """The columns `n overlap ci_low ci_high`, from two results of `as_array`."""
    has_list = (ours[:, 0] >= 0) & (theirs[:, 0] >= 0)
    ours, theirs, queries = ours[has_list], theirs[has_list], queries[has_list]
    if not len(queries):
        return {}
    by_query, by_split = shares(ours, theirs, queries, halves, k)
    mean, spread, one_cell = by_query.mean(), Spread(cells=1), np.zeros(len(queries), np.int32)
    spread.add(one_cell, InHalves(halves.side(queries), halves.in_band(queries), by_split))
    (runs,) = halves.effective_runs(queries, one_cell, size=1)
    numbers = {"n": len(queries), "overlap": mean}
    if (deviations := spread.deviations(0, runs)) is not None:
        numbers |= {"ci_low": max(0, mean - half_width(deviations)), "ci_high": min(1, mean + half_width(deviations))}
    return numbers
