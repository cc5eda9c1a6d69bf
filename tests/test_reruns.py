"""What each change reruns. docs/reruns.md shows the same table."""

import copy
import os
import shutil
from collections import Counter

import pytest
import toy
from project import ROOT, Project, jobs_in

ANALYSIS = "measure measure metrics explorer report"
ONE_MODEL = "train encode translate search measure metrics overlap explorer bleu report"


def touch_everything(project):
    for path in [*project.root.rglob("*"), *project.folder.glob("toy *")]:
        os.utime(path)


def edit(name, old, new):
    def change(project):
        path = project.root / name
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    return change


def setting(*keys, to):
    def change(project):
        section = project.config
        for key in keys[:-1]:
            section = section.setdefault(key, {})
        section[keys[-1]] = to(project) if callable(to) else to

    return change


def flat_trees(project):
    lines = (project.out / "corpus/heldout.en").read_text().splitlines()
    (project.folder / "trees").write_text(
        "".join(f"(S {' '.join(f'(NN {w})' for w in line.split())})\n" for line in lines)
    )
    return {"parser": "file", "path": "trees"}


# The change, the jobs that rerun, and how many models get updates. Each change stays for the rows after it.
TABLE = {
    "no change": (lambda project: None, "", 0),
    "`touch` on every source file": (touch_everything, "", 0),
    "other limits on threads, memory or time": (setting("limits", to={"threads": 1, "mem_mb": 3000}), "", 0),
    "a new `k`": (setting("neighbors", "k", to=4), f"search search overlap {ANALYSIS}", 0),
    "another lexicon": (
        setting("lexicons", "en", to=lambda p: toy.wordnet(p.folder / "2.xml", False)),
        f"relations {ANALYSIS}",
        0,
    ),
    "another parser": (setting("annotation", "en", to=flat_trees), f"annotate relations {ANALYSIS}", 0),
    "an edit to a metric": (
        edit("src/nmt_neighbors/metrics/pairs.py", ") ** 2", ") ** 3"),
        "measure measure metrics report",
        0,
    ),
    "an edit to the report": (edit("src/nmt_neighbors/report/page.html.j2", "Provenance", "Origins"), "report", 0),
    "an edit to the training code": (edit("src/nmt_neighbors/train/loop.py", "resuming at", "going on from"), "", 0),
    "one system's learning rate": (setting("systems", "lstm", "training", "lr", to=0.02), ONE_MODEL, 1),
    "a new `name`": (
        setting("name", to="renamed"),
        f"split_corpus learn_bpe binarize annotate relations {'train encode translate search ' * 2}"
        f"bleu overlap {ANALYSIS}",
        0,
    ),
    "an added system": (setting("systems", "convs2s", to=toy.system("convs2s") | {"seeds": [1]}), ONE_MODEL, 1),
    "an added seed": (setting("seeds", to=[1, 2]), ONE_MODEL, 1),
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    root, folder = tmp_path_factory.mktemp("checkout"), tmp_path_factory.mktemp("work")
    for name in ("src", "rules", "config", "envs"):
        shutil.copytree(ROOT / name, root / name)
    shutil.copy(ROOT / "Snakefile", root)
    config = toy.config(folder, 23_000, directions=["en-de"])
    config["systems"]["transformer"]["seeds"] = [1]
    made = Project(folder, copy.deepcopy(config), root)
    made.run()
    assert min(path.stat().st_size for path in [*folder.glob("toy corpus.*"), *made.out.glob("corpus/train.*")]) > 1e6
    return made


@pytest.mark.parametrize("name", TABLE)
def test_a_change_reruns_what_depends_on_it(project, name):
    change, expected, trainings = TABLE[name]
    before = project.checkpoints()
    change(project)
    assert jobs_in(project.run()) == Counter(expected.split())
    after = project.checkpoints()
    assert after.items() >= before.items() and len(after) == len(before) + trainings


def test_the_docs_show_this_table():
    rows = {
        cells[1].strip(): cells[2]
        for line in (ROOT / "docs/reruns.md").read_text().split("\n")
        if len(cells := line.split("|")) == 5
    }
    for name, (_, expected, _) in TABLE.items():
        assert set(rows[name].split("`")[1::2]) == set(expected.split()), name
