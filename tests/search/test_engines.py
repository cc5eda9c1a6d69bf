import dataclasses
import shutil
import sys

import numpy as np
import oracle
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import nmt_neighbors
from nmt_neighbors import InputError
from nmt_neighbors.analysis.layers import Encoded
from nmt_neighbors.analysis.steps import search as step
from nmt_neighbors.bundle.contents import Bundle
from nmt_neighbors.bundle.folder import read_bundle
from nmt_neighbors.search import approximate, copies, lists
from nmt_neighbors.search.engines import ENGINES
from nmt_neighbors.search.exact import cpu, gpu
from nmt_neighbors.search.exact.gpu_bound import Bound, DeviceStates
from nmt_neighbors.search.faiss_flat import index as flat
from nmt_neighbors.search.int8 import bound, scan
from nmt_neighbors.search.int8.clusters import Clusters
from nmt_neighbors.search.int8.codes import Basis
from nmt_neighbors.search.problem import by_view, unit
from nmt_neighbors.search.settings import Settings


def find(states, types, settings, *shard, **options):
    return lists.find(Bundle(states, pd.DataFrame({"token": types})), settings, *shard, **options)


def frames(found):
    return pd.concat([frame.assign(view=view) for view, frame in found.items()])


def with_bound(states, types, queries, k):
    """The bound and the clusters, forced on data that would be too small for them, in several blocks and chunks."""
    space = scan.Space(states, types, k, memory_mb=1, threads=2)
    axes = np.linalg.svd(unit(states))[2].T.astype(np.float32)
    space.use(Basis(space.basis.centre, axes, head=3))
    best, clusters = scan.TopK(space, queries), Clusters(space)
    clusters.scan(best, clusters.probes(best.queries, 2))
    return dict(best.sweep().frames())


def from_other_lists(states, types, queries, k):
    """The search starts from the lists of quite other states, which may name rows that are no candidates here."""
    others = np.random.default_rng(0).normal(size=states.shape)
    likely = cpu.search(scan.Space(others, types, k, 1, 2), queries)
    return cpu.search(scan.Space(states, types, k, 100, 2), queries, likely)


def registered(name):
    """With so few queries, an approximate engine must be exact too."""
    return lambda states, types, queries, k: lists.of_arrays(states, types, Settings(k, min_count=1, search=name))


# Every registered engine, and the kernels that `exact` chooses only for large inputs or on a GPU
SEARCHES = {
    **{name: registered(name) for name in ENGINES},
    "kernel": lambda states, types, queries, k: cpu.search(scan.Space(states, types, k, 1, 2), queries),
    "kernel with bound": with_bound,
    "kernel from other lists": from_other_lists,
    "tensor": lambda *problem: gpu.search(*problem, "cpu", memory=200_000),
}
if torch.cuda.is_available():
    SEARCHES["on the GPU"] = lambda *problem: gpu.search(*problem, "cuda", memory=200_000)
every_engine = pytest.mark.parametrize("engine", SEARCHES)


def assert_brute_force(engine, states, types, k):
    found = frames(SEARCHES[engine](states, np.array(types), np.arange(len(types)), k))
    for view in ("all", "other"):
        expected = [
            (query, rank, row, cosine)
            for query in range(len(types))
            for rank, (row, cosine) in enumerate(oracle.neighbors(states, types, query, k, view))
        ]
        ours = found[found["view"] == view]
        assert ours[["query", "rank", "neighbor"]].values.tolist() == [list(item[:3]) for item in expected]
        np.testing.assert_allclose(ours["cosine"], [item[3] for item in expected], atol=1e-7)


@every_engine
@given(
    st.integers(0, 10**6), st.integers(1, 70), st.integers(1, 12), st.sampled_from(["plain", "copies", "near", "axis"])
)
def test_lists_equal_brute_force(engine, seed, rows, k, kind):
    rng = np.random.default_rng(seed)
    states = rng.normal(size=(rows, 12))
    if kind in ("copies", "near"):
        states = states[rng.integers(0, min(rows, 3), rows)] + (kind == "near") * 1e-4 * states
    states[:, 0] += 300 * (kind == "axis")
    assert_brute_force(engine, states.astype(np.float32), rng.integers(0, 4, rows).tolist(), k)


@every_engine
def test_one_sentence_twelve_times(engine):
    assert_brute_force(engine, np.tile(np.random.default_rng(0).normal(size=(4, 8)), (12, 1)), [0, 1, 2, 3] * 12, 10)


