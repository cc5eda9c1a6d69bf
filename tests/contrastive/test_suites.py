"""Reading suites and counting decisions."""

import bz2
import dataclasses
import gzip
import json
import lzma
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from nmt_neighbors import InputError
from nmt_neighbors.cli import main
from nmt_neighbors.contrastive import accuracy, agreement, aligned, leakage, suite
from nmt_neighbors.download.assets import Cache
from nmt_neighbors.download.catalog import SUITES
from nmt_neighbors.download.fetch import fetch_all
from nmt_neighbors.files import digest

AGREES = {"type": "subj_verb_agreement", "contrastive": "x"}
PAIRS = [
    {
        "source": "a",
        "reference": "Bär",
        "errors": [
            AGREES | {"distance": 1, "frequency": 5},
            AGREES | {"distance": 16, "frequency": 6},
            {"type": "np_agreement", "contrastive": "y", "distance": "0", "frequency": "0"},
        ],
    },
    {"source": "b", "reference": "b", "errors": []},
    {"source": "c", "reference": "c", "errors": [{"type": "compound", "contrastive": "z", "frequency": 10001}]},
]
SCORES = [2, 3, 2, 1, 7, 4, 5]  # won, tied, lost; nothing; won


def evaluate(folder, suites, scores, *options):
    if not isinstance(scores, bytes):
        scores = "".join(f"{score}\n" for score in scores).encode()
    (folder / "scores").write_bytes(scores)
    if isinstance(suites[0], dict):
        (folder / "suite.json").write_text(json.dumps(suites))
        suites = [folder / "suite.json"]
    if main(["contrastive", *map(str, suites), "--scores", str(folder / "scores"), "--out", str(folder), *options]):
        return None
    table = pd.read_csv(folder / "accuracy.tsv", sep="\t", keep_default_na=False, dtype={"value": str})
    assert list(table) == ["group", "value", "correct", "total", "accuracy", "ci_low", "ci_high"]
    assert table["accuracy"].between(table["ci_low"] - 1e-7, table["ci_high"] + 1e-7).all()
    np.testing.assert_allclose(table["accuracy"], table["correct"] / table["total"])
    return {(row.group, row.value): (row.correct, row.total) for row in table.itertuples()}


def test_mucow_gives_the_published_rows(reference_data, tmp_path):
    folder = reference_data / "mucow"
    scores = (folder / "nematus.score.cs-en.mucow.txt.gz").read_bytes()
    ours = evaluate(tmp_path, [folder / "cs-en.mucow.scoring.json.gz"], scores)
    published = re.findall(r"(?m)^(.+) : (\d+) (\d+) ", (folder / "acc.nematus.cs-en.mucow.txt").read_text())
    assert ours["all", ""] == ((2986, 3791) if reference_data.name == "data" else (1, 2))
    assert {value or "total": counts for (group, value), counts in ours.items() if group != "phenomenon"} == {
        name: (int(correct), int(total)) for name, correct, total in published
    }


def test_lingeval_counts_pairs_and_a_tie_is_wrong(tmp_path):
    ours = evaluate(tmp_path, PAIRS, SCORES)
    assert ours == {
        ("all", ""): (2, 4),
        ("per_entry", ""): (1, 2),
        ("phenomenon", "agreement"): (1, 2),
        **{("type", "subj_verb_agreement"): (1, 2), ("type", "np_agreement"): (0, 1), ("type", "compound"): (1, 1)},
        **{("distance", "0"): (0, 1), ("distance", "1"): (1, 1), ("distance", ">15"): (0, 1)},
        **{("agreement_distance", "1"): (1, 1), ("agreement_distance", ">15"): (0, 1)},
        **{("frequency", "0"): (0, 1), ("frequency", ">2"): (1, 1), ("frequency", ">5"): (0, 1)},
        ("frequency", ">10k"): (1, 1),
    }
    assert evaluate(tmp_path, PAIRS, [-score for score in SCORES], "--higher-is-better") == ours


