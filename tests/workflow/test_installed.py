"""The whole DAG from an installed wheel, and as a module."""

import os
import re
import subprocess
import sys
import sysconfig
import venv
import zipfile

import pandas as pd
import pytest
import toy
import yaml
from project import ROOT, Project, jobs_in

from nmt_neighbors.cli import main

COLUMNS = (
    "system direction seed layer part space view metric pos group value n mean variance chance ci_low ci_high signature"
)


def call(folder, *command):
    done = subprocess.run(
        list(map(str, command)), cwd=folder, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    assert done.returncode == 0, done.stdout[-6000:]
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    call(folder, sys.executable, "-m", "build", "--wheel", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    """Runs the wheel's command in a new environment, which borrows this one's dependencies but not its checkout."""
    environment, folder = tmp_path_factory.mktemp("environment"), tmp_path_factory.mktemp("my work's")
    venv.create(environment)
    call(folder, sys.executable, "-m", "pip", "--python", environment / "bin/python", "install", "--no-deps", wheel)
    (next(environment.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    assert str(environment) in call(
        folder, environment / "bin/python", "-c", "import nmt_neighbors as n; print(n.__file__)"
    )
    (folder / "config.yaml").write_text(yaml.safe_dump(toy.config(folder)))

    def command(*options):
        return call(folder, environment / "bin/nmt-neighbors", *options)

    command("run", "--cores", "2")
    return command, folder / "results/tiny"


def test_the_metrics_are_complete(installed):
    metrics = pd.read_csv(installed[1] / "metrics.tsv", sep="\t")
    assert list(metrics) == [*COLUMNS.split(), "chance_matched"]
    overall = metrics.query("group == 'all' and pos == 'ALL'")
    counts = overall.groupby(["system", "part", "direction", "view"])["metric"].nunique()
    parts = [("lstm", "backward"), ("lstm", "forward"), ("lstm", "full"), ("transformer", "full")]
    assert counts.to_dict() == {(*p, d, v): 18 for p in parts for d in ("de-en", "en-de") for v in ("all", "other")}
    assert overall["value"].isna().all() and overall["mean"].notna().all() and set(overall["layer"]) == {2}
    assert (overall.query("metric == 'same_token' and view == 'other'")["mean"] == 0).all()
    bleu = pd.read_csv(installed[1] / "bleu.tsv", sep="\t")
    assert list(bleu) == ["system", "direction", "seed", "test_set", "bleu", "chrf", "signature"] and len(bleu) == 4


def test_the_report_is_whole_and_shows_the_metrics(installed):
    out = installed[1]
    page = (out / "report.html").read_text()
    assert "Left out." not in page and not re.search(r'src="(?!data:)', page)
    assert all((out / name).is_file() for name in re.findall(r'href="(?!data:)([^#"]+)', page))
    for words in (
        "are tiny",
        "approximation",
        "Resolved config",
        "toy corpus.en",
        "fairseq",
        "peak_mb",
        ">26.93<",  # the paper's BLEU
        "With fewer than three seeds",
    ):
        assert words in page
    for number in range(1, 7):
        assert (out / f"figures/figure{number}.pdf").read_bytes().startswith(b"%PDF")
        assert (out / f"figures/figure{number}.png").stat().st_size > 10_000
    metrics = pd.read_csv(out / "metrics.tsv", sep="\t").query("group == 'all'")
    means = metrics.set_index(["system", "direction", "part", "view", "metric", "pos"])["mean"]
    tables = {
        n: pd.read_csv(out / f"tables/table{n}.tsv", sep="\t").query("system == 'lstm' and direction == 'de-en'")
        for n in range(1, 6)
    }
    shown = {
        ("full", "other", "embedding", "NOUN"): tables[2].query("POS == 'NOUN'")["other: %"].item() / 100,
        ("full", "all", "wordnet", "ALL"): tables[3].query("POS == 'ALL'")["all: %"].item() / 100,
        ("full", "other", "parseval_recall", "ALL"): tables[4].query("view == 'other'")["recall %"].item() / 100,
        ("backward", "all", "wordnet", "NOUN"): tables[5]
        .query("view == 'all' and POS == 'NOUN'")["wordnet: backward %"]
        .item()
        / 100,
    }
    assert shown == pytest.approx({key: means["lstm", "de-en", *key] for key in shown})
    assert tables[3]["paper: %"].tolist()[0] == 51
    assert tables[1]["signature"].str.startswith("nrefs").equals(tables[1]["BLEU"].notna())


def test_a_second_run_has_nothing_to_do(installed):
    assert "Nothing to be done" in installed[0]("run", "--profile", "workstation")


def test_snakemakes_own_report_has_captions(installed, tmp_path):
    installed[0]("run", "--cores", "1", "--report", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "The whole study on one page" in page and "figure6.png" in page


def test_the_wheel_carries_presets_and_profiles(wheel, installed):
    names = {name.removeprefix("nmt_neighbors/_packaged/") for name in zipfile.ZipFile(wheel).namelist()}
    assert {"config.yaml", "profiles/slurm/config.yaml", "envs/gpu.post-deploy.sh", "nmt_neighbors/py.typed"} <= names
    assert "workflow/scripts/search.py" in names
    assert jobs_in(installed[0]("run", "-n", "--configfile", "paper"))["train"] == 4
    assert installed[0]("--version").startswith("nmt-neighbors 0.")


def test_bad_input_stops_the_workflow_without_a_traceback(tmp_path):
    project = Project(tmp_path, toy.config(tmp_path))
    with (tmp_path / "toy corpus.de").open("a") as stream:
        stream.write("eine Zeile mehr\n")
    output = project.run("--", "corpus", succeeds=False)
    assert "has 601 lines but" in output[-1500:] and "Traceback" not in output
    output = project.run("--config", "neighbors={kk: 3}", succeeds=False)
    assert "did you mean 'k'" in output and "Traceback" not in output


def test_a_missing_prerequisite_is_named():
    done = subprocess.run(
        ["sh", ROOT / "envs/prerequisites.sh", "no-python", "no-compiler"], capture_output=True, text=True
    )
    assert done.returncode == 1 and "Python 3.11" in done.stderr and "C++ compiler" in done.stderr


def test_make_finds_a_python_that_will_do(tmp_path):
    """As pyenv's shim does for a version that is not active, the first choice exists but does not run."""
    (tmp_path / "python3.11").write_text("#!/bin/sh\nexit 127\n")
    (tmp_path / "python3.12").write_text(f'#!/bin/sh\nexec {sys.executable} "$@"\n')
    for path in tmp_path.iterdir():
        path.chmod(0o755)
    script = f"PATH={tmp_path}:$PATH sh {ROOT}/envs/find-python.sh"
    assert call(tmp_path, "sh", "-c", script) == "python3.12\n"


def test_python_3_13_is_told_what_fairseq_needs(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "fairseq", None)
    monkeypatch.setattr(sysconfig, "get_python_version", lambda: "3.13")
    assert main(["setup"]) == 1 and "runs on Python 3.11 and 3.12, not on 3.13" in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_new_environment_installs_and_runs(wheel, tmp_path, source):
    """Nothing is borrowed here, and `run` has to build fairseq itself."""
    venv.create(tmp_path / "environment", with_pip=True)
    address = wheel if source == "wheel" else f"git+{ROOT.as_uri()}"
    call(tmp_path, tmp_path / "environment/bin/pip", "install", address)
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(toy.config(tmp_path, systems=["lstm"], directions=["en-de"])))
    assert "Building fairseq" in call(tmp_path, tmp_path / "environment/bin/nmt-neighbors", "run", "--cores", "2")
    assert "tables/table5.tsv" in (tmp_path / "results/tiny/report.html").read_text()


@pytest.mark.slow
def test_as_a_module_from_another_folder(tmp_path):
    config = toy.config(tmp_path, systems=["lstm"], directions=["en-de"])
    (tmp_path / "Snakefile").write_text(
        f"module study:\n    snakefile: {str(ROOT / 'Snakefile')!r}\n    config: {config!r}\n\nuse rule * from study "
        "as study_*\n"
    )
    call(tmp_path, sys.executable, "-m", "snakemake", "--cores", "2")
    assert set(pd.read_csv(tmp_path / "results/tiny/metrics.tsv", sep="\t")["system"]) == {"lstm"}


@pytest.mark.slow
def test_with_conda_environments(tmp_path):
    if not any(os.access(f"{folder}/conda", os.X_OK) for folder in os.get_exec_path()):
        pytest.skip("conda is not on the PATH")
    project = Project(tmp_path, toy.config(tmp_path, systems=["lstm"], directions=["en-de"]))
    assert "Activating conda environment" in project.run("--sdm", "conda")
    assert list(tmp_path.glob(".snakemake/conda/*/lib/python3.11/site-packages/fairseq"))
    assert project.table("metrics.tsv")["metric"].nunique() == 18