def test_five_states_give_shorter_lists():
    found = nmt_neighbors.neighbors(np.eye(5) + 1, list("aaaab"), min_count=1)
    assert found.groupby(["view", "query"]).size().to_dict() == {
        **{("all", query): 4 for query in range(5)},
        **{("other", query): 1 for query in range(4)},
        ("other", 4): 4,
    }


@every_engine
def test_half_precision_states_are_ordered_by_rescoring(engine):
    states = np.array([[1, 0, 0, 0], *([c, (1 - c * c) ** 0.5, 0, 0] for c in (0.9990, 0.9992))], np.float16)
    assert np.float16(0.9990) == np.float16(0.9992)
    found = frames(SEARCHES[engine](states, np.arange(3), np.arange(3), 10))
    assert found.query("view == 'all' and query == 0")["neighbor"].tolist() == [2, 1]


def test_the_band_is_inclusive_and_limits_only_queries():
    types = list("a" + "bb" + "ccc" + "dddd")
    found = nmt_neighbors.neighbors(np.random.default_rng(0).normal(size=(10, 4)), types, min_count=2, max_count=3)
    assert set(found["query"]) == {1, 2, 3, 4, 5}
    assert set(found["neighbor"]) == set(range(10))


def test_k_must_be_a_whole_number():
    states, types = np.random.default_rng(0).normal(size=(20, 4)), ["a", "b"] * 10
    with pytest.raises(InputError, match="`k` must be a whole number, not 2.5"):
        nmt_neighbors.neighbors(states, types, k=2.5)
    assert len(nmt_neighbors.neighbors(states, types, k=np.int64(3))) == 2 * 20 * 3


def test_no_query_is_an_error():
    with pytest.raises(InputError, match="no queries"):
        nmt_neighbors.neighbors(np.eye(3), list("abc"))


def test_shards_do_not_change_the_lists(example, tmp_path):
    loaded, settings = read_bundle(example / "bundle"), Settings(max_count=60)
    for shard in range(3):
        lists.write(lists.find(loaded, settings, shard, 3), settings, tmp_path / str(shard))
    for key, whole in lists.find(loaded, settings).lists.items():
        pd.testing.assert_frame_equal(lists.read_one(sorted(tmp_path.iterdir()), *key, settings), whole)


@pytest.fixture(scope="module")
def clustered():
    """Like encoder states: types form clouds, and most of the variance lies in a few dimensions."""
    rng = np.random.default_rng(0)
    types = rng.zipf(1.2, 12_000) % 700
    states = (rng.normal(size=(700, 64))[types] + 0.7 * rng.normal(size=(12_000, 64))) * 0.9 ** np.arange(64)
    states[rng.integers(0, 12_000, 300)] = states[:300]
    states, queries = states.astype(np.float32), Settings().queries(types)
    return states, types, queries, flat.search(states, types, queries, 10)


def assert_same(found, expected):
    for view in ("all", "other"):
        pd.testing.assert_frame_equal(found[view], expected[view], atol=1e-7, rtol=0)


@pytest.mark.parametrize("threads, memory_mb", [(1, 2000), (3, 6)])
def test_the_exact_engine_equals_faiss(clustered, threads, memory_mb):
    states, types, queries, expected = clustered
    space = scan.Space(states, types, 10, memory_mb, threads)
    assert_same(cpu.search(space, queries), expected)
    half = {view: frame[frame["rank"] < 5] for view, frame in expected.items()}
    assert_same(cpu.search(space, queries, likely=half), expected)


@pytest.mark.parametrize("name", ENGINES)
def test_every_registered_engine_keeps_its_promise_at_a_real_size(clustered, name):
    states, types, _, expected = clustered
    found = find(states, types, Settings(search=name))
    for (_, view), frame in found.lists.items():
        recall = len(frame.merge(expected[view], on=["query", "neighbor"])) / len(expected[view])
        assert recall >= (1 if ENGINES[name].exact else 0.99) and bool(found.recall) != ENGINES[name].exact


def test_a_neighbour_list_that_was_cut_short_is_named(example, tmp_path):
    lists.write(lists.find(read_bundle(example / "bundle"), Settings()), Settings(), tmp_path)
    path = tmp_path / "neighbors.other.parquet"
    with pytest.raises(InputError, match="neighbors.all.parquet was searched with k 10, not 5"):
        lists.read_one([tmp_path], "full", "all", Settings(k=5))
    path.write_bytes(path.read_bytes()[:999])
    with pytest.raises(InputError, match="neighbors.other.parquet is cut short or damaged.*delete it"):
        lists.read_one([tmp_path], "full", "other", Settings())


