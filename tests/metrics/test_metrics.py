import numpy as np
import oracle
import pandas as pd
import pytest
import toy
from nltk import Tree

import nmt_neighbors
from nmt_neighbors.annotate.tags import universal
from nmt_neighbors.cli import main
from nmt_neighbors.metrics import subtrees


def test_the_worked_example(example, tmp_path):
    options = ["--lang", "en", "--lexicon", str(example / "lexicon.xml"), "--max-count", "60", "--out", str(tmp_path)]
    assert main(["analyze", str(example / "bundle"), *options]) == 0
    ours = pd.read_csv(tmp_path / "metrics.tsv", sep="\t").query("group == 'all'").set_index(["view", "metric", "pos"])
    expected = pd.read_csv(example / "expected.tsv", sep="\t").set_index(["view", "metric", "pos"])
    assert len(expected) == 110
    np.testing.assert_allclose(ours.loc[expected.index, expected.columns], expected, atol=1e-4)
    assert list(pd.read_parquet(tmp_path / "neighbors.other.parquet")) == ["query", "rank", "neighbor", "cosine"]


def test_parseval_agrees_with_evalb(reference_data):
    rows = pd.read_csv(reference_data / "evalb/pairs.tsv", sep="\t")
    assert len(rows) == (400 if reference_data.name == "data" else 3)
    interned = subtrees.intern([*rows["gold"], *rows["test"]])
    sizes = np.diff(interned.bracket_starts)
    whole = np.array([max(words, key=sizes.__getitem__) for words in np.split(interned.shape, interned.first_word[1:])])
    gold, test = np.split(whole, 2)
    matched, crossing, tags = interned.compare(gold, test).T
    ours = np.column_stack([matched, sizes[gold], sizes[test], crossing, np.diff(interned.tag_starts)[gold], tags])
    assert ours.tolist() == rows.iloc[:, 2:].values.tolist()


def test_repeated_brackets_match_one_to_one():
    gold, test = "(S (A a) (NP (NP (N b))))", "(S (A a) (NP (NP (NP (N b)))))"
    interned = subtrees.intern([gold, test])
    assert interned.compare(interned.shape[:1], interned.shape[2:3]).tolist() == [[3, 0, 2]]
    assert oracle.parseval(Tree.fromstring(gold), Tree.fromstring(test))["matched_brackets"] == 3


def test_labels_empty_elements_and_wrappers():
    plain = "(ROOT (S (NP (N a)) (V b)) (. .))"
    marked = "( (TOP (S-TPC=1 (NP-SBJ (N a) (-NONE- *T*)) (PP (-NONE- *)) (V b)) (. .)))"
    interned = subtrees.intern([plain, marked, "(X (N-X a))"])
    assert interned.shape[:3].tolist() == interned.shape[3:6].tolist()
    assert np.diff(interned.bracket_starts)[interned.shape].tolist() == [1, 2, 3, 1, 2, 3, 1]


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    """With ties, unparsed sentences, a dropped sentence, split words, PROPN, AUX and a type with no embedding."""
    rng, rows = np.random.default_rng(1), []
    trees = [tree if number % 5 else None for number, (tree, _) in enumerate(toy.trees(40))]
    for number, (tree, _) in enumerate(toy.trees(40)):
        for index, (word, tag) in enumerate(Tree.fromstring(tree).pos() if number != 7 else []):
            upos = {"king": "PROPN", "sees": "AUX"}.get(word, universal(tag))
            lemma = {"teacher": "dog"}.get(word, word.removesuffix("s"))
            rows += [
                (number, piece, index, word, lemma, upos)
                for piece in (["big@@", word[3:]] if word == "garden" else [word])
            ]
    tokens = pd.DataFrame(rows, columns=["sentence", "token", "word_index", "word", "lemma", "upos"])
    vocab = sorted(set(tokens["token"]) - {"old"})
    related = {word: {word} for word, _ in toy.NOUNS + toy.ADJECTIVES}
    for word, other in [
        ("dog", "animal"),
        ("bird", "animal"),
        ("animal", "dog"),
        ("animal", "bird"),
        ("big", "small"),
        ("friend", "enemy"),
    ]:
        related[word].add(other)
    states = rng.normal(size=(60, 6))[rng.integers(0, 60, len(tokens))]
    inputs = {"embeddings": rng.normal(size=(len(vocab), 4)), "vocab": vocab, "trees": trees}
    lexicon = toy.wordnet(tmp_path_factory.mktemp("lexicon") / "toy.xml")
    ours = nmt_neighbors.analyze(
        states, tokens, lang="en", lexicon=lexicon, parts={"backward": (3, 6)}, k=4, min_count=3, max_count=30, **inputs
    )
    return states, tokens, inputs | {"related": related, "k": 4, "band": (3, 30)}, ours


