"""A user's function gets what a built-in metric gets."""

import re

import bundles
import numpy as np
import pandas as pd
import pytest
import toy
from project import ROOT

import nmt_neighbors
from nmt_neighbors import InputError
from nmt_neighbors.cli import main
from nmt_neighbors.metrics import own
from nmt_neighbors.metrics.families import BUILT_IN
from nmt_neighbors.search import lists

CELL = ["system", "seed", "layer", "part", "space", "view", "pos", "group", "value"]


@pytest.fixture(scope="module")
def out(tmp_path_factory, no_figures):
    folder, given = tmp_path_factory.mktemp("own"), []
    for number, (system, seed, layer) in enumerate(
        [("a", 1, 0), ("a", 1, 1), ("a", 2, 0), ("a", 2, 1), ("b", None, 1)]
    ):
        says = {"seed": seed, "parts": {"half": [0, 8]}} if seed else {}
        given.append(
            bundles.write(
                folder / str(number), bundles.text(80), number, split=True, system=system, layer=layer, says=says
            )
        )
        tokens = pd.read_parquet(given[-1] / "tokens.parquet")
        tokens.assign(label_side=np.where(tokens["word_index"] < 3, "left", None)).to_parquet(
            given[-1] / "tokens.parquet"
        )
    options = ["--lang", "en", "--lexicon", toy.wordnet(folder / "wordnet.xml"), "--k", "4", "--standardize"]
    assert main(["analyze", *map(str, given), *options, "--out", str(folder / "out")]) == 0
    return folder / "out"


REPEATED = {
    "same_token": lambda pairs: pairs.token == pairs.neighbor_token,
    "concentration": lambda pairs: list((1 - pairs["cosine"]) ** 2),
    "other_sentence_precision": lambda pairs: pairs.parseval_precision.where(pairs.sentence != pairs.neighbor_sentence),
    "label_side": lambda pairs: (
        (pairs.side == pairs.neighbor_side)
        .astype("boolean")
        .mask(pairs.side.isna() | pairs.neighbor_side.isna())
        .iloc[::-1]
    ),
}


@pytest.mark.parametrize("name", REPEATED)
def test_a_function_that_repeats_a_metric_gives_its_rows_and_differences(out, name, monkeypatch):
    monkeypatch.setattr(lists, "find", None)
    monkeypatch.setattr(own, "_PAIRS_AT_ONCE", 3000 if name == "same_token" else 50_000)
    results, narrowed = nmt_neighbors.load(out), {} if name == "same_token" else {"space": "raw", "view": "other"}
    built_in = nmt_neighbors.results.Analysis(out).measured().published.query("metric == @name")
    for column, value in narrowed.items():
        built_in = built_in[built_in[column] == value]
    measured = results.measure(REPEATED[name], name=name, **narrowed)
    measured = measured[measured["group"].isin(built_in["group"])]  # a user's metric is always given by position too
    pd.testing.assert_frame_equal(
        *(rows.sort_values(CELL, ignore_index=True) for rows in (measured, built_in)), check_exact=True
    )
    assert measured["chance_matched"].notna().any() and measured["ci_low"].notna().any()

    for between, file in {"systems": "differences.tsv", "layers": "layer_differences.tsv"}.items():
        stored = pd.read_csv(out / file, sep="\t").query("metric == @name and space == 'raw' and view == 'other'")
        compared = results.compare(REPEATED[name], view="other", space="raw", name=name, between=between)
        assert len(compared) > 3
        pd.testing.assert_frame_equal(compared, stored.reset_index(drop=True), check_dtype=False, rtol=1e-7)


def test_arguments_narrow_what_is_measured_and_a_function_sees_whole_lists_in_blocks(out, monkeypatch):
    monkeypatch.setattr(own, "_PAIRS_AT_ONCE", 1000)
    sizes = []

    def nearest(pairs):
        sizes.append(len(pairs))
        assert pairs["rank"].iloc[0] == 0
        return pairs["same_token"].where(pairs["rank"] == 0)

    results = nmt_neighbors.load(out)
    rows = results.measure(nearest, "a", seed=2, layer=[0], view="all", part="half", space="raw")
    assert len(rows[["system", "seed", "layer", "part", "space", "view"]].drop_duplicates()) == 1 and max(sizes) < 1020
    pairs = results.neighbors("a", seed=2, layer=0, part="half")
    assert rows.iloc[0][["metric", "mean"]].tolist() == [
        "nearest",
        pytest.approx(pairs.query("rank == 0")["same_token"].mean()),
    ]
    with pytest.raises(InputError, match="layer 5 is not among"):
        results.measure(nearest, layer=5)


