"""What each change reruns. docs/reruns.md shows the same table. Every test has its own copy of one finished run."""

import os
import shutil
from collections import Counter

import pytest
import toy
from project import ROOT, Project, jobs_in

import nmt_neighbors

PAGES = "metrics index explorer report"
ANALYSIS = f"measure measure {PAGES}"
ONE_MODEL = f"train encode translate search measure overlap bleu {PAGES}"
EVERYTHING = f"split_corpus learn_bpe binarize annotate relations {'train encode translate search ' * 2}"
EVERYTHING += f"bleu overlap {ANALYSIS}"


def with_own_code(project):
    root = project.folder / "checkout"
    for name in ("src", "rules", "workflow", "config", "envs"):
        shutil.copytree(ROOT / name, root / name)
    shutil.copy(ROOT / "Snakefile", root)
    project.root, project.environment = root, Project(project.folder, {}, root).environment
    return root


def touch_the_code_and_own_files(project):
    with_own_code(project)
    for path in [*project.folder.glob("toy*"), *project.folder.glob("checkout/**/*")]:
        os.utime(path)


def edit(name, old, new):
    def change(project):
        path = with_own_code(project) / "src/nmt_neighbors" / name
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
    trees = [f"(S {' '.join(f'(NN {word})' for word in line.split())})\n" for line in lines]
    (project.folder / "trees").write_text("".join(trees))
    return {"parser": "file", "path": "trees"}


def one_word_of_the_corpus(project):
    """The file keeps its size and its time."""
    path = project.folder / "toy corpus.en"
    before = path.stat()
    path.write_text(path.read_text().replace("dog", "cat", 1))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


TABLE = {  # the change, and the jobs that rerun
    "no change": (lambda project: None, ""),
    "`touch` on the code, or on your own files": (touch_the_code_and_own_files, ""),
    "other limits on threads, memory or time": (setting("limits", to={"threads": 1, "mem_mb": 3000}), ""),
    "a new `k`": (setting("neighbors", "k", to=4), f"search search overlap {ANALYSIS}"),
    "another lexicon": (
        setting("lexicons", "en", to=lambda project: toy.wordnet(project.folder / "2.xml", False)),
        f"relations {ANALYSIS}",
    ),
    "another parser": (setting("annotation", "en", to=flat_trees), f"annotate relations {ANALYSIS}"),
    "an edit to a metric": (edit("metrics/families.py", ") ** 2", ") ** 3"), "measure measure metrics report"),
    "an edit to the report": (edit("report/page.html.j2", "Provenance", "Origins"), "report"),
    "an edit to the code that trains": (edit("train/loop.py", "resuming at", "going on from"), ""),
    "an edit to the code that encodes": (edit("bundle/dump.py", "_BATCH_PIECES", "_BATCH"), ""),
    "one system's learning rate": (setting("systems", "lstm", "training", "lr", to=0.02), ONE_MODEL),
    "an added system": (setting("systems", "convs2s", to=toy.system("convs2s")), ONE_MODEL),
    "an added seed": (setting("seeds", to=[1, 2]), ONE_MODEL),
    "one word of the corpus": (one_word_of_the_corpus, EVERYTHING),
    "a new `name`": (setting("name", to="renamed"), EVERYTHING),
}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    config = toy.movable(toy.config(folder, directions=["en-de"]), folder)
    config["systems"]["transformer"]["seeds"] = [1]
    project = Project(folder, config)
    project.run()
    return project


@pytest.fixture
def project(finished, tmp_path):
    """Without Snakemake's metadata, so that only the results can say what they were made from."""
    return finished.copy(tmp_path / "copy", metadata=False)


@pytest.mark.parametrize("name", TABLE)
def test_a_change_reruns_what_depends_on_it(project, name):
    change, expected = TABLE[name]
    change(project)
    assert project.planned() == Counter(expected.split())


def test_the_docs_show_this_table():
    lines = (ROOT / "docs/reruns.md").read_text().splitlines()
    rows = {cells[1].strip(): cells[2] for line in lines if len(cells := line.split("|")) == 5}
    for name, (_, expected) in TABLE.items():
        assert set(rows[name].split("`")[1::2]) == set(expected.split()), name


