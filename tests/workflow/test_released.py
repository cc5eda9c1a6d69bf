"""What the released code stored, opened with today's. The release comes from the git history."""

import io
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pandas as pd
import pytest
import toy
from project import ROOT, Project, jobs_in

import nmt_neighbors
from nmt_neighbors.cli import main

VERSION_1 = "79cafac"
CELL = ["system", "direction", "seed", "layer", "part", "space", "view", "metric", "pos", "group", "value"]
# Prints the store's name for each of the demo's models, with the release's code or with today's.
KEYS = """
from pathlib import Path
from nmt_neighbors.config.load import load
from nmt_neighbors.train import store
config = load([Path("experiment.yaml")])
for system in (system for system in config["systems"].values() if "arch" in system):
    for direction in system.get("directions") or config["directions"]:
        training = store.Training(Path("results/demo/subwords/binary"), direction, 1, system)
        print(store.digest.of_value(store.model_key(training)))
"""


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    archive = subprocess.run(["git", "archive", VERSION_1], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"the git history does not reach back to {VERSION_1}")
    root = tmp_path_factory.mktemp("release")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(root, filter="data")
    return root


@pytest.fixture(scope="module")
def old(release, tmp_path_factory):
    folder = tmp_path_factory.mktemp("old")
    config = toy.movable(toy.config(folder, systems=["lstm"], directions=["en-de"]), folder)
    config["systems"]["untrained"] = {"control": {"of": "lstm"}}
    sides = {"source": "toy corpus.en", "reference": "toy corpus.de", "contrastive": "toy corpus.en"}
    config["contrastive"] = {"suites": {"copying": sides}}
    project = Project(folder, config, release)
    project.run()
    return project


def upgraded(old, folder, **how):
    copied = old.copy(folder, **how)
    return Project(copied.folder, copied.config)


def assert_same_means(before, after):
    joined = before.merge(after, "left", on=CELL)
    pd.testing.assert_frame_equal(
        joined[["n_x", "mean_x"]].set_axis(["n_y", "mean_y"], axis=1), joined[["n_y", "mean_y"]]
    )


def test_show_and_load_read_the_results_as_they_are(old, capsys):
    results = nmt_neighbors.load(old.out)
    pairs = results.neighbors("lstm", view="other")
    cell = "system == 'lstm' and part == 'full' and view == 'other' and group == 'all' and pos == 'ALL'"
    for row in results.metrics.query(cell).itertuples():
        assert pairs.groupby("query")[row.metric].mean().mean() == pytest.approx(row.mean)
    assert main(["show", str(old.out), "dog"]) == 0 and "== untrained, en-de, seed 1" in capsys.readouterr().out


def test_a_run_trains_nothing_and_keeps_the_means(old, tmp_path):
    project = upgraded(old, tmp_path / "project")
    jobs = jobs_in(project.run())
    assert not set(jobs) & {"split_corpus", "binarize", "train", "control", "encode", "translate", "score"}
    assert {"annotate", "search"} <= set(jobs)  # their versions have been raised
    assert project.checkpoints() == old.checkpoints()
    before = old.table("metrics.tsv")
    # The English trees are projected in another way than they were.
    has_other_trees = before["metric"].str.contains("precision|recall|brackets|tag_accuracy|same_length|same_subtree")
    assert_same_means(before[~has_other_trees], project.table("metrics.tsv"))
    for name in ("bleu.tsv", "contrastive.tsv"):
        pd.testing.assert_frame_equal(project.table(name), old.table(name))
    assert not project.planned()


def test_a_setting_that_changed_with_the_upgrade_is_not_missed(old, tmp_path):
    project = upgraded(old, tmp_path / "project")
    project.config["translation"]["beam"] = 2
    assert (project.planned()["translate"], project.planned()["encode"]) == (2, 0)
    (project.folder / "toy corpus.en").write_text((project.folder / "toy corpus.en").read_text().replace("dog", "cat"))
    assert project.planned()["train"] == 1


def test_a_copy_without_metadata_or_store_is_made_again_without_training(old, tmp_path):
    project = upgraded(old, tmp_path / "project", metadata=False)
    shutil.rmtree(project.folder / "results/_models")
    assert jobs_in(project.run("--", "results/tiny/models/lstm/en-de/1"))["split_corpus"] == 1
    assert not project.checkpoints()
    model = "models/lstm/en-de/1/model.pt"
    assert (project.out / model).read_bytes() == (old.out / model).read_bytes()


def test_an_old_out_folder_gives_its_metrics_alone(release, example, tmp_path):
    options = [
        str(example / "bundle"),
        "--lang",
        "en",
        "--lexicon",
        str(example / "lexicon.xml"),
        "--out",
        str(tmp_path),
    ]
    program = "import sys; from nmt_neighbors.cli import main; sys.exit(main())"
    environment = Project(tmp_path, {}, release).environment
    subprocess.run([sys.executable, "-c", program, "analyze", *options], env=environment, check=True)
    before = nmt_neighbors.load(tmp_path).metrics
    with pytest.raises(nmt_neighbors.InputError, match="run `analyze` again"):
        nmt_neighbors.load(tmp_path).neighbors()
    files = {path.relative_to(tmp_path) for path in tmp_path.rglob("*")}
    assert main(["analyze", *options]) == 0
    assert files < {path.relative_to(tmp_path) for path in tmp_path.rglob("*")}
    assert_same_means(before, nmt_neighbors.load(tmp_path).metrics)


@pytest.mark.slow
def test_the_demos_corpus_and_model_keys_are_those_of_the_release(release, tmp_path):
    config = {"extends": "demo", "name": "demo"}
    projects = [Project(tmp_path / name, config, root) for name, root in (("then", release), ("now", ROOT))]
    for project in projects:
        project.folder.mkdir()
    for running in [project.start("--cores", "1", "--", "results/demo/subwords/binary") for project in projects]:
        assert running.wait() == 0
    keys = [subprocess.check_output([sys.executable, "-c", KEYS], cwd=p.folder, env=p.environment) for p in projects]
    assert keys[0] == keys[1] and len(set(keys[0].split())) == 5
    then, now = (project.out for project in projects)
    for path in then.glob("corpus/**/*.??"):
        assert path.read_bytes() == (now / path.relative_to(then)).read_bytes()


@pytest.mark.slow
def test_text_that_was_tokenised_wrongly_gives_a_new_model_and_the_run_says_why(release, tmp_path):
    config = toy.config(tmp_path, size=100, systems=["lstm"], directions=["en-yo"])
    files = config["corpus"]["train"][0]["files"]
    files["yo"] = files.pop("de")
    Path(files["yo"]).write_text(Path(files["yo"]).read_text().replace("Hund", "ọ̀rẹ́"))
    config["corpus"] |= {"valid": 5, "heldout": 5, "test": {}}
    old, new = Project(tmp_path, config, release), Project(tmp_path, config)
    old.run("--", "models")
    before = old.checkpoints()
    assert "earlier releases split words at combining marks" in new.run("--", "models")
    assert new.checkpoints().items() > before.items() and "ọ̀rẹ́" in (new.out / "corpus/train.yo").read_text()
    assert "earlier releases" not in new.run("--dry-run")
