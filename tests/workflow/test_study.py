"""One run with everything beyond the paper: seeds, controls, layers, both spaces, suites, and the explorer."""

import base64
import gzip
import json
import re

import numpy as np
import pages
import pandas as pd
import pytest
import torch
import toy
from playwright.sync_api import expect
from project import Project

from nmt_neighbors.analysis.stored import Analysis
from nmt_neighbors.bundle.folder import read_bundle
from nmt_neighbors.cli import main
from nmt_neighbors.explore import page, reasons
from nmt_neighbors.report import controls

MARKUP = "</script><b>"
PLURALS = [
    ("The teachers find the dog .", "Die Lehrer finden den Hund ."),
    ("The friends see the king .", "Die Freunde sehen den König ."),
]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    config = toy.config(folder, directions=["en-de"])
    lines = [tuple(side.replace(".", " .") for side in pair) for pair in toy.pairs(100, seed=9)] + PLURALS
    lines += [(f"The {MARKUP} sees the {noun} .", f"Der {MARKUP} sieht den {other} .") for noun, other in toy.NOUNS[:4]]
    for language, side in zip(("en", "de"), zip(*lines, strict=True), strict=True):
        (folder / f"heldout.{language}").write_text("\n".join(side))
    trained, fresh = toy.pairs(600)[:8], toy.pairs(4, seed=77)
    for name, side in zip(("source", "right"), zip(*trained, *fresh, strict=True), strict=True):
        (folder / name).write_text("\n".join(side))
    (folder / "key").write_text("1\ttoy\tthe\tder\tein kein\n" * 12)
    config["corpus"] |= {"heldout": {"files": {"en": "heldout.en", "de": "heldout.de"}, "tokenized": True}, "test": {}}
    config |= {"seeds": [1, 2], "neighbors": config["neighbors"] | {"standardize": True, "max_count": 60}}
    config["systems"]["lstm"]["layers"] = [1, "top"]
    config["systems"] |= {f"at-{n}": {"control": {"of": "lstm", "update": n}, "seeds": [1]} for n in (0, 3)}
    senses = {"source": "source", "reference": "right", "key": "key"}
    config["contrastive"] = {"suites": {"agreement": "agreement", "senses": senses}}
    config["systems"]["transformer"]["seeds"] = [2]
    made = Project(folder, config)
    made.run()
    return made


def test_controls_are_the_models_own_earlier_weights(project):
    def weights(path):
        return torch.load(path, weights_only=False)["model"]["encoder.embed_tokens.weight"]

    store = project.folder / json.loads((project.out / "models/lstm/en-de/1/training.json").read_text())["store"]
    found = [weights(project.out / f"models/{name}/en-de/1/model.pt") for name in ("at-0", "at-3", "lstm")]
    assert torch.equal(found[1], weights(store / "update-3.pt")) and not list(store.glob("until-*"))
    assert 0 < (found[1] - found[0]).norm() < (found[2] - found[0]).norm() and len(project.checkpoints()) == 3


def test_a_control_added_later_leaves_its_system_alone(project):
    config = project.config | {
        "systems": project.config["systems"] | {"late": {"control": {"of": "transformer", "update": 2}}}
    }
    planned = Project(project.folder, config).planned()
    assert (planned["control"], planned["encode"], planned["train"]) == (1, 1, 0)


def test_every_overall_row_has_chance_and_an_interval(project):
    rows = project.table("metrics.tsv").query("group == 'all' and pos == 'ALL'")
    assert set(rows["space"]) == {"raw", "standardized"} and rows[["chance", "chance_matched"]].notna().all(axis=None)
    assert ((rows["ci_low"] <= rows["mean"]) & (rows["mean"] <= rows["ci_high"])).all()
    cell = "system == 'lstm' and layer == 2 and part == 'full' and space == 'raw' and view == 'other'"
    cell += " and metric == 'embedding'"
    (pooled,) = project.table("summary.tsv").query(f"{cell} and group == 'all' and pos == 'ALL'").itertuples()
    assert pooled.seeds == 2 and pooled.mean == pytest.approx(rows.query(cell)["mean"].mean())
    assert set(project.table("differences.tsv")["verdict"]) == {"higher", "lower", "not resolved"}