@pytest.mark.parametrize("metadata", [True, False])
def test_touch_makes_a_copy_with_new_times_up_to_date(finished, tmp_path, metadata):
    project = finished.copy(tmp_path / "copy", times=False, metadata=metadata)
    os.utime(project.out / "subwords/binary/.snakemake_timestamp")
    assert project.planned()["train"] == 2
    project.run("--touch")
    assert not project.planned() and project.table("metrics.tsv").equals(finished.table("metrics.tsv"))


def test_touch_also_vouches_for_a_changed_setting(project):
    project.config["translation"]["beam"] = 2
    project.run("--touch")
    shutil.rmtree(project.folder / ".snakemake")
    assert not project.planned()
    project.config["translation"]["beam"] = 1
    assert project.planned()["translate"] == 2


def test_snakemakes_own_views_show_a_changed_setting(finished, tmp_path):
    project = finished.copy(tmp_path / "copy")
    assert not project.planned()
    project.config["translation"]["beam"] = 2
    changed = [line for line in project.run("--list-changes", "params").splitlines() if line.startswith("results/")]
    assert "translations" in {path.split("/")[2] for path in changed}  # Snakemake 9.27 lists unchanged files too
    summary = [line.split("\t") for line in project.run("--summary").splitlines() if line.startswith("results/")]
    pending = {row[0].split("/")[2] for row in summary if row[-1] == "update pending"}
    assert pending == {"translations", "bleu.tsv", "report.html", ".exports"}
    for trigger in ("mtime", "params"):
        assert project.planned("--rerun-triggers", trigger) == Counter(translate=2, bleu=1, report=1)


@pytest.mark.slow
def test_a_dry_run_with_other_settings_neither_disturbs_a_run_nor_hides_the_change(project):
    project.config["translation"]["beam"] = 2
    other = Project(project.folder, project.config | {"translation": {"beam": 3}}, config_file="other.yaml")
    running = project.start("--cores", "1", "--", "results/tiny/bleu.tsv")
    while running.poll() is None:
        other.planned("--nolock")
    assert running.returncode == 0
    for _ in ("with Snakemake's metadata", "without"):
        assert other.planned("--rerun-triggers", "mtime")["translate"] == 2
        assert project.planned() == Counter(report=1)
        shutil.rmtree(project.folder / ".snakemake")


def test_a_new_k_gives_new_numbers_and_keeps_the_users_files(project):
    before, mine = (
        project.table("metrics.tsv"),
        [project.out / "tables/mine.tex", project.out / "figures/a/figure1.png"],
    )
    for path in mine:
        path.parent.mkdir(exist_ok=True)
        path.write_text("the user's own")
    project.config["neighbors"]["k"] = 3
    del project.config["systems"]["transformer"]
    refused = project.run("--allowed-rules", "measure", "--", measured(project), succeeds=False)
    assert "was searched with k 5, not 3" in refused and "Traceback" not in refused
    assert jobs_in(project.run())["search"] == 1
    after = project.table("metrics.tsv")
    assert after["signature"].str.startswith("k:3|").all() and after["mean"][0] != before["mean"][0]
    assert nmt_neighbors.load(project.out).neighbors("lstm")["rank"].max() == 2
    assert [path.read_text() for path in mine] == ["the user's own"] * 2
    jobs = (project.out / "report.html").read_text().split("Time and memory of each job")[1]
    assert "lstm en-de 1" in jobs and "transformer en-de" not in jobs
    assert not project.planned()
    project.config["neighbors"]["k"] = 5
    shutil.rmtree(project.folder / ".snakemake")
    assert project.planned()["search"] == 1


