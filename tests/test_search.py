import numpy as np
import oracle
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nmt_neighbors
from nmt_neighbors import InputError, bundle
from nmt_neighbors.search import lists
from nmt_neighbors.search.problem import Settings


def assert_brute_force(states, types, k):
    found = nmt_neighbors.neighbors(states, list(map(str, types)), k=k, min_count=1)
    for view in ("all", "other"):
        expected = [
            (query, rank, row, cosine)
            for query in range(len(types))
            for rank, (row, cosine) in enumerate(oracle.neighbors(states, types, query, k, view))
        ]
        ours = found[found["view"] == view]
        assert ours[["query", "rank", "neighbor"]].values.tolist() == [list(item[:3]) for item in expected]
        np.testing.assert_allclose(ours["cosine"], [item[3] for item in expected], atol=1e-7)


@given(
    st.integers(0, 10**6), st.integers(1, 70), st.integers(1, 12), st.sampled_from(["plain", "copies", "near", "axis"])
)
def test_lists_equal_brute_force(seed, rows, k, kind):
    rng = np.random.default_rng(seed)
    states = rng.normal(size=(rows, 12))
    if kind in ("copies", "near"):
        states = states[rng.integers(0, min(rows, 3), rows)] + (kind == "near") * 1e-4 * states
    states[:, 0] += 300 * (kind == "axis")
    assert_brute_force(states.astype(np.float32), rng.integers(0, 4, rows).tolist(), k)


def test_one_sentence_twelve_times():
    assert_brute_force(np.tile(np.random.default_rng(0).normal(size=(4, 8)), (12, 1)), [0, 1, 2, 3] * 12, 10)


def test_five_states_give_shorter_lists():
    found = nmt_neighbors.neighbors(np.eye(5) + 1, list("aaaab"), min_count=1)
    assert found.groupby(["view", "query"]).size().to_dict() == {
        **{("all", query): 4 for query in range(5)},
        **{("other", query): 1 for query in range(4)},
        ("other", 4): 4,
    }


def test_half_precision_states_are_ordered_by_rescoring():
    states = np.array([[1, 0], *([c, (1 - c * c) ** 0.5] for c in (0.9990, 0.9992))], np.float16)
    assert np.float16(0.9990) == np.float16(0.9992)
    found = nmt_neighbors.neighbors(states, list("abc"), min_count=1)
    assert found.query("view == 'all' and query == 0")["neighbor"].tolist() == [2, 1]


def test_the_band_is_inclusive_and_limits_only_queries():
    types = list("a" + "bb" + "ccc" + "dddd")
    found = nmt_neighbors.neighbors(np.random.default_rng(0).normal(size=(10, 4)), types, min_count=2, max_count=3)
    assert set(found["query"]) == {1, 2, 3, 4, 5}
    assert set(found["neighbor"]) == set(range(10))


def test_no_query_is_an_error():
    with pytest.raises(InputError, match="no queries"):
        nmt_neighbors.neighbors(np.eye(3), list("abc"))


def test_shards_do_not_change_the_lists(example, tmp_path):
    loaded, settings = bundle.read(example / "bundle"), Settings(max_count=60)
    for shard in range(3):
        lists.write(lists.find(loaded, settings, shard, 3), settings, tmp_path / str(shard))
    joined = lists.read(loaded, sorted(tmp_path.iterdir()))
    for key, whole in lists.find(loaded, settings).items():
        pd.testing.assert_frame_equal(joined[key], whole)
