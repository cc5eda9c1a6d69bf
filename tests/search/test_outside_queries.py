"""Queries from outside the text, against brute force, on both sides of each size at which an engine changes method."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nmt_neighbors.bundle.contents import Bundle
from nmt_neighbors.search import approximate, exact, lists
from nmt_neighbors.search.engines import ENGINES
from nmt_neighbors.search.exact import gpu
from nmt_neighbors.search.faiss_flat import index as flat
from nmt_neighbors.search.int8 import clusters
from nmt_neighbors.search.settings import Settings

K = 5
# Each gives (states, queries, dimensions, memory_mb) just below a threshold for `past` 0, and just above it for 1.
THRESHOLDS = {
    "FAISS or our kernel": lambda past: (2000, 1464 + past, 197, 2000),
    "rotated states": lambda past: (9000, 16 * 90 + past, 90, 2000),
    "clusters": lambda past: (2000, 16 * clusters.count_for(2000) + past, 256, 2000),
    "exact or approximate": lambda past: (2000, 4 * approximate.SAMPLE - 1 + past, 16, 2000),
    "states held or streamed": lambda past: (3722 + past, 6000, 16, 2),
    "one chunk of FAISS's queries": lambda past: (300, 2048 + past, 8, 2000),
    "fewer states than k": lambda past: (K - 1 + 2 * past, 6000, 8, 2000),
}


def made_up(seed, rows, queries, width):
    """Queries are near each other and far from the text, so that they would displace its rows if they could."""
    rng = np.random.default_rng(seed)
    states = rng.normal(size=(rows + queries, width)) * 0.8 ** np.arange(width).clip(max=20)
    states[rows:, 0] += 2
    states[rng.integers(0, rows, rows // 20)] = states[0]
    return states.astype(np.float32), rng.integers(0, 50, rows + queries)


def brute_force(states, types, rows, view):
    """[queries, ranks], with -1 where a list is short."""
    unit = states / np.linalg.norm(states.astype(np.float64), axis=1, keepdims=True)
    cosines = (unit[rows:] @ unit[:rows].T).astype(np.float32)
    cosines[(view == "other") & (types[rows:, None] == types[:rows])] = -np.inf
    best = []
    for _ in range(min(K, rows)):  # argmax takes the earliest of a tie
        best.append(np.where(cosines.max(1) > -np.inf, cosines.argmax(1), -1))
        cosines[np.arange(len(cosines)), cosines.argmax(1)] = -np.inf
    return np.stack(best, 1)


def as_array(frame, shape, first=0):
    found = np.full(shape, -1)
    found[frame["query"] - first, frame["rank"]] = frame["neighbor"]
    return found


def test_the_sizes_lie_at_the_thresholds():
    sizes = [THRESHOLDS["FAISS or our kernel"](past) for past in (0, 1)]
    assert [queries * (rows + queries) * width < exact._TINY for rows, queries, width, _ in sizes] == [True, False]


@pytest.mark.parametrize("past", [0, 1])
@pytest.mark.parametrize("threshold", THRESHOLDS)
@settings(max_examples=2)
@given(seed=st.integers(0, 10**6))
def test_every_engine_lists_only_the_texts_rows_and_the_nearest_ones(threshold, past, seed):
    rows, queries, width, memory_mb = THRESHOLDS[threshold](past)
    states, types = made_up(seed, rows, queries, width)
    text, outside = (Bundle(states[part], pd.DataFrame({"token": types[part]})) for part in np.s_[:rows, rows:])
    expected = {view: brute_force(states, types, rows, view) for view in ("all", "other")}
    for engine in ENGINES:
        found = lists.of_outside_queries(text, outside, Settings(K, search=engine, memory_mb=memory_mb))
        for (_, view), frame in found.lists.items():
            ours = as_array(frame, expected[view].shape)
            assert ours.max() < rows and ((ours < 0) == (expected[view] < 0)).all(), engine
            if found.recall:
                assert (ours[:, :, None] == expected[view][:, None]).any(1).mean() > 0.985
            else:
                np.testing.assert_array_equal(ours, expected[view], engine)


@pytest.mark.parametrize("memory", [100_000, 10_000_000], ids=["in slabs", "all held"])
@settings(max_examples=5)
@given(seed=st.integers(0, 10**6))
def test_the_gpu_engine_does_too(memory, seed):
    states, types = made_up(seed, 400, 300, 8)
    for view, frame in gpu.search(states, types, np.arange(400, 700), K, "cpu", memory, np.arange(400)).items():
        np.testing.assert_array_equal(as_array(frame, (300, K), first=400), brute_force(states, types, 400, view))


def test_near_ties_are_ordered_without_scoring_each_pair(monkeypatch):
    """As in an LSTM after 20 updates, where a thousand states lie within 2e-7 of each query."""
    rng = np.random.default_rng(0)
    states = (rng.normal(size=(3, 24))[rng.integers(0, 3, 3200)] + 2e-4 * rng.normal(size=(3200, 24))).astype("f4")
    types, stock, scored = rng.integers(0, 50, 3200), flat.rank, []
    monkeypatch.setattr(flat, "rank", lambda *given: scored.append(len(given[1])) or stock(*given))
    found = flat.search(states, types, np.arange(3000, 3200), K, candidates=np.arange(3000))
    assert sum(scored) <= 2 * 200 * 2 * K
    for view, frame in found.items():
        np.testing.assert_array_equal(as_array(frame, (200, K), first=3000), brute_force(states, types, 3000, view))
    assert "Ties decide" in lists.tie_note(found.values(), K)
    assert not lists.tie_note(flat.search(rng.normal(size=(300, 8)), types[:300], np.arange(300), K).values(), K)