def test_states_near_a_few_axes_get_a_short_head_and_the_same_lists():
    states = np.random.default_rng(0).normal(size=(12_000, 256)) * 0.9 ** np.arange(256)
    rows = np.arange(len(states))
    space = scan.Space(states, rows, 10, 2000, 2)
    assert_same(cpu.search(space, rows[:4200]), flat.search(states, rows, rows[:4200], 10))
    assert space.basis.head <= 64


def test_isotropic_vectors_get_no_tail():
    space = scan.Space(np.random.default_rng(0).normal(size=(3000, 64)), np.arange(3000), 10, 2000, 2)
    assert bound.choose(space, scan.TopK(space, np.arange(100)).sweep()).head == 64


def test_the_tensor_engine_equals_faiss_over_many_tiles(clustered):
    states, types, queries, expected = clustered
    found = gpu.search(states, types, queries[:900], 10, "cpu", memory=10_000_000)
    assert_same(found, {view: frame[frame["query"] <= queries[899]] for view, frame in expected.items()})


@given(st.integers(0, 10**6), st.sampled_from([3, 64, 700]), st.sampled_from([0, 3, 300]), st.sampled_from([1, 1e-4]))
def test_the_half_precision_bound_never_dismisses_a_pair_at_its_own_cosine(seed, width, rogue, spread):
    rng = np.random.default_rng(seed)
    states = rng.normal(size=width) + spread * rng.normal(size=(40, width))
    states[::2, 0] += rogue
    held = DeviceStates(states, np.arange(40), "cpu")
    half = Bound(held, held.rows, at_once=16)
    bounds, offsets = half.of(held.rows)
    cosines = torch.tensor(unit(states) @ unit(states).T).float()
    assert (bounds[:, :40] >= half.floor(cosines, offsets[:, None])).all()


def test_the_tensor_engine_prunes_states_that_all_point_one_way_and_reads_them_once(monkeypatch):
    class Counted(np.ndarray):
        def __getitem__(self, rows):
            read.append(len(np.asarray(self)[rows]))
            return np.asarray(self)[rows]

    states = (30 + np.random.default_rng(0).normal(size=(6000, 64))).astype(np.float32)  # cosines of about 0.999
    rows, read, scored, stock = np.arange(6000), [], [], DeviceStates.cosines
    monkeypatch.setattr(
        DeviceStates, "cosines", lambda held, first, *rest: scored.append(len(first)) or stock(held, first, *rest)
    )
    found = gpu.search(states.view(Counted), rows % 50, rows[:200], 10, "cpu", 10**8, candidates=rows)
    assert_same(found, flat.search(states, rows % 50, rows[:200], 10))
    assert sum(read) == 6000 and sum(scored) < 200 * 30


@pytest.mark.parametrize("dtype", [np.float16, ">f4", np.float64])
def test_copies_are_counted_exactly_even_if_all_fingerprints_collide(monkeypatch, dtype):
    rng = np.random.default_rng(0)
    states, types = rng.normal(size=(5, 3))[rng.integers(0, 5, 60)].astype(dtype), rng.integers(0, 2, 60)
    keys = [(*state, kind) for state, kind in zip(states, types, strict=True)]
    expected = [keys[:row].count(key) for row, key in enumerate(keys)]
    assert copies.count_earlier(states, types).tolist() == expected
    monkeypatch.setattr(copies, "_fingerprints", lambda states, types: np.zeros(len(states)))
    assert copies.count_earlier(states, types).tolist() == [
        n * (key == keys[0]) for n, key in zip(expected, keys, strict=True)
    ]


@pytest.mark.parametrize("space", ["raw", "standardized"])
def test_stored_shards_join_to_the_whole_search(example, tmp_path, space):
    layer = shutil.copytree(example / "bundle", tmp_path / "bundles/layer-1")
    (layer / "meta.json").write_text('{"parts": {"front": [0, 5]}}')
    loaded = dataclasses.replace(read_bundle(layer), space=space)
    settings, layers = Settings(max_count=60), Encoded(layer.parent)
    expected = lists.find(loaded, settings)
    for shard in range(2):
        step.search(layers, settings, space, tmp_path / str(shard), "cpu", shard, 2)
    for key, whole in expected.lists.items():
        joined = lists.read_one([tmp_path / shard / "layer-1" for shard in "01"], *key, settings)
        pd.testing.assert_frame_equal(joined, whole)


