"""`analyze --across` on made-up bundles, against the plain version."""

import io
from collections import Counter

import numpy as np
import oracle
import pandas as pd
import parallel
import pytest

import nmt_neighbors
from nmt_neighbors.across import search
from nmt_neighbors.across.sides import Sides
from nmt_neighbors.bundle.contents import Bundle
from nmt_neighbors.cli import main
from nmt_neighbors.models import decoder
from nmt_neighbors.search.engines import ENGINES
from nmt_neighbors.search.problem import in_order
from nmt_neighbors.search.settings import Settings

pytestmark = pytest.mark.usefixtures("no_figures")
K, BAND, LINES = 4, (3, 25), 48
MADE = parallel.text(LINES, np.random.default_rng(1))
for concepts in MADE.concepts:  # two pairs have one text, and so two translations are right
    concepts[9] = concepts[3]
for gold in (MADE.sure, MADE.possible):
    gold -= {link for link in gold if link[0] == 9}


def sides(noise):
    """The model leaves out a sentence on each side. Without noise, states repeat, and ties decide."""
    encoded = parallel.encode(MADE, np.random.default_rng(2), noise)
    return [
        (tokens[kept].reset_index(drop=True), states[kept])
        for (tokens, states), line in zip(encoded, (5, 20), strict=True)
        for kept in [(tokens["sentence"] != line).to_numpy()]
    ]


def command(folder, *options, layers=(0.0, 0.8), target_meta=None):
    for layer, noise in enumerate(layers):
        for name, meta, side, words in zip("ab", ({}, target_meta or {}), sides(noise), MADE.words, strict=True):
            parallel.write_bundle(
                folder / name / f"layer-{layer}", *side, words, **{"system": "mine", "layer": layer} | meta
            )
    bundles = [str(folder / "a"), "--across", str(folder / "b"), "--out", str(folder / "out")]
    settings = ["--k", str(K), "--min-count", str(BAND[0]), "--max-count", str(BAND[1])]
    return ["analyze", *bundles, "--lang", "xx", "--parser", "none", *settings, *map(str, options)]


@pytest.fixture(scope="module", params=["token", "word"])
def analysed(request, tmp_path_factory, no_figures):
    folder = tmp_path_factory.mktemp("across")
    (folder / "gold").write_text(parallel.pharaoh(MADE, first_index=1))
    options = ["--alignments", folder / "gold", "--first-index", 1, "--unit", request.param]
    options += ["--lexicon", parallel.write_wordnet(folder / "xx.xml", 0, "xx")]
    options += ["--translation-lexicon", parallel.write_wordnet(folder / "yy.xml", 1, "yy")]
    assert main(command(folder, *options, target_meta={"language": "yy"})) == 0
    return folder / "out", request.param


def plainly(layer, unit, space):
    """The arguments that the plain version takes first."""
    records, matrices = [], []
    for (tokens, states), words in zip(sides((0.0, 0.8)[layer]), MADE.words, strict=True):
        if unit == "word":
            pieces = tokens.groupby(["sentence", "word_index"]).indices.values()
            states = np.array([states[rows].mean(0, np.float64) for rows in pieces], np.float32)
            counts = Counter(word for line in words for word in line)
            tokens = tokens.iloc[[rows[0] for rows in pieces]]
            tokens = tokens.assign(token=tokens["word"], count=tokens["word"].map(counts))
        records.append(tokens.to_dict("records"))
        matrices.append(states.astype(float) - (states.mean(0, np.float64) if space == "centered" else 0))
    return *records, *matrices


