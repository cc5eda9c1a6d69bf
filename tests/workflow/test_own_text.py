"""One run with a pretrained translator, decoders, whole words and a treebank's labels; and sentences typed into it."""

import io
import json
import re

import families
import numpy as np
import pages
import pandas as pd
import pytest
import toy
import yaml
from playwright.sync_api import expect
from project import Project

import nmt_neighbors
from nmt_neighbors.cli import main
from nmt_neighbors.config.load import resolve

PAIRS = list(dict.fromkeys(toy.pairs(150, seed=5)))


def treebank(lines):
    """Model-labelled: a word's relation is its place, and its lemma is in capitals."""
    blocks = []
    for line in lines:
        words = enumerate(line.replace(".", " .").split(), 1)
        rows = [f"{n}\t{word}\t{word.upper()}\tNOUN\t_\t_\t0\tplace{n}\t_\t_" for n, word in words]
        blocks.append("\n".join([f"# text = {line}", *rows, ""]))
    return "\n".join(blocks)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    config = toy.config(folder, systems=["lstm"], directions=["en-de"])
    (folder / "text.conllu").write_text(treebank(english for english, _ in PAIRS))
    (folder / "text.de").write_text("\n".join(german for _, german in PAIRS))
    config["corpus"] |= {"heldout": {"files": {"en": "text.conllu", "de": "text.de"}}, "test": {}}
    config["systems"]["lstm"]["layers"] = "all"
    config["systems"]["marian"] = {"huggingface": str(families.tiny("marian", folder / "marian")), "layers": [1, 2]}
    config["systems"] |= {f"{name}-decoder": {"decoder": {"of": name}} for name in ("lstm", "marian")}
    config |= {"states": {"unit": "word"}, "annotation": {"en": {"parser": "none"}}}
    made = Project(folder, config)
    made.run()
    return made


def test_decoders_are_analysed_on_the_target_text_and_compared_only_with_each_other(project):
    overall = project.table("metrics.tsv").query("group == 'all' and pos == 'ALL' and view == 'other'")
    metrics = overall.groupby("system")["metric"].agg(set)
    assert "parseval_precision" in metrics["lstm-decoder"] - metrics["lstm"]
    assert "label_deprel" in metrics["marian"] - metrics["marian-decoder"]
    assert overall.query("metric == 'wordnet'").set_index("system")["mean"]["lstm-decoder"] > 0
    assert "Hund" in set(nmt_neighbors.load(project.out).neighbors("marian-decoder")["word"])
    for name in ("differences.tsv", "overlap.tsv"):
        pairs = project.table(name).query("system != other_system")[["system", "other_system"]]
        assert set(pairs.itertuples(index=False, name=None)) == {("lstm", "marian"), ("lstm-decoder", "marian-decoder")}


def test_labels_have_chance_intervals_and_differences(project):
    rows = project.table("metrics.tsv").query("group == 'all' and pos == 'ALL' and metric.str.startswith('label_')")
    assert set(rows["metric"]) == {"label_deprel", "label_deprel_same_word"}
    assert rows[["chance", "chance_matched", "ci_low"]].notna().all(axis=None)
    assert set(rows["metric"]) < set(project.table("differences.tsv")["metric"])
    assert rows["signature"].str.contains("annotation:gold").all()


@pytest.mark.parametrize(
    "change, expected",
    [
        ({"states": {"unit": "word", "pool": "last"}}, {"pool": 4, "search": 4}),
        ({"states": {"unit": "token"}}, {"search": 4}),
        ({"corpus": {"labels": ["deprel", "upos"]}}, {"gold": 1, "relations": 1}),
    ],
)
def test_another_unit_pooling_or_label_encodes_nothing_again(project, change, expected):
    config = project.config | {key: project.config[key] | value for key, value in change.items()}
    planned = Project(project.folder, config).planned()
    cheap = {"measure", "metrics", "overlap", "index", "explorer", "report"}
    assert {job: count for job, count in planned.items() if job not in cheap} == expected


def shown(capsys, project, *options):
    assert main(["show", str(project.out), *options]) == 0
    return capsys.readouterr().out


@pytest.mark.parametrize("system", ["lstm", "marian", "lstm-decoder", "marian-decoder"])
def test_a_sentence_typed_in_again_finds_its_own_state_and_then_its_stored_neighbours(project, capsys, system):
    english, german = next(pair for pair in PAIRS if pair[0].endswith(" dog.") and pair[0].count("dog") == 1)
    is_decoder = "decoder" in system
    line, word = (german, "Hund") if is_decoder else (english, "dog")
    options = ["--text", line.replace(word, f"[{word}]"), "--system", system, *["--source", english] * is_decoder]
    typed = pd.DataFrame(json.loads(shown(capsys, project, *options, "--format", "json")))
    own, *others = typed.query("view == 'all'").itertuples()
    assert own.cosine == pytest.approx(1, abs=1e-5) and own.neighbor_line == PAIRS.index((english, german)) + 1
    assert "same word" in own.reasons
    for view, expected in {"all": others, "other": list(typed.query("view == 'other'").itertuples())}.items():
        stored = nmt_neighbors.load(project.out).neighbors(system, view=view).query("query == @own.neighbor")
        np.testing.assert_allclose([row.cosine for row in expected], stored["cosine"][: len(expected)], atol=1e-5)
        assert expected[0].neighbor == stored["neighbor"].iloc[0]


def test_show_exports_what_it_prints(project, capsys):
    printed = shown(capsys, project, "--layer", "1", "dog")
    table = pd.read_csv(io.StringIO(shown(capsys, project, "dog", "--layer", "1", "--format", "tsv")), sep="\t")
    entries = re.findall(r"(?m)^ +(\d)\. (\S+) \S+.* deprel=(\w+)\n +line (\d+): (.*)", printed)
    columns = table[["rank", "cosine", "neighbor_label_deprel", "neighbor_line", "neighbor_text"]]
    assert len(entries) == 20 and entries == [
        (str(rank), f"{cosine:.3f}", label, str(line), text) for rank, cosine, label, line, text in columns.values
    ]


