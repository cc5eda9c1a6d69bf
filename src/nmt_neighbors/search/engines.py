"""Choosing the engine. All but the approximate one give the same lists."""

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from nmt_neighbors.search import flat
from nmt_neighbors.search.problem import Settings

_TINY = 10**9  # multiplications: FAISS is done before compiled code has loaded


def search(
    states: np.ndarray,
    types: np.ndarray,
    settings: Settings,
    shard: int = 0,
    shards: int = 1,
    device: str = "cpu",
    spelling: np.ndarray | None = None,
) -> dict[str, pd.DataFrame]:
    """`spelling` is equal for types that differ only in case or word markers. It guides the approximate search."""
    everyone = settings.queries(types)
    queries = everyone[shard::shards]
    if settings.search == "faiss" or (settings.search == "exact" and len(everyone) * states.size < _TINY):
        return flat.search(states, types, queries, settings.k, device if settings.search == "faiss" else "cpu")
    if settings.search == "exact" and device == "cuda":
        from nmt_neighbors.search import tensor

        return tensor.search(states, types, queries, settings.k, device)
    from nmt_neighbors.search import approximate, exact, scan

    plain = np.asarray(states) if isinstance(states, np.memmap) else states  # which is slow to index
    space = scan.Space(plain, types, settings.k, settings.memory_mb, scan.thread_count())
    with threadpool_limits(1):  # our own threads each run whole tiles, which is faster than sharing a product
        if settings.search == "approximate":
            return approximate.search(
                space, queries, everyone, settings.recall, types if spelling is None else spelling
            )
        return exact.search(space, queries)
