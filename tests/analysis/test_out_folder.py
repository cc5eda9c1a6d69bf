"""Commands that write to a folder which holds the user's files, or which another command is writing to."""

import json
import shutil
import threading

import bundles
import pandas as pd
import pytest

import nmt_neighbors
from nmt_neighbors.analysis.steps import measure
from nmt_neighbors.cli import main

pytestmark = pytest.mark.usefixtures("no_figures")
OPTIONS = ["--lang", "en", "--lexicon", "none", "--parser", "none", "--min-count", "3"]


def analyze(bundle, out, *options):
    return main(["analyze", str(bundle), *OPTIONS, "--out", str(out), *options])


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def put(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("the user's own")
    return dict.fromkeys(names, b"the user's own")


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    return bundles.write(tmp_path_factory.mktemp("bundle") / "bert", bundles.text())


@pytest.fixture(scope="module")
def analysed(bundle):
    assert analyze(bundle, bundle.parent / "out") == 0
    return bundle.parent / "out"


@pytest.fixture
def out(analysed, tmp_path):
    return shutil.copytree(analysed, tmp_path / "out")


@pytest.mark.parametrize(
    "name",
    [
        "summary.tsv",
        "report.html",
        "runs.json",
        "written.json",
        "figures/figure2.png",
        "tables/table2.tex",
        "neighbors.all.parquet",
        "text/en.parquet",
    ],
)
def test_a_file_in_the_way_stops_the_analysis_before_it_starts(bundle, tmp_path, capsys, monkeypatch, name):
    monkeypatch.setattr(measure, "measure", None)
    mine = put(tmp_path, name, "figures/submitted/figure1.final.pdf")
    assert analyze(bundle, tmp_path) == 1 and str(tmp_path / name) in capsys.readouterr().err
    assert contents(tmp_path) == mine


def test_the_users_other_files_stay(bundle, out):
    mine = put(out, "figures/submitted/figure1.1.pdf", "figures/figure1.2nd.pdf", "tables/mine.tex", "text/notes")
    shutil.copy(out / "neighbors.all.parquet", out / "neighbors.k10.all.parquet")
    assert analyze(bundle, out, "--k", "3") == 0
    assert contents(out).items() > mine.items() and (out / "neighbors.k10.all.parquet").exists()
    assert nmt_neighbors.load(out).neighbors()["rank"].max() == 2


@pytest.mark.parametrize("name", ["tables/table2.tex", "summary.tsv"])
def test_a_file_of_ours_that_was_edited_is_the_users(bundle, out, capsys, name):
    put(out, name)
    before = contents(out)
    assert analyze(bundle, out) == 1 and name in capsys.readouterr().err and contents(out) == before


def test_the_other_commands_keep_the_same_rule(bundle, tmp_path, capsys):
    entry = {"source": "a", "reference": "b", "errors": [{"type": "t", "contrastive": "c"}]}
    (tmp_path / "suite.json").write_text(json.dumps([entry]))
    (tmp_path / "scores").write_text("1\n2\n")
    commands = {
        "accuracy.tsv": ["contrastive", str(tmp_path / "suite.json"), "--scores", str(tmp_path / "scores")],
        "neighbors.other.parquet": ["neighbors", str(bundle)],
    }
    for name, command in commands.items():
        mine, command = put(tmp_path / "out", name), [*command, "--out", str(tmp_path / "out")]
        assert main(command) == 1 and name in capsys.readouterr().err
        assert contents(tmp_path / "out").items() >= mine.items()
        (tmp_path / "out" / name).unlink()
        assert main(command) == main(command) == 0


def test_a_second_command_on_the_same_folder_is_refused(bundle, tmp_path, monkeypatch, capsys):
    other, out, stock, statuses = (
        bundles.write(tmp_path / "gpt", bundles.text(), 1),
        tmp_path / "out",
        measure.measure,
        [],
    )

    def second_commands():
        statuses.extend([analyze(other, out), main(["neighbors", str(other), "--out", str(out)])])

    def measure_while_others_start(stored):
        monkeypatch.setattr(measure, "measure", stock)
        (thread := threading.Thread(target=second_commands)).start()
        thread.join()
        stock(stored)

    monkeypatch.setattr(measure, "measure", measure_while_others_start)
    assert analyze(bundle, out) == 0 and statuses == [1, 1]
    assert "another command is writing" in capsys.readouterr().err
    assert set(nmt_neighbors.load(out).metrics["system"]) == {"bert"}


@pytest.mark.parametrize("has_index", [True, False])
@pytest.mark.parametrize("cut", [lambda text: "".join(text.splitlines(True)[:5]), lambda text: text[:-9], lambda _: ""])
def test_a_table_of_metrics_that_was_cut_short_is_refused(out, cut, has_index):
    whole = (out / "metrics.tsv").read_text()
    if not has_index:
        (out / "runs.json").unlink()
    (out / "metrics.tsv").write_text(cut(whole))
    with pytest.raises(nmt_neighbors.InputError, match=r"metrics.tsv is.*delete it, and run"):
        len(nmt_neighbors.load(out).metrics)
    (out / "metrics.tsv").write_text(whole, newline="\r\n")
    assert len(nmt_neighbors.load(out).metrics) == whole.count("\n") - 1


def test_a_bundle_of_another_language_is_refused(tmp_path, capsys):
    german = bundles.write(tmp_path / "german", bundles.text(), direction="de-en")
    assert analyze(german, tmp_path / "out") == 1 and "give --lang de" in capsys.readouterr().err


def test_the_unit_is_the_word_if_the_tokens_differ_and_tokens_then_get_no_verdict(bundle, tmp_path):
    def differences(other, *options):
        assert main(["analyze", str(bundle), str(other), *OPTIONS, "--out", str(tmp_path / "out"), *options]) == 0
        return pd.read_csv(tmp_path / "out/differences.tsv", sep="\t")

    pieces = bundles.write(tmp_path / "pieces", bundles.text(), 1, split=True)
    by_default = differences(pieces)
    assert nmt_neighbors.load(tmp_path / "out").metrics["signature"].str.contains("unit:word").all()
    pd.testing.assert_frame_equal(by_default, differences(pieces, "--unit", "word"))
    by_token = differences(pieces, "--unit", "token")
    assert by_token["verdict"].isna().all() and by_token["difference"].notna().all()
    assert differences(bundles.write(tmp_path / "alike", bundles.text(), 1))["verdict"].notna().all()
    assert not nmt_neighbors.load(tmp_path / "out").metrics["signature"].str.contains("unit:word").any()