def test_overlap_equals_set_intersection(project):
    def sets(run, layer):
        path = project.out / f"neighbors/{run}/standardized/shard-0/layer-{layer}/neighbors.other.parquet"
        return pd.read_parquet(path).groupby("query")["neighbor"].agg(set)

    rows = project.table("overlap.tsv").query("space == 'standardized' and view == 'other'")
    assert len(rows) == 10 + 2 + 1  # highest layers, layers of a model, and the two seeds' lower layer
    for row in rows.itertuples():
        ours = sets(f"{row.system}/en-de/{row.seed}", row.layer)
        theirs = sets(f"{row.other_system}/en-de/{row.other_seed}", row.other_layer)
        assert row.overlap == pytest.approx(np.mean([len(a & b) / 5 for a, b in zip(ours, theirs, strict=True)]))


def test_stored_suites_and_scores_give_the_reported_accuracy(project, tmp_path):
    table = project.table("contrastive.tsv").query("system == 'transformer'")
    for name in ("agreement", "senses"):
        scores = project.out / f"contrastive/scores/transformer/en-de/2/{name}.scores"
        suite = project.out / f"contrastive/suites/{name}"
        assert len(scores.read_text().split()) == (suite / "target.txt").read_text().count("\n")
        assert main(["contrastive", str(suite / "suite.json"), "--scores", str(scores), "--out", str(tmp_path)]) == 0
        theirs = pd.read_csv(tmp_path / "accuracy.tsv", sep="\t").iloc[0]
        ours = table.query("suite == @name and group == 'all'").iloc[0]
        assert (ours["correct"], ours["total"]) == (theirs["correct"], theirs["total"])
    train = set((project.out / "corpus/train.en").read_text().replace(" .", ".").splitlines())
    leaked = sum(line in train for line in (project.folder / "source").read_text().splitlines())
    assert leaked and f"{leaked} of its 12 entries" in (project.out / "report.html").read_text()


def test_the_report_has_every_section_and_every_table_as_latex(project):
    text = (project.out / "report.html").read_text()
    sections = re.findall(r'<section id="(\w+)"', text)
    assert sections[:4] == ["findings", "systems", "queries", "layers"] and MARKUP not in text
    assert {"layers", "progress", "standardized", "overlap", "hubs", "contrastive", "agreement", "evidence"} <= set(
        sections
    )
    assert "With fewer than three seeds, the numbers are about" in text and "(automatically generated)" in text
    tables = project.out / "tables"
    assert {re.sub(r"\.\d+$", "", path.stem) for path in tables.glob("*.tex")} == {
        path.stem for path in tables.glob("*.tsv")
    }


def test_two_seeds_get_numbers_and_checks_but_no_verdict(project):
    claims, checks = project.table("tables/claims.tsv"), project.table("tables/checks.tsv")
    assert claims.groupby("claim")["difference"].count().tolist() == [2] * 6
    assert set(claims["verdict"]) == {"not resolved"} and claims["reason"].str.contains("needs 3 seeds").all()
    controls = checks[checks["check"].str.contains("beyond")].dropna()
    assert set(controls["check"].str.split().str[-1]) == {"transformer", "at-0"}  # at-3 has been trained


def test_the_spread_between_seeds_stands_beside_one_seeds_interval(project):
    cell = "system == 'lstm' and layer == 2 and part == 'full' and space == 'raw' and view == 'other'"
    cell += " and metric == 'embedding' and group == 'all' and pos == 'ALL'"
    one, two = project.table("metrics.tsv").query(cell).itertuples()
    table = project.table("tables/seeds.tsv")
    assert set(table["system"]) == {"lstm"}  # the others have one seed
    row = table.query("metric == 'Embedding'").iloc[0]
    assert row["± points: another seed"] == pytest.approx(196 * abs(one.mean - two.mean) / 2**0.5, rel=1e-3)
    assert row["± points: another text"] == pytest.approx(25 * (one.ci_high - one.ci_low + two.ci_high - two.ci_low))
    assert row["seeds' means %: lowest"] == pytest.approx(100 * min(one.mean, two.mean))