@pytest.mark.parametrize(
    "function, message",
    [
        (lambda pairs: pairs["rank"][1:], "values for"),
        (lambda pairs: 0.5, "a float for"),
        (lambda pairs: None, "a NoneType for"),
        (lambda pairs: pairs[["rank"]], "a DataFrame for"),
        (lambda pairs: pairs["word"], "the kind string"),
        (lambda pairs: pairs["rank"].astype(str), "the kind string"),
        (lambda pairs: 1 / (pairs["rank"] * 1.0), "infinity"),
        ("same_token", "is a function"),
    ],
)
def test_a_faulty_function_is_refused(out, function, message):
    with pytest.raises(InputError, match=message):
        nmt_neighbors.load(out).measure(function, "b")


def test_tokens_and_states_are_those_that_the_pairs_name(out):
    results, chosen = (
        nmt_neighbors.load(out),
        {"system": "a", "seed": 2, "layer": 0, "part": "half", "space": "standardized"},
    )
    pairs, tokens, states = results.neighbors(**chosen), results.tokens(**chosen), results.states(**chosen)
    ours, theirs = (
        states[pairs[side]] / np.linalg.norm(states[pairs[side]], axis=1, keepdims=True)
        for side in ("query", "neighbor")
    )
    assert (ours * theirs).sum(1) == pytest.approx(pairs["cosine"].to_numpy(), abs=1e-5)
    for name in ("sentence", "position", "token", "lemma", "upos", "side"):
        assert tokens[name][pairs["neighbor"]].tolist() == pairs[f"neighbor_{name}"].tolist()
    assert set(tokens.index[tokens["is_query"]]) == set(pairs["query"]) and tokens["position"].min() == 1
    assert np.array_equal(results.states(**chosen, word="Dog"), states[results.tokens(**chosen, word="dog").index])
    assert set(BUILT_IN) == {name for name in results.metrics["metric"] if not name.startswith("label_")} < set(pairs)


def test_a_notebook_gets_a_summary_and_any_metric_by_layer(out):
    results = nmt_neighbors.load(out)
    assert "same_token (all)" in results._repr_html_() and "<td>b</td>" in results._repr_html_()
    pooled = pd.read_csv(out / "summary.tsv", sep="\t").query(
        "system == 'a' and part == 'full' and space == 'raw' and view == 'all'"
    )
    expected = pooled.query("metric == 'same_token' and group == 'all' and pos == 'ALL'")["mean"].tolist()
    for metric in ("same_token", REPEATED["same_token"]):
        figure = results.plot(metric, view="all")
        assert list(figure.axes[0].lines[0].get_ydata()) == pytest.approx(expected)
    assert figure._repr_png_().startswith(b"\x89PNG")
    rows = results.measure(REPEATED["same_token"], part="full", space="raw")
    assert [text.get_text() for text in results.plot(rows).legends[0].texts][:3] == ["a, seed 1", "a, seed 2", "b"]


def test_the_manuals_example_runs(out, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "results").mkdir()
    (tmp_path / "results/mine").symlink_to(out)
    section = (ROOT / "docs/python.md").read_text().split("## A metric of your own")[1].split("\n## ")[0]
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", section, re.S)), names)
    pairs = nmt_neighbors.load(out).neighbors("b", view="other")
    same = [
        one[-3:] == other[-3:]
        for one, other in zip(pairs["word"].str.lower(), pairs["neighbor_word"].str.lower(), strict=True)
    ]
    by_query = (
        pd.Series(same)[pairs["lemma"].astype(str) != pairs["neighbor_lemma"].astype(str)]
        .groupby(pairs["query"])
        .mean()
    )
    row = names["rows"].query("system == 'b' and space == 'raw' and group == 'all' and pos == 'ALL'")
    assert row["mean"].item() == pytest.approx(by_query.mean()) and (tmp_path / "ending.pdf").exists()
