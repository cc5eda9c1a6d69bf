"""Which config `run`, `check` and Snakemake itself read."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import toy
import yaml
from project import Project, jobs_in


def command(folder, *words, **environment):
    program = Path(sys.executable).with_name("nmt-neighbors")
    done = subprocess.run([program, *words], cwd=folder, env=os.environ | environment, capture_output=True, text=True)
    assert "Traceback" not in done.stderr, done.stderr
    return done.returncode, done.stdout + done.stderr


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "project").mkdir()
    config = toy.movable(toy.config(tmp_path / "project", systems=["lstm"]), tmp_path / "project")
    (tmp_path / "project/config.yaml").write_text(yaml.safe_dump(config))
    return tmp_path / "project"


def test_directory_names_the_project(folder):
    status, plan = command(folder.parent, "run", "-n", "--directory", "project")
    assert status == 0 and "results/tiny/report.html" in plan and "results/demo" not in plan
    assert command(folder.parent, "check", "--directory", "project")[0] == 0


def test_repeated_options_all_count(folder):
    (folder / "seeds.yaml").write_text("seeds: [1, 2, 3]")
    options = [
        "--configfile",
        "config.yaml",
        "--config",
        "name=007",
        "--configfile",
        "seeds.yaml",
        "--config",
        "directions=[en-de]",
    ]
    plan = command(folder, "run", "-n", *options)[1]
    assert jobs_in(plan)["train"] == 3 and "results/007/report.html" in plan
    assert "neighbors.k" in command(folder, "check", "--config", "neighbors={k: 0}", "--config", "device=cpu")[1]


@pytest.mark.parametrize(
    "again", [["--config", "name=other", "--config", "device=cpu"], ["--configfile", "config.yaml"]]
)
def test_snakemake_itself_is_kept_from_dropping_one(folder, again):
    assert "would drop all but the last --config" in Project(folder, {"name": "a"}).run("-n", *again, succeeds=False)


def test_a_preset_may_follow_a_file(folder):
    (folder / "name.yaml").write_text("seeds: [4]")
    assert command(folder, "check", "--configfile", "name.yaml", "study")[0] == 0
    assert "results/study/report.html" in command(folder, "run", "-n", "--configfile", "name.yaml", "study")[1]


@pytest.mark.parametrize("driver", [pytest.param("exit 18", marks=pytest.mark.slow), "true"], ids=["failing", "no GPU"])
def test_the_paper_preset_needs_a_gpu_to_train_but_not_for_its_corpus(folder, driver):
    (folder / "nvidia-smi").write_text(f"#!/bin/sh\n{driver}\n")
    (folder / "nvidia-smi").chmod(0o755)
    small = yaml.safe_load((folder / "config.yaml").read_text())["corpus"]
    small["test"] = {f"newstest{year}": None for year in range(2014, 2018)}
    own = {"extends": "paper", "corpus": small, "annotation": None, "lexicons": {"en": "none", "de": "none"}}
    (folder / "config.yaml").write_text(yaml.safe_dump(own))
    path = f"{folder}{os.pathsep}{os.environ['PATH']}"
    status, output = command(folder, "run", "--cores", "1", PATH=path)
    assert status == 1 and "set `device: cpu`" in output and not (folder / "results/paper").exists()
    assert command(folder, "run", "-n", PATH=path)[0] == 0
    assert command(folder, "run", "--cores", "1", "corpus", PATH=path)[0] == 0