def test_each_training_has_a_row_with_its_own_numbers(project):
    table = project.table("tables/trainings.tsv").set_index(["system", "seed"])
    assert sorted(table.index) == [("lstm", 1), ("lstm", 2), ("transformer", 2)]
    assert set(table["stopped by"]) == {"max_updates"}
    accuracy = project.table("contrastive.tsv").query("group == 'all' and suite == 'agreement'")
    for (system, seed), row in table.iterrows():
        history = json.loads((project.out / f"models/{system}/en-de/{seed}/training.json").read_text())["history"]
        assert row["validation loss"] == pytest.approx(min(entry["valid_loss"] for entry in history))
        own = accuracy[(accuracy["system"] == system) & (accuracy["seed"] == seed)]
        assert row["accuracy %: agreement"] == pytest.approx(100 * own["accuracy"].item())


def test_the_page_pools_the_overlap_over_seeds(project):
    pairs = project.table("overlap.tsv").query("space == 'raw' and view == 'other'")
    across = pairs.query("system == 'lstm' and other_system == 'transformer'")
    shown = controls.overlap_over_seeds(project.table("tables/overlap.tsv")).set_index(["one", "other"])
    row = shown.loc["lstm, layer 2", "transformer, layer 2"]
    assert len(across) == 2 and row["other: %"] == pytest.approx(100 * across["overlap"].mean())
    assert row["other: % low"] == pytest.approx(100 * across["ci_low"].min())
    within = pairs.query("system == 'lstm' and other_system == 'lstm' and seed != other_seed and layer == 2")
    within = within["overlap"].item()
    assert shown.loc["lstm, layer 2", "another seed of it"]["other: %"] == pytest.approx(100 * within)


def test_a_difference_of_layers_is_that_of_their_means(project):
    cell = "system == 'lstm' and part == 'full' and space == 'raw' and view == 'other' and pos == 'ALL'"
    cell += " and metric == 'embedding'"
    means = project.table("summary.tsv").query(f"{cell} and group == 'all'").set_index("layer")["mean"]
    (difference,) = project.table("layer_differences.tsv").query(cell).itertuples()
    assert difference.seeds == 2 and difference.difference == pytest.approx(means[2] - means[1], abs=1e-7)
    assert project.table("best_layers.tsv").query(cell)["best_layer"].item() == means.idxmax()


def test_the_reasons_add_up_to_the_metrics(project):
    run = Analysis(project.out).runs[0]
    annotated = run.annotated
    pairs = run.lists(2, "all", np.arange(len(annotated.tokens)))
    found = [set(reasons.names(mask)) for mask in reasons.explain(annotated, run.relations, 5, pairs)]
    embedded = annotated.tokens["token"].isin(annotated.vocab).to_numpy()[pairs["query"]]
    means = project.table("metrics.tsv").query(
        "system == 'lstm' and seed == 1 and layer == 2 and part == 'full' and space == 'raw' and view == 'all'"
        " and group == 'all' and pos == 'ALL'"
    )
    wordnet = {"synonym", "antonym", "hypernym", "hyponym"}
    for metric, names in {
        "embedding": {"embedding"},
        "wordnet_related": wordnet,
        "same_subtree": {"same phrase"},
    }.items():
        held = np.array([bool(names & own) for own in found])[embedded | (metric != "embedding")]
        assert held.mean() == pytest.approx(means.set_index("metric")["mean"][metric])
    dog, animal = (annotated.tokens.index[annotated.tokens["word"] == word][0] for word in ("dog", "animal"))
    masks = reasons.explain(
        annotated, run.relations, 5, pd.DataFrame({"query": [dog, animal], "neighbor": [animal, dog]})
    )
    assert [wordnet.intersection(reasons.names(mask)) for mask in masks] == [{"hypernym"}, {"hyponym"}]


def shown(capsys, project, *options):
    assert main(["show", str(project.out), *options]) == 0
    return capsys.readouterr().out


