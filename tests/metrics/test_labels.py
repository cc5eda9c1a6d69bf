import bundles
import numpy as np
import oracle
import pandas as pd
import pytest

import nmt_neighbors
from nmt_neighbors import InputError
from nmt_neighbors.bundle.folder import read_bundle

OPTIONS = {"lang": "en", "lexicon": "none", "parser": "none", "k": 5, "min_count": 3}


def labelled(folder, sentences):
    """Each occurrence has one of three senses, or none, and its states lie a little nearer to those of its sense."""
    bundle, rng = (
        read_bundle(bundles.write(folder / "bundle", bundles.text(sentences), split=True)),
        np.random.default_rng(1),
    )
    tokens, words = bundle.tokens, pd.factorize(bundle.places)[0]
    senses = rng.integers(0, 4, words.max() + 1)[words]
    senses[tokens["word"] == "dog"] = 1  # a lemma with only one
    tokens["label_sense"] = pd.Series(senses).map({1: "one", 2: "two", 3: "three"})
    tokens["lemma"] = tokens["word"].replace({"king": "teacher", "old": None})
    return bundle.states + 0.4 * rng.normal(size=(4, 16))[senses], tokens


def overall(metrics):
    return metrics.query("group == 'all' and pos == 'ALL'").set_index(["view", "metric"])


def test_the_label_metrics_equal_the_oracles(tmp_path):
    states, tokens = labelled(tmp_path, 50)
    ours, rows = overall(nmt_neighbors.analyze(states, tokens, **OPTIONS)), tokens.to_dict("records")
    types = tokens["token"].tolist()
    for view in ("all", "other"):
        lists = {
            q: oracle.neighbors(states, types, q, 5, view) for q in range(len(types)) if types.count(types[q]) >= 3
        }
        theirs = pd.DataFrame(oracle.label_means(rows, "label_sense", q, dict(own)) for q, own in lists.items())
        for metric in ["label_sense", "label_sense_same_word"][: 2 if view == "all" else 1]:
            assert ours["n"][view, metric] == theirs[metric].count() > 100
            assert ours["mean"][view, metric] == pytest.approx(theirs[metric].mean())
        if view == "all":
            assert ours["chance"][view, "label_sense_same_word"] == pytest.approx(theirs["chance"].mean())
    assert ("other", "label_sense_same_word") not in ours.index


def test_real_labels_beat_chance_and_shuffled_ones_do_not(tmp_path):
    states, tokens = labelled(tmp_path, 600)
    tokens["label_shuffled"] = np.random.default_rng(2).permutation(tokens["label_sense"].to_numpy())
    for (_, metric), row in overall(nmt_neighbors.analyze(states, tokens, **OPTIONS)).iterrows():
        if metric.startswith("label_shuffled"):
            assert row["ci_low"] < row["chance"] < row["ci_high"] and row["ci_high"] - row["ci_low"] < 0.06
        elif metric.startswith("label_sense"):
            assert row["ci_low"] > row["chance"] + 0.05


def test_an_unused_column_gets_a_note_and_a_label_that_does_not_fit_an_error(tmp_path):
    states, tokens = labelled(tmp_path, 30)
    notes = nmt_neighbors.analyze(states, tokens.assign(sense=1), **OPTIONS).attrs["notes"]
    assert any("not used: `sense`" in note for note in notes)
    with pytest.raises(InputError, match="`label_row` does not fit the words"):
        nmt_neighbors.analyze(states, tokens.assign(label_row=tokens.index), unit="word", **OPTIONS)
    with pytest.raises(InputError, match="a row for each state"):
        nmt_neighbors.analyze(states, tokens.to_dict("list") | {"label_short": ["a"]}, **OPTIONS)
