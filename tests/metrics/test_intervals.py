"""Intervals against the real spread between simulated texts, each of which goes through the real search."""

import numpy as np
import oracle
import pandas as pd
import pytest

from nmt_neighbors.bundle.contents import Bundle
from nmt_neighbors.compare import tables
from nmt_neighbors.identity import Run
from nmt_neighbors.metrics import chance, gather, overlap
from nmt_neighbors.metrics.halves import SPLITS, Halves, run_of
from nmt_neighbors.metrics.measure import Measurement, Provenance
from nmt_neighbors.search import lists
from nmt_neighbors.search.problem import as_array
from nmt_neighbors.search.settings import Settings

TEXTS, SENTENCES, TYPES, WIDTH = 60, 160, 300, 12
SETTINGS = Settings()
EMBEDDINGS = np.random.default_rng(0).normal(size=(TYPES, WIDTH))
CELL = ["system", "view", "metric", "group"]


def text(rng):
    """Words with Zipf's frequencies."""
    sentence = np.arange(SENTENCES).repeat(rng.integers(3, 16, SENTENCES))
    weights = 1 / (np.arange(TYPES) + 5)
    words = rng.choice(TYPES, len(sentence), p=weights / weights.sum()).astype(str)
    index = np.arange(len(sentence)) - np.searchsorted(sentence, sentence)
    return pd.DataFrame({"sentence": sentence, "token": words, "word_index": index, "word": words})


def encode(tokens, rng, seed, context=0.5):
    """A state mixes the model's own vector for its word with the word before, its sentence's topic, and noise."""
    vectors = (EMBEDDINGS + 0.5 * np.random.default_rng(seed).normal(size=EMBEDDINGS.shape))[tokens["token"].map(int)]
    topics = rng.normal(size=(SENTENCES, WIDTH))[tokens["sentence"]]
    return vectors + context * (np.roll(vectors, 1, 0) + topics) + 0.3 * rng.normal(size=vectors.shape)


def measure(tokens, models, settings=SETTINGS):
    """The rows of each model, which is named by its system and seed, and its deep lists."""
    vocab = np.arange(TYPES).astype(str).tolist()
    bundles = [Bundle(states, tokens, EMBEDDINGS, vocab) for states in models.values()]
    found = [lists.find(bundle, settings, deep=True).lists for bundle in bundles]
    # As layers of one run they share their random neighbours, which saves most of the time.
    measurement = Measurement(Run.of_encoder("all", "xx", None), bundles[0], None, settings, Provenance())
    for number, (bundle, deep) in enumerate(zip(bundles, found, strict=True)):
        measurement.add(bundle, lambda part, view, deep=deep: deep[part, view], {}, number, highest=False)
    rows = measurement.table().query("group in ('all', 'by_type')")
    names = pd.DataFrame(models.keys(), columns=["system", "seed"]).iloc[rows["layer"]]
    rows = rows.assign(system=names["system"].values, seed=names["seed"].values)
    return rows.assign(layer=0, language="xx", tokenization="word"), found


def over_queries_alone(tokens, deep):
    """The estimator of format version 1: sentences are resampled as queries, but the lists stay as they are."""
    sentence, types = tokens["sentence"].to_numpy(), tokens["token"].map(int).to_numpy()
    weights = np.random.default_rng(0).poisson(size=(200, SENTENCES))
    for (_, view), frame in deep.items():
        frame = frame[frame["rank"] < SETTINGS.k]
        same_token = types[frame["query"]] == types[frame["neighbor"]]
        for metric, values in {"same_token": same_token, "concentration": (1 - frame["cosine"]) ** 2}.items():
            sums = np.bincount(sentence[frame["query"]], values, SENTENCES)
            counts = np.bincount(sentence[frame["query"]], minlength=SENTENCES)
            low, high = np.percentile(weights @ sums / (weights @ counts), [2.5, 97.5])
            yield {"view": view, "metric": metric, "mean": np.mean(values), "ci_low": low, "ci_high": high}


def overlaps(tokens, ours, theirs):
    sentence, types = tokens["sentence"].to_numpy(), pd.factorize(tokens["token"])[0]
    queries, halves = SETTINGS.queries(types), Halves(sentence, types, SETTINGS)
    for part, view in ours:
        arrays = [overlap.Listed.of(as_array(deep[part, view], queries), queries, halves) for deep in (ours, theirs)]
        numbers = overlap.between(*arrays, queries, halves, SETTINGS.k)
        yield numbers | {"view": view, "mean": numbers["overlap"]}


