"""From pairs to queries, and from queries to the rows of metrics.tsv."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from nmt_neighbors.metrics.context import Context
from nmt_neighbors.metrics.pairs import FAMILIES, Pairs

_BY_POSITION = ("same_token", "embedding", "wordnet", "concentration")
_PAIRS_AT_ONCE = 2_000_000


def per_query(context: Context, neighbors: pd.DataFrame) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """For each metric: the queries that have a pair left, and their means."""
    pairs = Pairs(*(neighbors[column].to_numpy() for column in Pairs._fields))
    totals: dict[str, np.ndarray] = {}  # [2, tokens]: sums and counts
    size = len(context.tokens)
    for start in range(0, len(neighbors), _PAIRS_AT_ONCE):
        some = Pairs(*(column[start : start + _PAIRS_AT_ONCE] for column in pairs))
        for name, values in (item for family in FAMILIES for item in family(context, some)):
            counted = ~np.isnan(values)
            total = totals.setdefault(name, np.zeros((2, size)))
            total[0] += np.bincount(some.query[counted], values[counted], size)
            total[1] += np.bincount(some.query[counted], minlength=size)
    for name, (sums, counts) in totals.items():
        queries = np.flatnonzero(counts)
        yield name, queries, sums[queries] / counts[queries]


def _by_position(context: Context, queries: np.ndarray, values: np.ndarray, share: float) -> Iterator[dict[str, Any]]:
    reaching = np.bincount(context.position)
    for group in ("position", "position_from_end"):
        grouped = pd.Series(values).groupby(getattr(context, group)[queries])
        for (position, n), mean, variance in zip(
            grouped.size().items(), grouped.mean(), grouped.var(ddof=0), strict=True
        ):
            yield {"group": group, "value": position, "n": n, "mean": mean, "variance": variance}
            if group == "position":  # equations 6 to 8, which divide by the sentences that reach the position
                sentences = reaching[position]
                yield {
                    "group": "position_per_sentence",
                    "value": position,
                    "n": sentences,
                    "mean": mean * n / share / sentences,
                }


def summarize(context: Context, neighbors: pd.DataFrame, share: float = 1) -> Iterator[dict[str, Any]]:
    """`share` of the queries were sampled. Only the paper's sums by position need to be scaled up by it."""
    for metric, queries, values in per_query(context, neighbors):
        for pos, members in context.pos_rows.items():
            if len(chosen := values[members[queries]]):
                moments = {"n": len(chosen), "mean": chosen.mean(), "variance": chosen.var()}
                yield {"metric": metric, "pos": pos, "group": "all", **moments}
        if metric in _BY_POSITION:
            yield from (
                {"metric": metric, "pos": "ALL", **row} for row in _by_position(context, queries, values, share)
            )
