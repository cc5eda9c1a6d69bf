"""Whole words as the unit, and words that have no piece."""

import json

import bundles
import numpy as np
import oracle
import pandas as pd
import pytest

import nmt_neighbors
from nmt_neighbors import InputError
from nmt_neighbors.bundle.folder import read_bundle
from nmt_neighbors.bundle.words import in_words
from nmt_neighbors.choices import POOLS
from nmt_neighbors.cli import main
from nmt_neighbors.search.settings import Settings

TEXT = bundles.text()


def without_some_words(folder):
    """Every second `dog` has no piece."""
    bundle = read_bundle(folder)
    dropped = bundle.tokens.index[bundle.tokens["word"] == "dog"][::2]
    bundle.tokens.drop(dropped).to_parquet(folder / "tokens.parquet")
    np.save(folder / "states.npy", np.delete(bundle.states, dropped, 0).copy())
    (folder / "words.txt").write_text("".join(" ".join(words) + "\n" for words in TEXT))
    (folder / "meta.json").write_text(json.dumps({"format_version": 2}))
    return folder


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("words")
    whole, split = bundles.write(folder / "whole", TEXT), bundles.write(folder / "split", TEXT, 1, split=True)
    lacking = without_some_words(bundles.write(folder / "lacking", TEXT, 2))
    dogs = sum(words.count("dog") for words in TEXT)
    options = f"--lang en --lexicon none --parser none --min-count {dogs} --k 5 --unit word --out {folder / 'out'}"
    assert main(["analyze", str(whole), str(split), str(lacking), *options.split()]) == 0
    return folder / "out"


def lists_by_place(out, system):
    places = read_bundle(out / f"words/{system}/en/pretrained/layer-unknown").places
    pairs = nmt_neighbors.load(out).neighbors(system, view="other")
    return pd.Series(places[pairs["neighbor"]]).groupby(places[pairs["query"]]).agg(set)


def test_all_systems_have_the_same_queries_and_their_overlap(out):
    whole, split, lacking = (lists_by_place(out, name) for name in ("whole", "split", "lacking"))
    dogs = sum(words.count("dog") for words in TEXT)
    assert whole.index.equals(split.index) and len(whole) - len(lacking) == (dogs + 1) // 2
    rows = pd.read_csv(out / "overlap.tsv", sep="\t").query("view == 'other' and system == 'whole'")
    for row, other in zip(rows.itertuples(), (split, lacking), strict=True):
        shares = [len(whole[place] & other[place]) / 5 for place in other.index]
        assert (row.n, row.overlap) == (len(shares), pytest.approx(np.mean(shares)))
    assert nmt_neighbors.load(out).metrics["signature"].str.contains("unit:word-mean").all()


@pytest.mark.parametrize("pool", POOLS)
def test_the_metrics_of_words_equal_the_oracles(out, pool):
    bundle = read_bundle(out.parent / "split")
    pick = {"mean": lambda rows: rows.mean(0), "first": lambda rows: rows[0], "last": lambda rows: rows[-1]}[pool]
    words, states, embeddings = [], [], {}
    for _, pieces in bundle.tokens.groupby(["sentence", "word_index"]):
        words.append(pieces.iloc[0].to_dict() | {"token": pieces["word"].iloc[0].lower(), "lemma": None})
        states.append(pick(bundle.states[pieces.index]))
        embeddings.setdefault(
            words[-1]["token"], pick(bundle.embeddings[list(map(bundle.vocab.index, pieces["token"]))])
        )
    vectors, no_trees = np.array(list(embeddings.values())), [None] * len(TEXT)
    theirs = oracle.per_query(
        states, pd.DataFrame(words), vectors, list(embeddings), no_trees, {}, 5, (3, 2000), "other"
    )
    options = {"lexicon": "none", "parser": "none", "k": 5, "min_count": 3, "unit": "word", "pool": pool}
    given = {"embeddings": bundle.embeddings, "vocab": bundle.vocab, "lang": "en"}
    ours = nmt_neighbors.analyze(bundle.states, bundle.tokens, **given, **options).query(
        "view == 'other' and group == 'all'"
    )
    for row in ours.itertuples():
        assert (row.n, row.mean) == (len(theirs[row.metric]), pytest.approx(np.mean(list(theirs[row.metric].values()))))


def test_a_sample_of_words_is_nearly_the_same_for_a_model_that_lacks_some(out):
    samples = []
    for name in ("whole", "lacking"):
        words = in_words(read_bundle(out.parent / name), "en", "mean")
        samples.append(set(words.places[Settings(min_count=3, sample=100).queries(words.types, words.word_counts)]))
    assert len(samples[0] & samples[1]) >= 95


def test_a_word_without_a_piece_is_shown_in_its_sentence(out):
    texts = set(nmt_neighbors.load(out).neighbors("lacking")["text"])
    assert texts <= set(map(" ".join, TEXT))


def test_a_gap_needs_the_list_of_words_and_must_agree_with_it(tmp_path):
    folder = without_some_words(bundles.write(tmp_path / "bundle", TEXT))
    (folder / "words.txt").write_text((folder / "words.txt").read_text().replace("The", "A"))
    with pytest.raises(InputError, match="not the word at that place in words.txt"):
        read_bundle(folder)
    (folder / "meta.json").unlink()
    with pytest.raises(InputError, match="needs words.txt and format_version 2"):
        read_bundle(folder)


def test_outside_queries_get_the_oracles_lists():
    rng = np.random.default_rng(0)
    states, queries, types = rng.normal(size=(300, 8)), rng.normal(size=(4, 8)), list("abc") * 100
    queries[0] = states[7]
    ours = nmt_neighbors.neighbors(states, types, k=5, queries=queries, query_tokens=["b", "a", "new", "a"])
    for (view, query), listed in ours.groupby(["view", "query"]):
        own_type = ["b", "a", "new", "a"][query]
        theirs = oracle.neighbors([*states, queries[query]], [*types, own_type], 300, 5, view)
        np.testing.assert_allclose(listed[["neighbor", "cosine"]], theirs, atol=1e-6)
    assert len(ours) == 40 and ours["neighbor"][0] == 7
    assert set(nmt_neighbors.neighbors(states, types, queries=queries[0])["view"]) == {"all"}
    with pytest.raises(InputError, match="`queries` has 3 dimensions"):
        nmt_neighbors.neighbors(states, types, queries=queries[:, :3])