def test_contrawsd_counts_entries(tmp_path):
    entries = [
        entry | {"ambig word": "Bank", "sense": sense, "frequency of sense/ambig word in wmt16": frequency}
        for entry, sense, frequency in zip(
            PAIRS, ("bench", "bank", '"bank"'), ("20/99", "21/99", "5000/9"), strict=True
        )
    ]
    ours = evaluate(tmp_path, entries, SCORES)
    assert ours["all", ""] == (2, 3) and (ours["sense", "Bank:bench"], ours["sense", 'Bank:"bank"']) == ((0, 1), (1, 1))
    assert [value for group, value in ours if group == "frequency"] == ["0-20", ">20", ">2k"]


@pytest.mark.parametrize(
    "save",
    [
        gzip.compress,
        bz2.compress,
        lzma.compress,
        lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n") + b"\r\n",
        lambda text: text.decode().encode("utf-16"),
        bytes.strip,
    ],
)
def test_files_as_people_save_them(tmp_path, save):
    expected, scores = evaluate(tmp_path, PAIRS, SCORES), (tmp_path / "scores").read_bytes()
    (tmp_path / "saved").write_bytes(save(json.dumps(PAIRS, indent=1, ensure_ascii=False).encode()))
    assert evaluate(tmp_path, [tmp_path / "saved"], save(scores)) == expected
    (tmp_path / "three").mkdir()
    files = [tmp_path / "three" / name for name in ("src.en", "tgt.correct.de", "tgt.incorrect.de")]
    for path in files:
        path.write_bytes(save("one\u0085line\nanother\n".encode()))
    for given in (files, [tmp_path / "three"]):
        assert evaluate(tmp_path, given, [1, 2, 4, 3])["all", ""] == (1, 2)


@pytest.mark.parametrize(
    "entries, scores, message",
    [
        (PAIRS, SCORES[:5], "has 5 scores but the suite needs 7: it ends before line 6, in entry 3"),
        (PAIRS, [*SCORES, 1], "line 8 is the first too many"),
        (PAIRS, [1, 2, "nan", 4, 5, 6, 7], "line 3: the score is NaN"),
        (PAIRS, [1, "2,5", 3, 4, 5, 6, 7], "line 2: '2,5' is not a number"),
        (PAIRS, [1, "", 3, 4, 5, 6, 7], "line 2"),
        ([PAIRS[0], {"source": "a", "errors": []}], SCORES, "entry 2 (from 1): `reference`"),
        ([PAIRS[1] | {"errors": [AGREES | {"distance": "far"}]}], [1, 2], "`distance` of error 1"),
        ([PAIRS[1]], [1], "no contrastive translation"),
    ],
)
def test_bad_input_says_where(tmp_path, capsys, entries, scores, message):
    assert evaluate(tmp_path, entries, scores) is None and not (tmp_path / "accuracy.tsv").exists()
    assert message in capsys.readouterr().err


def test_scores_that_look_like_log_probabilities_need_their_sign_stated(tmp_path, capsys):
    assert evaluate(tmp_path, PAIRS, [-score for score in SCORES]) is None
    assert "--higher-is-better" in capsys.readouterr().err
    shifted = [score - 100 for score in SCORES]
    assert evaluate(tmp_path, PAIRS, shifted, "--lower-is-better") == evaluate(tmp_path, PAIRS, SCORES)


def test_the_interval_is_wilsons_and_widens_for_shared_sources():
    right = np.arange(200) < 150
    wilson = binomtest(150, 200).proportion_ci(method="wilson")
    assert accuracy.interval(right * 1, np.ones(200)) == pytest.approx(tuple(wilson), abs=1e-6)
    assert accuracy.interval(right * 5, np.full(200, 5)) == pytest.approx(tuple(wilson), abs=1e-6)
    assert accuracy.interval(np.ones(20), np.ones(20)) == pytest.approx(
        tuple(binomtest(20, 20).proportion_ci(method="wilson"))
    )


