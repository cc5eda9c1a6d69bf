"""Approximate search that tunes itself to a recall, and then measures the recall that it reached."""

import logging

import numpy as np
import pandas as pd

from nmt_neighbors.search import bound, exact
from nmt_neighbors.search.clusters import Clusters
from nmt_neighbors.search.problem import VIEWS, by_view
from nmt_neighbors.search.scan import Race, Space

_LOG = logging.getLogger(__name__)
SAMPLE = 1500  # queries for tuning, and as many others for the audit
_FIRST_CLUSTERS = 4


def _tune(clusters: Clusters, solved: Race, target: float) -> tuple[int, float]:
    """The fewest clusters whose recall is three standard errors above the target, and their share of the rows."""
    order = clusters.probes(solved.queries, clusters.count)
    rows = solved.rows.reshape(len(order), -1)
    found_at = np.take_along_axis(np.argsort(order, axis=1), clusters.label[rows], 1)
    found_at = np.where(rows >= 0, found_at, -1).reshape(solved.rows.shape)
    for count in range(1, clusters.count + 1):
        recall = (found_at < count).mean(2)  # [queries, views]
        if (recall.mean(0) - 3 * recall.std(0) / len(recall) ** 0.5 >= target).all():
            break
    return count, float(clusters.sizes[order[:, :count]].sum(1).mean() / clusters.sizes.sum())


def _recall(found: pd.DataFrame, truth: pd.DataFrame) -> float:
    return len(truth.merge(found, on=["query", "neighbor"])) / len(truth) if len(truth) else 1.0


def search(space: Space, queries: np.ndarray, everyone: np.ndarray, target: float) -> dict[str, pd.DataFrame]:
    """Each frame's `attrs["recall"]` is the audit's result. `everyone` is the queries of all shards, so that each
    shard tunes and audits alike. With too few of them to gain anything, the search is exact and has no audit.
    """
    if len(everyone) < 4 * SAMPLE:
        return exact.search(space, queries)
    tuning, audited = np.random.RandomState(0).permutation(everyone)[: 2 * SAMPLE].reshape(2, -1)
    clusters, solved = Clusters(space), Race(space, tuning).sweep()
    count, share = _tune(clusters, solved, target)
    _LOG.info("scanning %d of %d clusters, %.1f%% of the rows", count, clusters.count, 100 * share)
    basis = bound.choose(space, solved, share)
    found: list[tuple[str, pd.DataFrame]] = []
    for chunk in space.query_chunks(np.union1d(queries, audited), extra_bytes=24 * count):
        race = Race(space, chunk, basis)
        probes = clusters.probes(race.queries, count)
        clusters.scan(race, probes[:, :_FIRST_CLUSTERS])
        clusters.scan(race, probes[:, _FIRST_CLUSTERS:])
        found += race.sweep(np.flatnonzero(race.rows[:, 1, -1] < 0)).frames()  # no list is shorter than it need be
        del race
    lists, truth = by_view(found), dict(Race(space, audited).sweep().frames())
    for view in VIEWS:
        recall = _recall(lists[view], truth[view])
        lists[view] = lists[view][lists[view]["query"].isin(queries)].reset_index(drop=True)
        lists[view].attrs["recall"] = recall
    return lists