@pytest.mark.parametrize("layer, space", [(0, "raw"), (1, "raw"), (1, "centered")])
def test_every_measure_and_chance_level_equals_the_plain_version(analysed, layer, space):
    out, unit = analysed
    given, synsets = plainly(layer, unit, space), [parallel.synsets(0), parallel.synsets(1)]
    expected = {}
    for metric, rows in oracle.across(*given, MADE.words, MADE.sure | MADE.possible, synsets, K, BAND).items():
        table = pd.DataFrame(rows, columns=["pos", "value", "chance"])
        for pos, own in [("ALL", table), *table[table["pos"].isin(["NOUN", "VERB", "ADJ"])].groupby("pos")]:
            expected[metric, pos] = len(own), own["value"].mean(), own["chance"].mean()
    links = oracle.links(*given)
    expected["alignment_error", "ALL"] = LINES, *oracle.alignment_error(links, MADE.sure, MADE.possible, MADE.words)

    table = pd.read_csv(out / "across.tsv", sep="\t").query("layer == @layer and space == @space")
    found = {(row.metric, row.pos): (row.n, row.mean, row.chance) for row in table.itertuples()}
    assert found.keys() == expected.keys() and len({metric for metric, _ in found}) == 6
    for cell, numbers in expected.items():
        assert found[cell] == pytest.approx(numbers, abs=1e-7, nan_ok=True), cell
    overall = table.query("pos == 'ALL'")
    assert overall["mean"].between(overall["ci_low"], overall["ci_high"]).all()
    assert (overall["ci_low"] < overall["ci_high"]).all()
    assert table["signature"].str.contains(f"sentences:{LINES - 1}|", regex=False).all()

    lines = (out / "alignments/mine/xx-yy/pretrained" / space.removeprefix("raw") / f"layer-{layer}.txt").read_text()
    written = [(line, *map(int, link.split("-"))) for line, own in enumerate(lines.split("\n")) for link in own.split()]
    assert written == sorted(links) and lines.count("\n") == LINES


def test_load_gives_the_table_the_neighbours_and_the_links(analysed):
    results = nmt_neighbors.load(analysed[0])
    assert (
        " ".join(results.across)
        == "system direction seed layer space metric pos n mean chance ci_low ci_high signature"
    )
    means = results.across.query("layer == 1 and space == 'centered' and pos == 'ALL'").set_index("metric")["mean"]
    pairs = results.neighbors(view="across", space="centered")
    assert pairs.query("rank == 0")["aligned"].mean() == pytest.approx(means["aligned"])
    assert pairs["same_concept"].mean() == pytest.approx(means["same_concept"])
    assert set(pairs["neighbor_word"].str[0]) == {"v", "n"} and set(pairs["word"].str[0]) == {"w", "n"}
    links = results.alignments(layer=0)
    assert (links["source_word"].str[1:] == links["target_word"].str[1:]).mean() > 0.8


def test_differences_are_those_of_the_means(analysed):
    means = pd.read_csv(analysed[0] / "across.tsv", sep="\t").set_index(["metric", "pos", "layer", "space"])["mean"]
    differences = pd.read_csv(analysed[0] / "across_differences.tsv", sep="\t")
    # Each measure has two layers in two spaces, and so four differences.
    assert differences.query("pos == 'ALL'").groupby("metric").size().tolist() == [4] * 6
    for row in differences.itertuples():
        one, other = (
            means[row.metric, row.pos, *side] for side in ((row.layer, row.space), (row.other_layer, row.other_space))
        )
        assert row.difference == pytest.approx(one - other, abs=1e-7)
    best = pd.read_csv(analysed[0] / "across_best_layers.tsv", sep="\t").query("pos == 'ALL' and space == 'raw'")
    assert best.set_index("metric")["best_layer"][["alignment_error", "aligned"]].tolist() == [0, 0]


