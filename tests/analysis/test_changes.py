"""What changed between two models: CKA against a literal version, and the words whose states were moved."""

import bundles
import numpy as np
import pandas as pd
import pytest
import toy

import nmt_neighbors
from nmt_neighbors.bundle.dump import dump
from nmt_neighbors.cli import main
from nmt_neighbors.metrics import changes, cka
from nmt_neighbors.metrics.halves import Halves
from nmt_neighbors.search import lists
from nmt_neighbors.search.problem import as_array
from nmt_neighbors.search.settings import VIEWS, Settings

SETTINGS, TYPES, WIDTH = Settings(), 120, 12
OPTIONS = ["--lang", "en", "--lexicon", "none", "--parser", "none"]


def literal_cka(one, other):
    """Equation 5 of Song et al. (2012), on the whole kernels."""

    def hsic(left, right):
        n, ones = len(left), np.ones(len(left))
        k, m = (side @ side.T - np.diag((side**2).sum(1)) for side in (left.astype(float), right.astype(float)))
        terms = (
            (k * m).sum()
            + (ones @ k @ ones) * (ones @ m @ ones) / (n - 1) / (n - 2)
            - 2 / (n - 2) * ones @ k @ m @ ones
        )
        return terms / n / (n - 3)

    return hsic(one, other) / np.sqrt(hsic(one, one) * hsic(other, other))