def test_show_searches_a_token_that_was_no_query(project, capsys):
    text = shown(capsys, project, ".", "--line", "3", "--system", "transformer", "--view", "other")
    loaded = read_bundle(project.out / "bundles/transformer/en-de/2/layer-2")
    unit, others = loaded.states / np.linalg.norm(loaded.states, axis=1, keepdims=True), loaded.tokens["token"] != "."
    query = loaded.tokens.index[loaded.tokens["sentence"] == 2][-1]
    assert "searched now" in text and "[[.]]" in text
    best = np.sort(unit[others] @ unit[query])[::-1][:5]
    np.testing.assert_allclose(list(map(float, re.findall(r"(?m)^ +\d\. (\S+)", text))), best, atol=6e-4)
    for options, message in [
        (["zebra"], "not a word"),
        (["dog", "--system", "lsmt"], "'lstm'"),
        (["dog", "--layer", "9"], "[1, 2]"),
    ]:
        assert main(["show", str(project.out), *options]) == 1 and message in capsys.readouterr().err


def test_show_prints_every_layer_that_is_asked_for(project, capsys):
    text = shown(capsys, project, "dog", "--system", "lstm", "--seed", "2", "--layer", "1", "--layer", "2")
    assert set(re.findall(r"== lstm, en-de, seed 2, layer (\d)", text)) == {"1", "2"}


def test_the_explorer_shrinks_to_its_limit_and_keeps_every_word(project, tmp_path):
    def held(path):
        data = re.search(r'octet-stream">([^<]+)<', path.read_text())[1]
        text = json.loads(gzip.decompress(base64.b64decode(data)))["texts"]["en"]
        words = [text["sentences"][str(place >> 24)][place % 2**24] for place in text["places"]]
        return len(words), set(map(str.lower, words)), {word.lower() for word, _, searched in text["words"] if searched}

    limit = (project.out / "explorer.html").stat().st_size * 2 // 3
    page.write(Analysis(project.out), tmp_path / "small.html", limit)
    count, words, searched = held(tmp_path / "small.html")
    assert (tmp_path / "small.html").stat().st_size <= limit < page.MAX_BYTES < 25e6
    assert count < held(project.out / "explorer.html")[0] and words >= searched


def test_the_explorer_shows_what_show_prints(project, capsys):
    with pages.opened(project.out / "explorer.html") as tab:
        tab.fill("#search", "do")
        tab.get_by_role("button", name="dog", exact=True).click()
        tab.locator("#occurrences button").nth(1).click()
        for number, system, layer, view in [(0, "lstm", 2, "all"), (0, "lstm", 1, "other"), (2, "at-0", 2, "other")]:
            tab.select_option("#right .system", str(number))
            tab.select_option("#right .layer", str(layer))
            tab.select_option("#view", view)
            line = re.search(r"line (\d+)", pages.query_of(tab, "right"))[1]
            options = ["--line", line, "--system", system, "--layer", str(layer), "--view", view]
            printed, entries = shown(capsys, project, "dog", *options), tab.locator("#right .neighbor")
            listed = [re.search(r"cosine (\S+) .* line (\d+)", text).groups() for text in entries.all_inner_texts()]
            assert len(listed) == 5 and listed == re.findall(r"(?m)^ +\d\. (\S+) .*\n +line (\d+)", printed)[:5]
            marks = [", ".join(entry.locator(".reason").all_inner_texts()) for entry in entries.all()]
            assert marks == re.findall(r"(?m)^ +\d\. \S+ \S+(?:  <(.*)>)?$", printed)[:5]
            assert entries.locator("svg .own").all_text_contents() == entries.locator("mark").all_inner_texts()
        tab.select_option("#left .layer", "1")
        for number, layer in ((1, "2"), (0, "1")):  # the Transformer has only its top layer
            tab.select_option("#left .system", str(number))
            expect(tab.locator("#left .layer")).to_have_value(layer)
        tab.fill("#search", MARKUP)
        expect(tab.locator("#left .query mark")).to_have_text(MARKUP)
        assert tab.locator("#sides b, #occurrences b").count() == 0


def test_figure_1_shows_the_same_occurrences_for_every_system(project):
    offers = [
        [each["places"] for each in run["examples"]["occurrences"]] for run in Analysis(project.out).measured().runs
    ]
    assert offers[0] and all(offer == offers[0] for offer in offers)


def test_each_claims_difference_is_between_its_numbers(project):
    claims, sides = project.table("tables/claims.tsv"), project.table("tables/sides.tsv")
    for claim in claims.itertuples():
        first, *second = sides.query("claim == @claim.claim and view == @claim.view")["value"]
        assert claim.difference == pytest.approx(first - sum(second), abs=1e-5)