@pytest.mark.parametrize("view, space", [("across", "raw"), ("centered", "centered")])
def test_show_finds_the_stored_neighbours_and_draws_the_links(analysed, capsys, view, space):
    word = parallel.word(4, 0)
    assert main(["show", str(analysed[0]), word, "--view", view, "--format", "tsv"]) == 0
    shown = pd.read_csv(io.StringIO(capsys.readouterr().out), sep="\t")
    results = nmt_neighbors.load(analysed[0])
    stored = results.neighbors(view="across", space=space, word=word).head(K)
    assert shown["neighbor"].tolist() == stored["neighbor"].tolist()
    assert shown["reasons"].fillna("").str.contains("same concept").tolist() == (stored["same_concept"] == 1).tolist()

    assert main(["show", str(analysed[0]), word, "--view", view]) == 0
    _, _, bars, linked, *_ = capsys.readouterr().out.split("translation: ")[1].split("\n")
    links = results.alignments(space=space).query(f"sentence == {shown['line'][0] - 1}")
    assert (
        linked.replace("+", " ").split() == links["target_word"].tolist()
        and bars.count("|") == links["source"].nunique()
    )


@pytest.mark.parametrize("engine", ENGINES)
def test_every_engine_and_any_shards_give_the_same_lists(engine):
    (source, ours), (target, theirs) = sides(0.0)
    both, states = Sides(Bundle(ours, source), Bundle(theirs, target)), [ours, theirs]
    (whole,) = search.find(both, [states], Settings(K, *BAND, search="faiss", sample=30))
    shards = [
        next(search.find(both, [states], Settings(K, *BAND, search=engine, sample=30), shard, 2)) for shard in range(2)
    ]
    for space, found in whole.items():
        for kind, lists in enumerate(found[:3]):
            assert lists["query"].nunique() == 30
            pd.testing.assert_frame_equal(in_order([shard[space][kind] for shard in shards]), lists)


@pytest.mark.parametrize(
    "gold, first_index, message",
    [
        (parallel.pharaoh(MADE, 1), 0, "never uses the index 0: set `first_index`"),
        (parallel.pharaoh(MADE, 0), 1, "has no word 0"),
        ("0-0 0-30\n" * LINES, 0, "line 1: the target has no word 30"),
        ("0-0\n" * (LINES - 1), 0, f"has {LINES - 1} lines, but the text has {LINES}"),
        ("0-0\n" * (LINES + 1), 0, f"has {LINES + 1} lines, but the text has {LINES}"),
        ("0-0\n0:0\n", 0, "line 2: '0:0' is no link"),
        ("\n" * LINES, 0, "holds no link"),
    ],
    ids=range(7),
)
def test_a_faulty_file_of_links_is_refused(tmp_path, capsys, gold, first_index, message):
    (tmp_path / "gold").write_text(gold)
    assert main(command(tmp_path, "--alignments", tmp_path / "gold", "--first-index", first_index, layers=[0])) == 1
    assert message in capsys.readouterr().err and not (tmp_path / "out").exists()


def shorten(folder):
    (folder / "words.txt").write_text("\n".join((folder / "words.txt").read_text().split("\n")[:-2]))
    tokens = pd.read_parquet(folder / "tokens.parquet").query(f"sentence < {LINES - 1}")
    tokens.to_parquet(folder / "tokens.parquet")
    np.save(folder / "states.npy", np.load(folder / "states.npy")[: len(tokens)])


@pytest.mark.parametrize(
    "meta, change, message",
    [
        ({}, shorten, f"has {LINES} sentences but"),
        (
            {},
            lambda folder: np.save(folder / "states.npy", np.load(folder / "states.npy")[:, 1:]),
            "12 and 11 dimensions",
        ),
        ({"layer": 3}, id, "differ in their `layer`"),
        ({"language": "xx"}, id, "another code than 'xx'"),
        ({"notes": [decoder.NOTE]}, id, "an encoder and a decoder"),
    ],
)
def test_sides_that_do_not_belong_together_are_refused(tmp_path, capsys, meta, change, message):
    arguments = command(tmp_path, layers=[0], target_meta=meta)
    change(tmp_path / "b/layer-0")
    assert main(arguments) == 1 and message in capsys.readouterr().err
