"""Exact search on the CPU: both views in one pass, in which a bound dismisses nearly every pair."""

import logging

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from nmt_neighbors.search.int8 import bound
from nmt_neighbors.search.int8.clusters import Clusters, count_for
from nmt_neighbors.search.int8.scan import Space, TopK
from nmt_neighbors.search.problem import ByView, as_array, by_view

_LOG = logging.getLogger(__name__)
_FIRST_CLUSTERS = 8


def search(space: Space, queries: np.ndarray, likely: ByView | None = None) -> ByView:
    """`likely` has lists from which the search can start. They are used if the states can be read in any order."""
    clusters, likely = None, likely if space.is_held else None
    # Rotating a candidate costs as much as some `width` queries, and clustering it as much as a query a cluster.
    if len(queries) > 16 * space.width:
        sample = np.random.RandomState(0).permutation(queries)[: min(256, len(queries) // 32 + 1)]
        solved = TopK(space, sample).sweep()
        with threadpool_limits(space.threads):  # our own threads are idle
            space.use(bound.choose(space, solved))
    if not likely and len(queries) > 16 * count_for(len(space.candidates)):
        clusters = Clusters(space)

    frames: list[tuple[str, pd.DataFrame]] = []
    for chunk in space.query_chunks(queries):
        best = TopK(space, chunk)
        # Nearly final lists from the start let the bound dismiss the most.
        if likely:
            best.compare_rows(np.hstack([as_array(own[own["query"].isin(chunk)], chunk) for own in likely.values()]))
        elif clusters:
            clusters.scan(best, clusters.probes(best.queries, _FIRST_CLUSTERS))
        frames += best.sweep().frames()
        _LOG.info("the kernel searched %d more of %d queries", len(chunk), len(queries))
        del best  # before the next chunk is loaded
    return by_view(frames)
