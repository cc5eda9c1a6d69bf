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

VERSION_1, LATER = "79cafac", "a66ce44"
CELL = ["system", "direction", "seed", "layer", "part", "space", "view", "metric", "pos", "group", "value"]
# Prints the store's name for each of the demo's models, with the release's code or with today's.
KEYS = """
from pathlib import Path
from nmt_neighbors.config.load import load
from nmt_neighbors.train import store
config = load([Path("experiment.yaml")])
systems = config["systems"] if isinstance(config, dict) else config.as_dict()["systems"]
for system in (system for system in systems.values() if "arch" in system):
    for direction in ("en-de", "de-en"):
        training = store.Training(Path("results/demo/subwords/binary"), direction, 1, system)
        print(store.digest.of_value(store.model_key(training)))
"""


@pytest.fixture(scope="module", params=[VERSION_1, LATER])
def release(tmp_path_factory, request):
    archive = subprocess.run(["git", "archive", request.param], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"the git history does not reach back to {request.param}")
    root = tmp_path_factory.mktemp(request.param, numbered=False)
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
    (project.out / "tables/mine.tex").write_text("the user's own")
    project.run()
    assert (project.out / "tables/mine.tex").exists()
    assert project.checkpoints() == old.checkpoints()
    before = old.table("metrics.tsv")
    # The English trees are projected in another way than they were.
    has_other_trees = before["metric"].str.contains("precision|recall|brackets|tag_accuracy|same_length|same_subtree")
    assert_same_means(before[~has_other_trees], project.table("metrics.tsv"))
    for name in ("bleu.tsv", "contrastive.tsv"):
        pd.testing.assert_frame_equal(project.table(name), old.table(name))
    assert not project.planned()


def test_the_changelogs_way_keeps_the_costly_outputs(old, tmp_path):
    if old.root.name == VERSION_1:
        pytest.skip("its lists are too short for today's intervals")
    project = upgraded(old, tmp_path / "project")
    project.run("--touch")
    cheap = {"relations", "measure", "overlap", "index", "metrics", "report", "explorer"}
    assert set(project.planned("--forcerun", "measure")) == cheap


def test_a_copy_without_metadata_or_store_is_made_again_without_training(old, tmp_path):
    project = upgraded(old, tmp_path / "project", metadata=False)
    shutil.rmtree(project.folder / "results/_models")
    assert jobs_in(project.run("--", "results/tiny/models/lstm/en-de/1"))["split_corpus"] == 1
    assert not project.checkpoints()
    model = "models/lstm/en-de/1/model.pt"
    assert (project.out / model).read_bytes() == (old.out / model).read_bytes()


def test_an_old_out_folder_opens_and_can_be_used_again(release, example, tmp_path):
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
    if release.name == VERSION_1:
        with pytest.raises(nmt_neighbors.InputError, match="run `analyze` again"):
            nmt_neighbors.load(tmp_path).neighbors()
    else:
        assert len(nmt_neighbors.load(tmp_path).neighbors())
    (tmp_path / "tables/mine.tex").write_text("the user's own")
    files = {path.relative_to(tmp_path) for path in tmp_path.rglob("*")}
    assert main(["analyze", *options]) == 0
    assert {path for path in files if "panels" not in path.parts and path.stem != "claims"} <= {
        path.relative_to(tmp_path) for path in tmp_path.rglob("*")
    }
    assert_same_means(before, nmt_neighbors.load(tmp_path).metrics)


@pytest.mark.slow
def test_the_demos_corpus_and_model_keys_are_those_of_the_release(release, tmp_path):
    config = {"extends": str(release / "config.yaml"), "name": "demo"}
    projects = [Project(tmp_path / name, config, root) for name, root in (("then", release), ("now", ROOT))]
    for project in projects:
        project.folder.mkdir()
    for running in [project.start("--cores", "1", "--", "results/demo/subwords/binary") for project in projects]:
        assert running.wait() == 0
    keys = [subprocess.check_output([sys.executable, "-c", KEYS], cwd=p.folder, env=p.environment) for p in projects]
    assert keys[0] == keys[1] and len(set(keys[0].split())) == 6
    then, now = (project.out for project in projects)
    for path in then.glob("corpus/**/*.??"):
        assert path.read_bytes() == (now / path.relative_to(then)).read_bytes()


@pytest.mark.slow
def test_text_that_was_tokenised_wrongly_gives_a_new_model_and_the_old_one_stays(release, tmp_path):
    if release.name != VERSION_1:
        pytest.skip("it tokenised rightly")
    config = toy.config(tmp_path, size=100, systems=["lstm"], directions=["en-yo"])
    files = config["corpus"]["train"][0]["files"]
    files["yo"] = files.pop("de")
    Path(files["yo"]).write_text(Path(files["yo"]).read_text().replace("Hund", "ọ̀rẹ́"))
    config["corpus"] |= {"valid": 5, "heldout": 5, "test": {}}
    old, new = Project(tmp_path, config, release), Project(tmp_path, config)
    old.run("--", "models")
    before = old.checkpoints()
    new.run("--", "models")
    assert new.checkpoints().items() > before.items() and "ọ̀rẹ́" in (new.out / "corpus/train.yo").read_text()