@pytest.mark.parametrize("most", [10, 2000])
def test_cka_equals_the_literal_version_and_its_interval_covers(most, monkeypatch):
    monkeypatch.setattr(cka, "MOST_IN_A_MATRIX", most)
    rng, rows = np.random.default_rng(0), np.arange(300)
    mixing, halves, found = rng.normal(size=(6, 9)), Halves(rows // 3, rows, SETTINGS), []
    for _ in range(100):
        one = rng.normal(size=(100, 6)).repeat(3, 0) + rng.normal(size=(300, 6)) + 5
        other = np.tanh(one - 5) @ mixing + 2 * rng.normal(size=(300, 9))
        found.append(cka.between(cka.Kernel(one), cka.Kernel(other), rows, halves))
    assert found[-1]["cka"] == pytest.approx(literal_cka(one, other), abs=1e-9)
    table = pd.DataFrame(found)
    assert 90 <= ((table["cka_low"] < table["cka"].mean()) & (table["cka"].mean() < table["cka_high"])).sum() <= 99


def listed(rng, moved, noise):
    """Two models that differ by noise, and in the second of which the words `moved` lie elsewhere."""
    weights = 1 / (np.arange(TYPES) + 20)
    types, sentence = rng.choice(TYPES, 2400, p=weights / weights.sum()), np.arange(2400) // 12
    states = rng.normal(size=(TYPES, WIDTH))[types] + 0.5 * rng.normal(size=(len(types), WIDTH))
    shifts = 2 * rng.normal(size=(TYPES, WIDTH)) * np.isin(np.arange(TYPES), moved)[:, None]
    models = [states + noise * rng.normal(size=states.shape) + shift for shift in (0, shifts[types])]
    rows, halves, tables = SETTINGS.queries(types), Halves(sentence, types, SETTINGS), []
    queries = changes.Queries(rows, pd.Categorical(types[rows]), rows, np.bincount(types)[types[rows]])
    deep = [lists.of_arrays(each, types, Settings(SETTINGS.depth)) for each in models]
    for view in VIEWS:
        tables.append(changes.between(*(as_array(own[view], rows) for own in deep), queries, halves, SETTINGS.k).words)
    table = pd.concat(tables, ignore_index=True)
    return changes.most_changed(table.assign(is_listed=changes.are_listed(table)))["word"].tolist()


def test_moved_words_head_the_list():
    for seed in range(3):
        assert set(listed(np.random.default_rng(seed), [3, 11, 20, 31], 0.1)[:4]) == {3, 11, 20, 31}


@pytest.mark.parametrize("trials", [20, pytest.param(100, marks=pytest.mark.slow)])
def test_with_nothing_moved_the_list_is_nearly_always_empty(trials):
    rng = np.random.default_rng(1)
    assert sum(not listed(rng, [], (0.02, 0.1, 0.3, 1)[trial % 4]) for trial in range(trials)) >= 0.9 * trials


@pytest.mark.usefixtures("no_figures")
def test_equally_deep_models_are_compared_in_every_layer_and_others_at_the_top(tmp_path):
    models = {"a": (0, 1, 2), "b": (0, 2), "deeper": (0, 3)}
    for system, layers in models.items():
        for layer in layers:
            bundles.write(
                tmp_path / system / f"layer-{layer}",
                bundles.text(),
                layer * len(layers),
                split=True,
                system=system,
                layer=layer,
            )
    assert (
        main(
            [
                "analyze",
                *(str(tmp_path / name) for name in models),
                *OPTIONS,
                "--k",
                "4",
                "--out",
                str(tmp_path / "out"),
            ]
        )
        == 0
    )
    table = pd.read_csv(tmp_path / "out/overlap.tsv", sep="\t").query("view == 'other'")
    between = table.query("system != other_system")[["system", "layer", "other_system", "other_layer"]]
    assert between.values.tolist() == [["a", 0, "b", 0], ["a", 2, "b", 2], ["a", 2, "deeper", 3], ["b", 2, "deeper", 3]]
    for row in table.itertuples():
        sides = (row.system, row.layer), (row.other_system, row.other_layer)
        assert row.cka == pytest.approx(
            literal_cka(*(np.load(tmp_path / f"{name}/layer-{n}/states.npy") for name, n in sides)), abs=1e-7
        )

    results, words = nmt_neighbors.load(tmp_path / "out"), pd.read_csv(tmp_path / "out/changes.tsv", sep="\t")
    assert " ".join(words) == "system other_system direction seed other_seed layer view word n overlap ci_low ci_high"
    ours, theirs = (results.neighbors(system, view="other") for system in "ab")
    ours["shared"] = pd.MultiIndex.from_frame(ours[["query", "neighbor"]]).isin(
        pd.MultiIndex.from_frame(theirs[["query", "neighbor"]])
    )
    by_occurrence = ours.groupby([ours["word"].str.lower(), "sentence", "word_index"])["shared"].mean().groupby("word")
    own = words.query("other_system == 'b' and layer == 2 and view == 'other'").set_index("word").sort_index()
    assert (
        own["overlap"].tolist() == pytest.approx(by_occurrence.mean().tolist())
        and own["n"].tolist() == by_occurrence.size().tolist()
    )


@pytest.mark.usefixtures("no_figures")
def test_distilbert_keeps_its_frozen_layers_neighbours_when_it_is_fine_tuned(fetched, tmp_path):
    import families
    import torch
    import transformers as hf

    from nmt_neighbors.models.opening import open_model
    from nmt_neighbors.models.sources import HuggingFaceFolder

    base, lines = fetched("huggingface", "distilbert/distilbert-base-uncased", None), list(dict(toy.pairs(70)))
    torch.manual_seed(0)
    tokenizer, model = (
        hf.AutoTokenizer.from_pretrained(base),
        hf.AutoModelForSequenceClassification.from_pretrained(base),
    )
    for frozen in (model.distilbert.embeddings, model.distilbert.transformer.layer[:3]):
        frozen.requires_grad_(False)
    optimizer = torch.optim.Adam(model.parameters(), lr=2e-4)
    for some in (lines[first::4] for first in range(4)):
        labels = torch.tensor(["dog" in line for line in some]).long()
        model(**tokenizer(some, padding=True, return_tensors="pt"), labels=labels).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    for part in (tokenizer, model):
        part.save_pretrained(tmp_path / "model")
    for name, folder in {"base": base, "tuned": tmp_path / "model"}.items():
        dump(
            open_model(HuggingFaceFolder(folder), "en"),
            list(map(families.sentence, lines)),
            ["all"],
            {"system": name},
            tmp_path / name,
        )
    assert (
        main(["analyze", str(tmp_path / "base"), str(tmp_path / "tuned"), *OPTIONS, "--out", str(tmp_path / "out")])
        == 0
    )
    table = pd.read_csv(tmp_path / "out/overlap.tsv", sep="\t").query("system != other_system")
    frozen, tuned = table.query("layer <= 3"), table.query("layer > 3")
    assert len(frozen) == 8 and (frozen["overlap"] == 1).all() and frozen["cka"].tolist() == pytest.approx([1] * 8)
    assert len(tuned) == 6 and (tuned[["overlap", "cka"]] < 0.999).all(axis=None)
