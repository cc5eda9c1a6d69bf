"""One run across languages, with a multilingual encoder, a prompted language model and a metric of the user's."""

import io
import json
from collections import Counter

import families
import language_models
import numpy as np
import pages
import pandas as pd
import pytest
import toy
from playwright.sync_api import expect
from project import Project

from nmt_neighbors.across import gold
from nmt_neighbors.bundle.dump import dump
from nmt_neighbors.cli import main
from nmt_neighbors.config.load import load, resolve
from nmt_neighbors.corpus.sources import Source
from nmt_neighbors.errors import InputError
from nmt_neighbors.identity import Run
from nmt_neighbors.models.opening import open_for_target_side
from nmt_neighbors.models.sources import HuggingFaceFolder
from nmt_neighbors.workflow import check
from nmt_neighbors.workflow.experiment import Experiment

PAIRS = [tuple(side.replace(".", " .") for side in pair) for pair in dict.fromkeys(toy.pairs(90, seed=5))]
METRIC = "def longer(pairs):\n    return pairs.neighbor_word.str.len() - pairs.word.str.len()\n"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("multilingual")
    english, german = zip(*PAIRS, strict=True)
    wrong = [line.replace("e", "a") for line in german]
    for name, lines in {"en": english, "de": german, "fr": wrong, "links": ["1-1 2p2"] * len(PAIRS)}.items():
        (folder / f"text.{name}").write_text("\n".join(lines))
        (folder / f"few.{name}").write_text("\n".join(lines[:6]))
    (folder / "mine.py").write_text(METRIC)
    families.tiny("m2m", folder / "m2m")
    language_models.tiny("qwen2", folder / "lm")
    lexicon = toy.wordnet(folder / "wordnet.xml")
    config = {
        "name": "multi",
        "directions": ["en-de"],
        "corpus": {
            "heldout": {"files": {language: f"text.{language}" for language in ("en", "de", "fr")}, "tokenized": True},
            "test": {"few": {"files": {language: f"few.{language}" for language in ("en", "de", "fr")}}},
        },
        "across": {"alignments": "text.links", "first_index": 1},
        "systems": {
            "m2m": {"huggingface": "./m2m", "layers": "all"},
            "lm": {"huggingface": {"model": "./lm", "prompt": language_models.CHAT, "chat": True}, "layers": "all"},
            "lm-target": {"decoder": {"of": "lm"}, "layers": "all"},
        },
        "metrics": {"longer": "mine.py:longer"},
        "contrastive": {
            "suites": {
                "vowels": {"source": "few.en", "reference": "few.de", "contrastive": "few.fr", "direction": "en-de"}
            }
        },
        "translation": {"beam": 1},
        "annotation": {"de": {"parser": "none"}},
        "lexicons": {"en": lexicon, "de": "none"},
        "neighbors": {"k": 4, "min_count": 4},
        "states": {"unit": "word"},
    }
    made = Project(folder, toy.movable(config, folder))
    made.run()
    return made


def test_the_language_model_is_a_translator_like_any_other(project):
    for name in ("bleu.tsv", "contrastive.tsv", "across.tsv"):
        assert set(project.table(name)["system"]) == {"m2m", "lm"}
    assert set(project.table("across.tsv")["metric"]) == {
        "retrieval",
        "same_language",
        "same_pair",
        "aligned",
        "alignment_error",
    }
    unfinished = json.loads((project.out / "translations/lm/en-de/pretrained/few.json").read_text())["unfinished"]
    assert unfinished and f"{unfinished} translations of few hit the limit" in (project.out / "report.html").read_text()
    target, decoder = (
        project.out / f"{folder}/en-de/pretrained/layer-2/states.npy" for folder in ("targets/lm", "bundles/lm-target")
    )
    assert target.samefile(decoder)
    assert ("m2m", "lm") in set(
        project.table("across_differences.tsv")[["system", "other_system"]].itertuples(index=False)
    )


def test_the_users_metric_is_in_the_tables_and_the_report_and_an_edit_reruns_only_those(project, tmp_path):
    for name in ("metrics.tsv", "differences.tsv", "best_layers.tsv"):
        assert "longer" in set(project.table(name)["metric"])
    row = (
        project.table("metrics.tsv")
        .query("metric == 'longer' and system == 'lm' and view == 'other' and layer == 2")
        .iloc[0]
    )
    assert project.table("tables/own.tsv").query("system == 'lm' and layer == 2")[
        "longer: other"
    ].item() == pytest.approx(row["mean"])
    copy = project.copy(tmp_path / "copy")
    (copy.folder / "mine.py").write_text(METRIC.replace(" - ", " + "))
    # The index names the models by their whole paths, which the copy has changed.
    assert copy.planned() == Counter(measure=3, metrics=1, report=1, index=1, explorer=1)


def test_a_further_language_and_direction_encode_each_new_language_once(project, tmp_path):
    copy = project.copy(tmp_path / "copy")
    copy.config["directions"] += ["en-fr", "fr-de"]
    copy.config["systems"] = {"m2m": copy.config["systems"]["m2m"]}
    copy.config["across"]["alignments"] = {"en-de": "text.links"}
    jobs = copy.planned()
    assert (jobs["encode"], jobs["encode_target"], jobs["share_states"], jobs["prepare_heldout"]) == (1, 0, 3, 0)
    copy.run("--", "results/multi/targets/m2m/en-fr/pretrained", "results/multi/bundles/m2m/en-fr/pretrained")
    for one, other in (("targets/m2m/en-fr", "bundles/m2m/fr-de"), ("bundles/m2m/en-fr", "bundles/m2m/en-de")):
        assert (copy.out / one / "pretrained/layer-1/states.npy").samefile(
            copy.out / other / "pretrained/layer-1/states.npy"
        )


