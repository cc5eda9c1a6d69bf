"""Bundles as systems of the workflow, beside `analyze` on the same bundles. They are large enough for the kernel."""

import bundles
import numpy as np
import pandas as pd
import pytest
import toy
from project import Project

import nmt_neighbors
from nmt_neighbors.bundle.folder import read_bundle
from nmt_neighbors.cli import main
from nmt_neighbors.search.faiss_flat import index as flat

TEXT = bundles.text(1200)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    bundles.write(folder / "words", TEXT, width=64)
    bundles.write(folder / "pieces/layer-3", [None, *TEXT[1:]], 1, split=True, width=64, system="pieces", layer=3)
    config = {
        "name": "own",
        "directions": ["en"],
        "device": "cpu",
        "systems": {"words": {"bundle": "words"}, "pieces": {"bundle": "pieces"}},
        "lexicons": {"en": toy.wordnet(folder / "toy.xml")},
        "neighbors": {"shards": 2},
    }
    made = Project(folder, config)
    made.run()
    return made


def test_the_production_kernel_ran_and_its_lists_equal_faisss(project):
    assert "the kernel searched" in (project.out / "logs/search/words.en.pretrained.raw.1.log").read_text()
    bundle, ours = (
        read_bundle(project.folder / "words"),
        nmt_neighbors.load(project.out).neighbors("words", view="other"),
    )
    theirs = flat.search(bundle.states, bundle.types, ours["query"].unique(), 10)["other"]
    assert len(ours) > 50_000
    np.testing.assert_array_equal(ours[["query", "neighbor"]], theirs[["query", "neighbor"]])


@pytest.mark.usefixtures("no_figures")
def test_analyze_gives_the_same_numbers(project, tmp_path, capsys):
    folders = [str(project.folder / name) for name in ("words", "pieces/layer-3")]
    options = ["--lang", "en", "--lexicon", project.config["lexicons"]["en"], "--out", str(tmp_path)]
    assert main(["analyze", *folders, *options]) == 0
    for name in ("metrics.tsv", "summary.tsv", "differences.tsv", "overlap.tsv", "geometry.tsv"):
        pd.testing.assert_frame_equal(pd.read_csv(tmp_path / name, sep="\t"), project.table(name))
    assert "parseval_precision" in set(project.table("differences.tsv")["metric"])
    capsys.readouterr()
    assert (
        main(["show", str(tmp_path), "dog"]) == 0 and "pieces, en has no state for this word" in capsys.readouterr().out
    )
    word = ["dog", "--occurrence", "5"]
    shown = [(main(["show", str(folder), *word]), capsys.readouterr().out) for folder in (tmp_path, project.out)]
    assert shown[0] == shown[1] and "== pieces, en, layer 3" in shown[0][1]


def test_new_states_rerun_their_own_system_only(project, tmp_path):
    copied = project.copy(tmp_path / "copy")
    (copied.folder / "words/notes.txt").write_text("no part of the bundle")
    assert not copied.planned()
    np.save(copied.folder / "words/states.npy", np.load(copied.folder / "words/states.npy")[:, :8])
    planned = copied.planned()
    assert (planned["register"], planned["search"], planned["annotate"]) == (1, 2, 0)


def test_a_bundle_must_be_of_the_held_out_text(project, tmp_path):
    copied = project.copy(tmp_path / "copy")
    lines = [" ".join(words) for words in TEXT]
    (copied.folder / "text").write_text("\n".join([*lines[:7], "Another sentence .", *lines[8:]]))
    copied.config["corpus"] = {"heldout": {"files": {"en": "text"}}}
    output = copied.run("--", "results/own/bundles/words/en/pretrained", succeeds=False)
    assert "sentence 7 (from 0; line 8)" in output and "Another sentence ." in output and "Traceback" not in output