def test_without_faiss_the_exact_search_and_the_metrics_are_the_same(example, monkeypatch):
    loaded = read_bundle(example / "bundle")
    arguments = {"lang": "xx", "embeddings": loaded.embeddings, "vocab": loaded.vocab, "max_count": 60}
    expected = nmt_neighbors.analyze(loaded.states, loaded.tokens, **arguments)
    monkeypatch.setitem(sys.modules, "faiss", None)
    monkeypatch.delattr(flat, "search")
    pd.testing.assert_frame_equal(nmt_neighbors.analyze(loaded.states, loaded.tokens, **arguments), expected)
    with pytest.raises(InputError, match="FAISS is not installed"):
        nmt_neighbors.neighbors(loaded.states, loaded.tokens, search="faiss")


def test_the_approximate_engine_reports_the_recall_that_it_reaches(clustered, monkeypatch):
    states, types, queries, expected = clustered
    settings = Settings(search="approximate", recall=0.9)
    whole = find(states, types, settings)
    found = {view: frame for (_, view), frame in whole.lists.items()}
    for view, frame in found.items():
        recall = len(frame.merge(expected[view], on=["query", "neighbor"])) / len(expected[view])
        assert 0.9 <= recall < 0.995 and whole.recall["full", view] == pytest.approx(recall, abs=0.015)
        assert len(frame) == len(expected[view])
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    shards = [find(states, types, settings, shard, 2) for shard in range(2)]
    assert_same(by_view([(view, frame) for shard in shards for (_, view), frame in shard.lists.items()]), found)
    assert shards[1].recall == whole.recall
    assert len(queries) > 4 * approximate.SAMPLE


def test_a_deep_search_stores_k_ranks_and_its_reserve_beside_them(example, tmp_path):
    loaded, settings = read_bundle(example / "bundle"), Settings(max_count=60)
    shards = [tmp_path / "0", tmp_path / "1"]
    for number, shard in enumerate(shards):
        lists.write(lists.find(loaded, settings, number, 2, deep=True), settings, shard, deep=True)
    for deep, k in {False: settings.k, True: settings.depth}.items():
        expected = lists.find(loaded, Settings(k, max_count=60)).lists["full", "other"]
        pd.testing.assert_frame_equal(lists.read_one(shards, "full", "other", settings, deep=deep), expected)


def test_the_recall_of_a_deep_search_is_that_of_its_first_k_ranks(clustered):
    states, types, _, expected = clustered
    found = find(states, types, Settings(search="approximate", recall=0.9), deep=True)
    for (_, view), deep in found.lists.items():
        recall = len(deep.query("rank < 10").merge(expected[view], on=["query", "neighbor"])) / len(expected[view])
        assert 0.9 <= recall < 0.995 and found.recall["full", view] == pytest.approx(recall, abs=0.015)


def test_sampled_queries_get_exact_lists(clustered):
    states, types, _, expected = clustered
    found = lists.of_arrays(states, types, Settings(sample=500))
    sample = found["all"]["query"].unique()
    assert len(sample) == 500 and sample.max() > 11_000
    assert_same(
        found, {view: frame[frame["query"].isin(sample)].reset_index(drop=True) for view, frame in expected.items()}
    )


def test_the_analysis_says_how_it_searched(clustered):
    states, types, *_ = clustered
    rows = np.arange(len(types))
    tokens = pd.DataFrame({"sentence": rows // 4, "token": types, "word_index": rows % 4, "word": types})
    whole, sampled, rough = (
        nmt_neighbors.analyze(states, tokens, lang="xx", **options)
        for options in ({}, {"sample": 3000}, {"search": "approximate"})
    )
    assert "search:exact|sample:3000" in sampled["signature"][0] and "search:approximate-0.99" in rough["signature"][0]
    assert "sample of 3000" in " ".join(sampled.attrs["notes"]) and "Its recall" in " ".join(rough.attrs["notes"])
    curves = [
        table.query("group == 'position_per_sentence' and metric == 'concentration'")["mean"]
        for table in (whole, sampled)
    ]
    np.testing.assert_allclose(*curves, rtol=0.15)
    exactly, roughly = (table.query("group == 'all'").eval("ci_high - ci_low") for table in (whole, rough))
    np.testing.assert_allclose(roughly, exactly, rtol=0.05)
