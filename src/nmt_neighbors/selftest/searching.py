"""Checks of the neighbour search, against a plain sort of every cosine on the CPU."""

import numpy as np
import pandas as pd

from nmt_neighbors import devices
from nmt_neighbors.search import lists as searches
from nmt_neighbors.search.problem import unit
from nmt_neighbors.search.settings import VIEWS, Settings
from nmt_neighbors.selftest.bench import Bench, require, require_close

_SETTINGS = Settings(sample=300)


def _hard_states() -> tuple[np.ndarray, np.ndarray]:
    """Clouds of one type each, with a rogue dimension, exact copies, and states that half precision confuses."""
    rng = np.random.default_rng(0)
    types = rng.zipf(1.3, 6000) % 300
    states = rng.normal(size=(300, 96))[types] + 0.5 * rng.normal(size=(6000, 96))
    states[:, 0] += 20
    states[1000:1500], types[1000:1500] = states[rng.integers(0, 20, 500)], types[0]
    states[2000:2500] = states[2000] + 1e-3 * rng.normal(size=(500, 96))
    return states.astype(np.float32), types


def _compare(lists: dict[str, pd.DataFrame], states: np.ndarray, types: np.ndarray) -> str:
    queries, k = _SETTINGS.queries(types), _SETTINGS.k
    cosines = (unit(states[queries]) @ unit(states).T).astype(np.float32)
    barred = {"all": np.arange(len(states)) == queries[:, None], "other": types == types[queries, None]}
    for view in VIEWS:
        allowed = np.where(barred[view], -np.inf, cosines)
        expected = np.argsort(-allowed, axis=1, kind="stable")[:, :k]
        require(np.array_equal(lists[view]["query"], queries.repeat(k)), f"view {view}: not k rows for each query")
        wrong = (lists[view]["neighbor"].to_numpy() != expected.ravel()).sum()
        require(not wrong, f"view {view}: {wrong} of {expected.size} neighbours are wrong")
        require_close("the cosines", lists[view]["cosine"], np.take_along_axis(allowed, expected, 1).ravel(), 1e-7)
    return f"{len(queries)} lists in each view are exact"


def check_exact(bench: Bench) -> str:
    states, types = _hard_states()
    if bench.device != "cpu":  # and as on a GPU that is too small to hold the states
        from nmt_neighbors.search.exact import gpu

        queries = _SETTINGS.queries(types)
        _compare(gpu.search(states, types, queries, _SETTINGS.k, bench.device, memory=3_000_000), states, types)
    return _compare(searches.of_arrays(states, types, _SETTINGS, device=bench.device), states, types)


def check_faiss(bench: Bench) -> str:
    states, types = _hard_states()
    device = bench.device if devices.has_gpu_build("faiss") else "cpu"
    lists = searches.of_arrays(states, types, Settings(search="faiss", sample=_SETTINGS.sample), device=device)
    return _compare(lists, states, types) + (", on the CPU (no faiss-gpu)" if device != bench.device else "")