@pytest.mark.parametrize(
    "options, message",
    [
        (["--text", "The dog"], "mark exactly one word"),
        (["--text", "[The] [dog]"], "mark exactly one word"),
        (["dog", "--text", "The [dog]"], "give either a WORD"),
        (["--text", "Der [Hund]", "--system", "lstm-decoder"], "is a decoder: give the sentence"),
        (["--text", "The [dog]" + " dog" * 1100], "too long for lstm"),
    ],
)
def test_a_faulty_sentence_is_refused(project, capsys, options, message):
    assert main(["show", str(project.out), *options]) == 1 and message in capsys.readouterr().err


def test_a_model_that_has_changed_encodes_no_new_sentence(project, capsys):
    stray = project.folder / "marian/generation_config.json"
    before = stray.read_text()
    stray.write_text(before + "\n")
    status = main(["show", str(project.out), "--text", "The [dog]", "--system", "marian"])
    stray.write_text(before)
    assert status == 1 and "has been changed, moved or deleted" in capsys.readouterr().err


def test_bundles_have_no_model_for_a_new_sentence(project, tmp_path, capsys):
    folder, options = project.out / "bundles/lstm-decoder/en-de/1", "--lang de --lexicon none --parser none --out"
    assert main(["analyze", str(folder), *options.split(), str(tmp_path)]) == 0
    assert set(nmt_neighbors.load(tmp_path).metrics["direction"]) == {"en-de"}
    assert main(["show", str(tmp_path), "--text", "Der [Hund]"]) == 1 and "has no model" in capsys.readouterr().err


@pytest.mark.parametrize(
    "change, message",
    [
        ({"corpus": {"heldout": "semcor"}}, "a decoder is analysed on the target text, and corpus.heldout has none"),
        ({"systems": {"lstm-decoder": {"decoder": {"of": "lsmt"}}}}, "did you mean 'lstm'"),
        ({"systems": {"lstm-decoder": {"layers": [7]}}}, "layers 0 to 2"),
        ({"corpus": {"train": ["semcor"]}}, "semcor has no translation"),
    ],
)
def test_a_decoder_without_a_target_text_and_other_faults_are_named(project, change, message):
    assert any(message in problem for problem in resolve([project.config, change]).problems)


def test_init_writes_a_config_that_plans_no_corpus_and_no_translation(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["init", "--model", "google-t5/t5-small", "--text", "my: text.txt"]) == 1
    (tmp_path / "my: text.txt").write_text("The dog.\n")
    assert main(["init", "--model", "google-t5/t5-small"]) == 1 and "--model with --text" in capsys.readouterr().err
    assert main(["init", "--model", "google-t5/t5-small", "--text", "my: text.txt", "--lang", "en"]) == 0
    config = yaml.safe_load((tmp_path / "config.yaml").read_text())
    assert config["systems"] == {"t5-small": {"huggingface": "google-t5/t5-small", "layers": "all"}}
    assert not {"split_corpus", "learn_bpe", "train", "translate"} & set(Project(tmp_path, config).planned())


def test_the_pages_of_one_seed_with_labels_and_decoders(project, tmp_path):
    pages.check_report(project.out, like_the_paper=False)
    pages.check_exports(project.out, tmp_path)
    pages.check_explorer(project.out / "explorer.html")
    assert "it has the same deprel more often than by matched chance" in (project.out / "report.html").read_text()


def test_the_served_explorer_takes_any_word_and_a_typed_sentence(project):
    with pages.served(project.out) as address, pages.opened(address) as tab:
        pages.walk(tab)
        tab.fill("#search", ".")  # too frequent to be a query
        expect(tab.locator("#left .query mark")).to_have_text(".")
        tab.fill("#typed", "The [dog] sees <b>me")
        tab.press("#typed", "Enter")
        expect(tab.locator("#right .query")).to_contain_text("your sentence", timeout=60_000)
        pages.query_of(tab)  # the two sides are answered one by one
        assert tab.locator("#left .neighbor").count() == tab.locator("#right .neighbor").count() == 5
        assert not tab.locator("#sides b").count()
        tab.locator("#left .query a", has_text="sees").click()
        expect(tab.locator("#left .query mark")).to_have_text("sees")


def test_a_typed_sentence_stays_as_it_was_typed_and_no_old_list_outlasts_its_server(project):
    with pages.served(project.out) as address, pages.opened(address) as tab:
        tab.fill("#typed", "The [dog] doesn't see 猫.")
        tab.select_option("#view", "other")
        expect(tab.locator("#typed")).to_have_value("The [dog] doesn't see 猫.")
        tab.press("#typed", "Enter")
        pages.query_of(tab)
        words = tab.inner_text("#left .query .sentence")
        expect(tab.locator("#left .remark")).to_contain_text("does not know all the pieces of")
        tab.locator("#left .query a", has_text="see").click()
        expect(tab.locator("#left .query mark")).to_have_text("see")
        assert tab.inner_text("#left .query .sentence") == words and "doesn 't" in words

        tab.evaluate("() => { window.fetch = () => new Promise(() => {}); }")
        tab.select_option("#view", "all")
        expect(tab.locator("#left .lists")).to_have_text("Searching…")
        tab.evaluate("() => { window.fetch = () => Promise.reject(new Error()); }")
        tab.fill("#search", "bird")
        expect(tab.locator("#absent")).to_contain_text("The server does not answer")
        expect(tab.locator(".neighbor:visible")).to_have_count(0)