@pytest.mark.parametrize(
    "name, options",
    [
        ("summary.tsv", []),
        ("tables/table3.tex", []),
        ("neighbors/lstm/en-de/1/raw/shard-0/notes.txt", []),
        ("bundles/lstm/en-de/1/layer-2/trees.ptb", ["--forcerun", "encode"]),
    ],
)
def test_a_file_of_the_users_in_the_way_stops_the_run(project, name, options):
    (project.out / name).write_text("the user's own")
    project.config["neighbors"]["k"] = 3
    assert f"have changed since: results/tiny/{name}" in project.run(*options, succeeds=False)
    assert (project.out / name).read_text() == "the user's own" and (project.out / "metrics.tsv").exists()


def test_a_folder_of_results_that_is_the_users_own_is_not_touched(project):
    project.config["name"] = "paper"
    project.out.mkdir()
    (project.out / "bleu.tsv").write_text("the user's own")
    assert "results/paper/bleu.tsv" in project.run(succeeds=False)
    assert [path.name for path in project.out.iterdir()] == ["bleu.tsv"]


def test_weights_that_were_copied_without_the_store_go_into_it_before_they_are_replaced(project):
    shutil.rmtree(project.folder / "results/_models")
    model = "results/tiny/models/lstm/en-de/1"
    weights = (project.folder / model / "model.pt").read_bytes()
    project.config["systems"]["lstm"]["training"]["lr"] = 0.02
    project.run("--", model)
    assert (project.folder / model / "model.pt").read_bytes() != weights
    project.config["systems"]["lstm"]["training"]["lr"] = 0.01
    project.run("--", model)
    assert (project.folder / model / "model.pt").read_bytes() == weights and len(project.checkpoints()) == 1
    shutil.rmtree(project.folder / "results/_models")
    project.run("--forcerun", "train", "--", model)  # which is how a model is trained afresh
    (kept,) = project.folder.glob("results/_models/replaced/*/model.pt")
    assert kept.read_bytes() == weights and len(project.checkpoints()) == 1


def measured(project):
    return f"results/{project.config['name']}/measured/lstm/en-de/1.parquet"


def test_only_a_changed_system_is_trained_and_the_old_model_stays_in_the_store(project):
    before = project.checkpoints()
    project.config["name"] = "renamed"
    project.config["systems"]["lstm"]["training"]["lr"] = 0.02
    project.run("--", "models")
    after = project.checkpoints()
    assert after.items() > before.items() and len(after) == len(before) + 1


def test_a_run_that_stopped_half_way_is_not_read_as_if_it_were_whole(project):
    project.config["systems"]["lstm"]["layers"] = [1, 2]
    project.run("--", "results/tiny/bundles/lstm/en-de/1")
    with pytest.raises(nmt_neighbors.InputError, match="was made from an earlier bundles/lstm/en-de/1"):
        nmt_neighbors.load(project.out).neighbors("lstm")
    assert project.planned() == Counter(f"search measure overlap {PAGES}".split())


def test_a_damaged_output_is_made_again(project):
    (project.out / "neighbors/lstm/en-de/1/raw/shard-0/layer-2/neighbors.all.parquet").write_bytes(b"PAR1")
    assert project.planned() == Counter(f"search measure overlap {PAGES}".split())


def test_deleting_the_states_to_free_space_reruns_nothing_until_they_are_needed(project):
    shutil.rmtree(project.out / "bundles")
    assert not project.planned()
    project.config["systems"]["lstm"]["layers"] = [1]
    assert project.planned()["encode"] == 2


@pytest.mark.parametrize("is_lost", [False, True])
def test_a_download_that_is_due_hides_no_changed_setting(project, tmp_path, is_lost):
    if is_lost:
        project.environment["NMT_NEIGHBORS_CACHE"] = str(tmp_path / "empty cache")
    project.config["annotation"] = {"en": {"parser": "spacy", "max_words": 9}}
    assert project.planned("--forcerun", "download").keys() >= {"annotate", "measure", "report"}


def test_a_lost_download_is_fetched_again_and_nothing_else_is_repeated_for_it(project, tmp_path):
    project.environment["NMT_NEIGHBORS_CACHE"] = str(tmp_path / "empty cache")
    assert not project.planned()
    project.config["annotation"] = {"en": {"parser": "spacy", "max_words": 9}}
    assert project.planned() == Counter(f"download annotate relations {ANALYSIS}".split())