@pytest.mark.parametrize("part, view", [("full", "all"), ("full", "other"), ("backward", "other")])
def test_every_row_equals_the_oracle(case, part, view):
    states, tokens, inputs, ours = case
    expected = oracle.per_query(states if part == "full" else states[:, 3:], tokens, **inputs, view=view)
    ours = ours[(ours["part"] == part) & (ours["view"] == view)]
    assert set(ours["metric"]) == set(expected) and len(expected) == 18
    pos = tokens["upos"].replace({"PROPN": "NOUN", "AUX": "VERB"})
    places = {"position": tokens.groupby("sentence").cumcount() + 1}
    places["position_from_end"] = tokens.groupby("sentence").cumcount(ascending=False) + 1
    places["position_per_sentence"] = places["position"]
    counts, ahead, behind = (
        tokens.groupby("token")["token"].transform("size"),
        places["position"],
        places["position_from_end"],
    )
    places |= {
        "frequency": [max(bound for bound in (1, 2, 5, 10, 20, 50) if bound <= count) for count in counts],
        "whole_word": tokens["word"] != "garden",
        "content_word": tokens["upos"].isin(["NOUN", "PROPN", "VERB", "ADJ", "ADV"]),
        "border": (ahead <= 2) + 2 * (behind <= 2),
    }
    assert set(ours["group"]) == {"all", "by_type", *places} and set(ours["pos"]) == {
        "ALL",
        "NOUN",
        "VERB",
        "ADJ",
        "ADV",
    }
    for row in ours.itertuples():
        chosen = {
            query: value
            for query, value in expected[row.metric].items()
            if row.pos in ("ALL", pos[query]) and (row.group not in places or places[row.group][query] == row.value)
        }
        values = list(chosen.values())
        if row.group == "by_type":
            values = pd.Series(chosen).groupby(tokens["token"]).mean().tolist()
        if row.group == "position_per_sentence":
            reaching = (tokens.groupby("sentence").size() >= row.value).sum()
            assert (row.n, row.mean) == pytest.approx((reaching, sum(values) / reaching))
        else:
            assert (row.n, row.mean, row.variance) == pytest.approx((len(values), np.mean(values), np.var(values)))


def test_what_is_left_out_is_counted(case):
    _, tokens, _, ours = case
    notes = " ".join(ours.attrs["notes"])
    assert "8 of 39 sentences have no tree" in notes
    assert f"{(tokens['token'] == 'old').sum()} queries have a type with no embedding" in notes


def test_a_language_without_resources_gets_notes_and_no_zeros(case):
    states, tokens, *_ = case
    ours = nmt_neighbors.analyze(states, tokens.drop(columns=["lemma", "upos"]), lang="fi", min_count=3)
    assert set(ours["metric"]) == {"same_token", "same_sentence", "concentration"} and set(ours["pos"]) == {"ALL"}
    assert all(name in " ".join(ours.attrs["notes"]) for name in ("no wordnet", "no trees", "embeddings.npy"))


@pytest.mark.downloads
def test_missing_annotations_are_computed(case):
    states, tokens, *_ = case
    ours = nmt_neighbors.analyze(states, tokens.drop(columns=["lemma", "upos"]), lang="en", lexicon="none", min_count=3)
    assert "parseval_recall" in set(ours["metric"]) and "NOUN" in set(ours["pos"])
    assert "lemmas:yes|parser:spacy" in ours["signature"][0] and "approximation" in " ".join(ours.attrs["notes"])
