"""`analyze` with several bundles, and `load` on what it writes."""

import shutil

import bundles
import pandas as pd
import pytest

import nmt_neighbors
from nmt_neighbors import InputError
from nmt_neighbors.bundle.folder import read_bundle
from nmt_neighbors.cli import main
from nmt_neighbors.files import formats
from nmt_neighbors.metrics.families import BUILT_IN

pytestmark = pytest.mark.usefixtures("no_figures")
TEXT = bundles.text()


def analyze(out, *folders):
    options = ["--lang", "en", "--lexicon", "none", "--parser", "none", "--min-count", "3", "--out", str(out)]
    return main(["analyze", *map(str, folders), *options])


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    """One system with two seeds of two layers, and one that says nothing of itself."""
    folder = tmp_path_factory.mktemp("several")
    folders = [
        bundles.write(folder / f"{seed}-{layer}", TEXT, seed + layer, system="NA", layer=layer, says={"seed": seed})
        for seed in (1, 2)
        for layer in (10, 2)
    ]
    assert analyze(folder / "out", *folders, bundles.write(folder / "plain one", TEXT, split=True), "--unit=token") == 0
    return folder / "out"


def test_layers_and_seeds_make_one_system(out):
    metrics = nmt_neighbors.load(out).metrics
    runs = metrics[["system", "seed", "layer"]].drop_duplicates().fillna(-1).values.tolist()
    assert runs == [["NA", 1, 2], ["NA", 1, 10], ["NA", 2, 2], ["NA", 2, 10], ["plain_one", -1, -1]]
    differences = pd.read_csv(out / "differences.tsv", sep="\t")
    assert len(differences) and (differences[["seeds", "other_seeds"]] == [2, 1]).all(axis=None)
    assert len(pd.read_csv(out / "overlap.tsv", sep="\t")) == 2 * (
        2 + 2
    )  # two seeds in each layer, and each seed's layers
    assert (out / "explorer.html").exists() and not list(out.glob("neighbors.*"))


def test_systems_with_different_queries_get_a_note(out, tmp_path, caplog):
    assert "compared over different queries (NA has" in (out / "report.html").read_text()
    assert analyze(tmp_path, out.parent / "1-2", out.parent / "2-2") == 0
    assert "different queries" not in (tmp_path / "report.html").read_text() + caplog.text


def test_the_pairs_have_their_words_and_add_up_to_the_metrics(out):
    results = nmt_neighbors.load(out)
    pairs = results.neighbors(seed=2, view="other")
    assert list(pairs)[:8] == ["query", "rank", "neighbor", "cosine", "word", "neighbor_word", "text", "neighbor_text"]
    tokens = read_bundle(out.parent / "2-10").tokens
    for pair in pairs.iloc[::97].itertuples():
        assert (pair.word, pair.neighbor_word) == tuple(tokens["word"][[pair.query, pair.neighbor]])
        assert [pair.text.split(), pair.neighbor_text.split()] == [
            TEXT[tokens["sentence"][row]] for row in (pair.query, pair.neighbor)
        ]
    rows = results.metrics.query("seed == 2 and layer == 10 and view == 'other' and group == 'all'")
    assert (
        set(rows["metric"])
        == set(pairs) & set(BUILT_IN)
        == {"same_token", "same_sentence", "concentration", "embedding"}
    )
    for row in rows.itertuples():
        assert pairs.groupby("query")[row.metric].mean().mean() == pytest.approx(row.mean)
    assert set(results.neighbors("plain_one", word="DOG")["word"]) == {"dog"}


def test_load_reads_only_what_is_asked_for(out, monkeypatch):
    read, stock = [], formats.read_table
    monkeypatch.setattr(formats, "read_table", lambda path: read.append(str(path.relative_to(out))) or stock(path))
    nmt_neighbors.load(out).neighbors(seed=1, layer=2)
    assert read == ["neighbors/NA/en/1/raw/shard-0/layer-2/neighbors.all.parquet"]


@pytest.mark.parametrize(
    "arguments, message",
    [
        ({}, "say which system: these results have NA, plain_one"),
        ({"system": "NA"}, "say which seed"),
        ({"system": "plain_on"}, "did you mean 'plain_one'"),
        ({"seed": 1, "layer": 3}, "layer 3 is not among"),
        ({"seed": 1, "view": "others"}, "did you mean 'other'"),
    ],
)
def test_load_says_what_can_be_chosen(out, arguments, message):
    with pytest.raises(InputError, match=message):
        nmt_neighbors.load(out).neighbors(**arguments)


@pytest.mark.parametrize(
    "other, message",
    [
        ([*TEXT[:4], ["A", "cat"], *TEXT[5:]], "sentence 4 (from 0; line 5)"),
        (TEXT[1:], "sentence 0 (from 0; line 1)"),
        (TEXT[:30], "sentence 30 (from 0; line 31)"),
    ],
)
def test_bundles_of_different_texts_are_refused(tmp_path, capsys, other, message):
    assert analyze(tmp_path / "out", bundles.write(tmp_path / "a", TEXT), bundles.write(tmp_path / "b", other)) == 1
    assert message in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_two_bundles_that_cannot_be_told_apart_are_refused(tmp_path, capsys):
    assert analyze(tmp_path / "out", *(bundles.write(tmp_path / name / "states", TEXT) for name in "ab")) == 1
    assert "give each its own `system`" in capsys.readouterr().err


def test_results_move_with_their_bundles_but_notice_other_ones(out, tmp_path):
    folder = shutil.copytree(out.parent, tmp_path / "moved")
    pointer = folder / "out/bundles/plain_one/en/pretrained/elsewhere.json"
    pointer.write_text(pointer.read_text().replace(str(out.parent), str(tmp_path / "gone")))
    assert len(nmt_neighbors.load(folder / "out").neighbors("plain_one"))
    shutil.copy(folder / "1-2/tokens.parquet", folder / "plain one")
    with pytest.raises(InputError, match="has been changed, moved or deleted"):
        nmt_neighbors.load(folder / "out").neighbors("plain_one")


def test_a_reused_out_keeps_the_users_files_and_none_of_ours(tmp_path):
    halves = bundles.write(tmp_path / "halves", TEXT, parts={"forward": [0, 4], "backward": [4, 8]})
    out = tmp_path / "out"
    assert analyze(out, halves, "--standardize") == 0
    assert len([*out.glob("neighbors.*"), *out.glob("standardized/neighbors.*")]) == 12
    mine = [out / "neighbors.mine.parquet", out / "neighbors/mine.txt"]
    for path in mine:
        path.write_text("the user's own")
    assert analyze(out, bundles.write(tmp_path / "whole", TEXT)) == analyze(tmp_path / "new", tmp_path / "whole") == 0
    files = [{path.relative_to(folder) for path in folder.rglob("*")} for folder in (out, tmp_path / "new")]
    assert files[0] == files[1] | {path.relative_to(out) for path in mine}