def test_a_model_that_is_told_its_target_encodes_again_and_one_of_a_single_pair_is_refused(tmp_path):
    tagged, text = (
        HuggingFaceFolder(families.tiny("marian-tags", tmp_path / "tagged")),
        [families.sentence(PAIRS[0][0])],
    )
    for direction, earlier in {"en-de": None, "en-nl": tmp_path / "en-de"}.items():
        model = open_for_target_side(tagged, Run.of_encoder("mine", direction, None))
        dump(model, text, [2], {"direction": direction}, tmp_path / direction, earlier=earlier)
    assert not np.allclose(*(np.load(tmp_path / direction / "layer-2/states.npy") for direction in ("en-de", "en-nl")))
    for source in (tagged, *(HuggingFaceFolder(families.tiny(name, tmp_path / name)) for name in ("marian", "fsmt"))):
        with pytest.raises(InputError, match="mine does not read 'de'.*`across: false`"):
            open_for_target_side(source, Run.of_encoder("mine", "de-en", None))


def test_turning_it_on_plans_no_training_and_names_the_systems_that_read_one_language(tmp_path):
    config = toy.config(tmp_path) | {"across": "true"}
    config["systems"]["bert"] = {"huggingface": str(tmp_path)}
    experiment = Experiment(load([config]))
    assert [str(run) for run in experiment.across] == ["bert, en-de", "bert, de-en"]
    assert all(encoding.earlier for encoding in experiment.encodings.values() if encoding.is_target_side)
    assert (
        sum(
            "not analysed across languages: a model that is trained here" in note
            for note in check.notes(experiment, False)
        )
        == 2
    )


@pytest.mark.parametrize(
    "change, message",
    [
        ({"directions": ["en"]}, "needs a direction with two languages"),
        ({"directions": ["en-zh"]}, "no file or column for 'zh'"),
        ({"across": {"alignments": "a"}}, "give corpus.heldout as your own files with `tokenized: true`"),
        ({"across": {"alignments": "a"}, "directions": ["en-de", "de-en"]}, "say which a file is for"),
        ({"across": {"alignments": {"de-en": "a"}}}, "de-en is not among the directions"),
        ({"across": "maybe"}, "should be true, false"),
        ({"metrics": {"wordnet": "a.py:f"}}, "the name of a built-in metric"),
        ({"metrics": {"mine": "a.py"}}, "a file and its function"),
    ],
)
def test_a_faulty_config_is_refused(change, message):
    config = {
        "name": "a",
        "directions": ["en-de"],
        "corpus": {"heldout": {"files": {"en": "a", "de": "b"}}},
        "across": True,
    }
    (problem,) = resolve([config | {"systems": {"bert": {"huggingface": "b"}}} | change]).problems
    assert message in problem


def test_gold_links_follow_their_words_where_cleaning_drops_or_parts_one(tmp_path):
    for name, text in {"en": "a \xad b 1\xa0000 c\n", "de": "A B 1000 C\n", "links": "0-0 1-0 2-1 3-2 4?3\n"}.items():
        (tmp_path / name).write_text(text)
    source = Source({language: tmp_path / language for language in ("en", "de")}, tokenized=True)
    links = gold.of_corpus(tmp_path / "links", 0, [source], ["en", "de"], None)
    assert links[["source", "target", "sure"]].values.tolist() == [
        [0, 0, 1],
        [1, 1, 1],
        [2, 2, 1],
        [3, 2, 1],
        [4, 3, 0],
    ]


@pytest.mark.parametrize("system, view", [("lm", "across"), ("m2m", "centered"), ("lm", "other")])
def test_a_typed_sentence_finds_what_the_same_sentence_of_the_text_finds(project, capsys, system, view):
    first, second, *rest = PAIRS[0][0].split()
    found = []
    for asked in ([second, "--line", "1"], ["--text", " ".join([first, f"[{second}]", *rest])]):
        assert main(["show", str(project.out), *asked, "--system", system, "--view", view, "--format", "tsv"]) == 0
        found.append(pd.read_csv(io.StringIO(capsys.readouterr().out), sep="\t")["cosine"].tolist())
    assert found[0] == pytest.approx(found[1], abs=1e-4)


def test_the_pages(project, tmp_path):
    pages.check_report(project.out, like_the_paper=False)
    pages.check_exports(project.out, tmp_path)
    links = (project.out / "alignments/m2m/en-de/pretrained/centered/layer-1.txt").read_text().split("\n")[0].split()
    with pages.served(project.out) as address:
        for explorer in (project.out / "explorer.html", address):
            with pages.opened(explorer) as tab:
                opened, marked = pages.click_every_neighbor(tab, "word=the&at=1.1&view=centered&leftLayer=1")
                assert len(marked) == 4 and set(marked) <= set(" ".join(german for _, german in PAIRS).lower().split())
                expect(tab.locator("#left .pair .link")).to_have_count(len(links))
                assert tab.locator("#left .pair text").all_text_contents() == " ".join(PAIRS[0]).split()
                assert pages.click_every_neighbor(tab, "word=the&view=other&left=lm/en-de/pretrained")[0]