def test_wrong_senses_are_swapped_in(tmp_path):
    rows = [
        ("A Castle, a castle's sandcastle.", "castle palace", "lock earring"),
        ("Two fortresses.", "castle", "lock"),
        ("The castle has a lock.", "castle", "lock"),
    ]
    paths = [tmp_path / name for name in ("source", "reference", "key")]
    paths[0].write_text("Schloss\n" * 3)
    paths[1].write_text("".join(f"{row[0]}\n" for row in rows))
    paths[2].write_text("".join(f"1\tbooks\tschloss\t{row[1]}\t{row[2]}\n" for row in rows))
    (entry,), notes = aligned.senses(*paths, "en")
    assert suite.targets(entry)[1:] == ["A Lock, a lock's sandcastle.", "An Earring, an earring's sandcastle."]
    assert entry["sense"] == "castle_palace" and sum(note.startswith("1 lines") for note in notes) == 2
    paths[2].write_text("".join(f'1\tbooks\tschloss\t"{row[1]}"\t"{row[2]}"\r\n' for row in rows))
    assert aligned.senses(*paths, "en") == ([entry], notes)
    paths[0].write_text("Schloss\n" * 2)
    with pytest.raises(InputError, match="has 2 lines, .* has 3 lines"):
        aligned.senses(*paths, "en")


def test_whole_aligned_suites_load(reference_data):
    sizes = [len(aligned.pairs(*aligned.in_folder(path))) for path in sorted(reference_data.glob("distil-lingeval/*"))]
    entries, _ = aligned.senses(*(reference_data / f"mucow/tts-deen.{end}.gz" for end in ("de", "en", "key.tsv")), "en")
    is_real = reference_data.name == "data"
    assert sizes == ([2561, 6701] if is_real else [6]) and len(entries) > (3000 if is_real else 0)
    assert all(len(set(suite.targets(entry))) == 1 + len(entry["errors"]) > 1 for entry in entries)


def test_the_verb_changes_its_number_to_an_attested_form(fetched):
    lines = [
        "Der Bericht des Ausschusses enthält viele Fehler .",
        "Sie enthalten viele Fehler .",
        "Der Hund schläft .",
        "Wir haben keine Zeit .",
    ]
    more = [["Die", "Berichte", "enthalten", "viele", "Zahlen", "."], ["Ich", "habe", "eine", "Frage", "."]]
    entries = agreement.generate([["text"]] * 4, [line.split() for line in lines], more, "en", fetched("spacy", "de"))
    assert [
        (entry["origin"], error["contrastive"], error["distance"]) for entry in entries for error in entry["errors"]
    ] == [
        ("heldout.1", "Der Bericht des Ausschusses enthalten viele Fehler.", 3),
        ("heldout.4", "Wir habe keine Zeit.", 1),
    ]


def test_training_sentences_are_found_on_either_side(tmp_path):
    (tmp_path / "en").write_text("it 's a dog .\n")
    (tmp_path / "de").write_text("Ein Bär .\n")
    entries = [{"source": a, "reference": b} for a, b in [("It's a dog.", "x"), ("x", "ein Bär."), ("Ein Bär.", "y")]]
    assert leakage.seen(entries, tmp_path / "en", tmp_path / "de") == [True, True, False]


@pytest.mark.parametrize("name", SUITES)
@pytest.mark.downloads
def test_a_pinned_suite_is_downloaded_and_checked(server, tmp_path, monkeypatch, name):
    def fetch(**settings):
        cache = Cache({"cache": str(tmp_path / "cache"), "mirror": server.url} | settings)
        path = cache.suite(name)
        fetch_all(cache)
        return suite.line_count(suite.read(path))

    served = server.root / SUITES[name].path
    served.parent.mkdir(parents=True)
    served.write_text(json.dumps(PAIRS))
    with pytest.raises(InputError, match=f"does not have the checksum {SUITES[name].checksum}"):
        fetch()
    assert fetch(checksums={SUITES[name].path: digest.of_file(served)}) == 7
    blob = subprocess.run(["git", "hash-object", served], capture_output=True, text=True, check=True).stdout.strip()
    monkeypatch.setitem(SUITES, name, dataclasses.replace(SUITES[name], checksum=blob))
    shutil.rmtree(tmp_path / "cache")
    server.faults.append("cut")
    assert fetch() == 7