@pytest.fixture(scope="module")
def few_random_neighbours():
    """They would take most of the time, and the chance levels are averaged over all texts here."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(chance, "_PAIRS", 0)
        patch.setattr(chance, "_PAIRS_WITH_COSINES", 2000)
        yield


@pytest.fixture(scope="module")
def studies(few_random_neighbours):
    """Each text is read by two fixed models, by random states, and by two systems of three new seeds each."""
    kinds = {name: [] for name in ("means", "differences", "seeds", "sampled", "old", "overlap")}
    for number in range(TEXTS):
        rng = np.random.default_rng(number)
        tokens = text(rng)
        models = {("one", 0): encode(tokens, rng, 1), ("other", 0): encode(tokens, rng, 2, context=0.3)}
        models["random", 0] = rng.normal(size=(len(tokens), WIDTH))
        if number < TEXTS // 2:
            models |= {(name, seed): encode(tokens, rng, rng.integers(2**32)) for name in "AB" for seed in range(3)}
        rows, (one, other, *_) = measure(tokens, models)
        kinds["means"].append(rows[~rows["system"].isin(["A", "B"])])
        kinds["differences"].append(tables.differences(rows[rows["system"].isin(["one", "other"])]))
        kinds["seeds"].append(tables.differences(rows[rows["system"].isin(["A", "B"])]))
        kinds["sampled"].append(measure(tokens, {("one", 0): models["one", 0]}, Settings(sample=150))[0])
        kinds["old"].append(pd.DataFrame(over_queries_alone(tokens, one)))
        kinds["overlap"].append(pd.DataFrame(overlaps(tokens, one, other)))
    return {name: pd.concat(frames, ignore_index=True) for name, frames in kinds.items()}


def coverage(rows, truth="mean"):
    """Of the mean of `truth` over all texts."""
    rows = rows[(rows["ci_low"] < rows["ci_high"])]
    expected = rows.groupby([name for name in CELL if name in rows])[truth].transform("mean")
    assert len(rows) >= 2 * TEXTS
    return expected.between(rows["ci_low"], rows["ci_high"]).mean()


def test_intervals_cover_the_mean_over_texts(studies):
    assert 0.92 <= coverage(studies["means"].query("system != 'random'")) <= 0.99


def test_so_do_those_of_paired_differences(studies):
    assert 0.92 <= coverage(studies["differences"], "difference") <= 0.99


def test_so_do_those_of_sampled_queries(studies):
    assert 0.92 <= coverage(studies["sampled"]) <= 0.99


def test_so_do_those_of_the_overlap(studies):
    assert 0.92 <= coverage(studies["overlap"]) <= 0.995


def test_resampling_only_the_queries_does_not(studies):
    assert coverage(studies["old"]) < 0.9


def test_random_states_cover_their_chance_level(studies):
    rows = studies["means"].query("system == 'random' and metric != 'concentration'")
    assert 0.92 <= coverage(rows, "chance") <= 0.99


def test_systems_that_differ_only_by_their_seeds_are_not_resolved(studies):
    rows = studies["seeds"].query("ci_low < ci_high")
    assert len(rows) > 400 and (rows["verdict"] == "not resolved").mean() >= 0.95


def test_a_halfs_lists_are_those_of_searching_it_alone():
    rng = np.random.default_rng(0)
    tokens = text(rng)
    states, types = encode(tokens, rng, 1), pd.factorize(tokens["token"])[0]
    runs = run_of(tokens["sentence"].to_numpy())
    deep = lists.find(Bundle(states, tokens), Settings(k=80, sample=20)).lists["full", "other"]
    deep = deep[runs[deep["query"]] != runs[deep["neighbor"]]]  # those of the query's own run stay by lot
    halves = Halves(tokens["sentence"].to_numpy(), types, SETTINGS)
    kept = halves.lists(deep["query"].to_numpy(), deep["neighbor"].to_numpy()).kept
    sides = halves.side(np.arange(len(tokens)))
    for split, query in zip(range(0, SPLITS, 3), deep["query"].unique(), strict=False):
        in_half = sides[:, split] == sides[query, split]
        rows = np.append(query, np.flatnonzero(in_half & (runs != runs[query])))
        expected = oracle.neighbors(states[rows], types[rows], 0, SETTINGS.k_in_a_half, "other")
        listed = deep["neighbor"][(deep["query"] == query) & (kept[:, split] == 1)]
        assert listed.tolist() == [rows[place] for place, _ in expected]
        assert halves.in_band(np.array([query]))[0, split] == (5 <= (types[in_half] == types[query]).sum() <= 1000)


def test_a_sentence_has_its_sides_whatever_else_was_kept():
    some, more = np.arange(100, 300, 2), np.arange(999)
    sides = Halves(some, 0 * some, SETTINGS).side(np.arange(len(some)))
    np.testing.assert_array_equal(sides, Halves(more, 0 * more, SETTINGS).side(some))


def test_no_number_depends_on_how_many_pairs_are_taken_at_once(monkeypatch):
    rng = np.random.default_rng(0)
    tokens = text(rng)
    models = {("one", 0): encode(tokens, rng, 1)}
    at_once, _ = measure(tokens, models)
    monkeypatch.setattr(gather, "_PAIRS_AT_ONCE", 500)
    in_pieces, _ = measure(tokens, models)
    pd.testing.assert_frame_equal(at_once.drop(columns="deviations"), in_pieces.drop(columns="deviations"))
