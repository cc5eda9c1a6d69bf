import csv
import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from nmt_neighbors import InputError
from nmt_neighbors.bundle.folder import read_bundle
from nmt_neighbors.cli import main


@pytest.fixture
def folder(example, tmp_path):
    return shutil.copytree(example / "bundle", tmp_path / "a bundle")


def set_row(path, row, value):
    array = np.load(path)
    array[row] = value
    np.save(path, array)


def replace(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


FAULTS = {
    r"states.npy has 100 rows but .*tokens.tsv has 1282, so row 100": lambda f: np.save(
        f / "states.npy", np.load(f / "states.npy")[:100]
    ),
    r"states.npy, row 17 .*NaN": lambda f: set_row(f / "states.npy", 17, np.nan),
    r"states.npy, row 3 .*zeros": lambda f: set_row(f / "states.npy", 3, 0),
    r"embeddings.npy, row 2 ": lambda f: set_row(f / "embeddings.npy", 2, np.inf),
    r"states.npy is missing, cut short": lambda f: (f / "states.npy").write_bytes(
        (f / "states.npy").read_bytes()[:999]
    ),
    r"trees.ptb, line 2: tree 1 has the leaves 'other": lambda f: replace(f / "trees.ptb", "gomivo", "other"),
    r"trees.ptb has 1 trees": lambda f: (f / "trees.ptb").write_text("(())\n"),
    r"tokens.tsv, row 2 .*line 4.*word_index": lambda f: replace(f / "tokens.tsv", "babas\t1", "babas\t5"),
    r"tokens.tsv, row 0 .*upos": lambda f: replace(f / "tokens.tsv", "ADP", "preposition"),
    r"tokens.tsv, line 1: the header": lambda f: replace(f / "tokens.tsv", "word_index", "index"),
    r"embeddings.npy has \d+ rows but .*vocab.txt": lambda f: (f / "vocab.txt").write_text("baba\n"),
    r"meta.json: parts": lambda f: (f / "meta.json").write_text('{"parts": {"forward": [0, 999]}}'),
    r"meta.json has format version 3": lambda f: (f / "meta.json").write_text('{"format_version": 3}'),
    r"not a bundle": lambda f: (f / "tokens.tsv").unlink(),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_gets_one_message_and_no_output(folder, tmp_path, capsys, message):
    rows = len(np.load(folder / "states.npy"))
    FAULTS[message](folder)
    assert main(["neighbors", str(folder), "--out", str(tmp_path / "out")]) == 1
    assert pd.Series([capsys.readouterr().err]).str.contains(message.replace("1282", str(rows))).all()
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows(folder, encoding):
    clean = read_bundle(folder)
    for name in ("tokens.tsv", "vocab.txt", "trees.ptb"):
        (folder / name).write_bytes(((folder / name).read_text() + "\n").replace("\n", "\r\n").encode(encoding))
    saved = read_bundle(folder)
    pd.testing.assert_frame_equal(saved.tokens, clean.tokens)
    assert (saved.vocab, saved.trees) == (clean.vocab, clean.trees)


@pytest.mark.parametrize("token", ['5"', '"'])
def test_a_quoted_table_of_tokens_is_refused_and_an_unquoted_one_is_read(tmp_path, token):
    tokens = pd.DataFrame({"sentence": 0, "token": ["a", token], "word_index": [0, 1], "word": ["a", token]})
    np.save(tmp_path / "states.npy", np.eye(2))
    for quoting in ({}, {"quoting": csv.QUOTE_NONE, "escapechar": "\\"}):
        tokens.to_csv(tmp_path / "tokens.tsv", sep="\t", index=False, **quoting)
        with pytest.raises(InputError, match=r"tokens\.tsv, line 3.*quoting"):
            read_bundle(tmp_path)
    tokens.to_csv(tmp_path / "tokens.tsv", sep="\t", index=False, quoting=csv.QUOTE_NONE, quotechar=None)
    assert read_bundle(tmp_path).tokens["token"].tolist() == ["a", token]


@pytest.mark.parametrize("quoting", [csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])
def test_a_table_with_a_quoted_header_is_read_as_quoted(tmp_path, quoting):
    tokens = pd.DataFrame({"sentence": 0, "token": ['"', '5"'], "word_index": [0, 1], "word": ['"', '5"']})
    np.save(tmp_path / "states.npy", np.eye(2))
    tokens.to_csv(tmp_path / "tokens.tsv", sep="\t", index=False, quoting=quoting)
    assert read_bundle(tmp_path).tokens["token"].tolist() == ['"', '5"']


def test_a_table_without_rows_is_refused(folder):
    (folder / "tokens.tsv").write_text("sentence\ttoken\tword_index\tword\n")
    with pytest.raises(InputError, match=r"tokens\.tsv has no rows"):
        read_bundle(folder)


def test_the_list_of_words_may_have_other_accents_and_blank_lines_at_its_end(tmp_path):
    np.save(tmp_path / "states.npy", np.eye(1))
    (tmp_path / "meta.json").write_text('{"format_version": 2, "language": null}')
    (tmp_path / "tokens.tsv").write_text("sentence\ttoken\tword_index\tword\n0\tca\t1\tcafe\u0301\n")
    (tmp_path / "words.txt").write_text("the caf\xe9\n\n \n")
    bundle = read_bundle(tmp_path)
    assert (bundle.words, bundle.language) == ({0: ["the", "caf\xe9"]}, "")


def test_awkward_tokens_stay_text(tmp_path):
    words = ['"', "NA", "null", "007", "<b>", "=1+1", r"$\frac$", "("]
    folder = tmp_path / "<b>name"
    folder.mkdir()
    rows = [f"{s}\t{word}\t{index}\t{word}\t{word}\tNOUN\n" for s in range(3) for index, word in enumerate(words)]
    (folder / "tokens.tsv").write_text("sentence\ttoken\tword_index\tword\tlemma\tupos\n" + "".join(rows))
    (folder / "vocab.txt").write_text("\n".join(words))
    (folder / "trees.ptb").write_text(("(S " + " ".join(f"(NP (N {word}))" for word in words) + ")\n") * 3)
    np.save(folder / "states.npy", np.random.default_rng(0).normal(size=(24, 5)))
    np.save(folder / "embeddings.npy", np.eye(8))
    loaded = read_bundle(folder)
    assert loaded.tokens["token"].tolist() == words * 3 and loaded.vocab == words
    out = tmp_path / "out"
    (out / "figures").mkdir(parents=True)
    (out / "figures" / "mine.png").write_text("the user's")
    assert main(["analyze", str(folder), "--lang", "xx", "--min-count", "2", "--out", str(out)]) == 0
    page = (out / "report.html").read_text()
    assert "&lt;b&gt;name" in page and "<b>name" not in page
    assert {"mine.png", "figure1.png", "figure2.pdf"} <= {path.name for path in (out / "figures").iterdir()}
    for path in out.rglob("*.tsv"):
        assert len(pd.read_csv(path, sep="\t")) == path.read_text().count("\n") - 1
        assert not re.search('(^|\t)["=]', path.read_text(), re.M)


def test_help_and_the_analysis_load_no_toolkit(example, tmp_path):
    program = f"""
import contextlib, sys
from nmt_neighbors.cli import main
with contextlib.suppress(SystemExit):
    main(["--help"])
assert not {{"torch", "fairseq", "pandas"}} & set(sys.modules)
assert main(["neighbors", {str(example / "bundle")!r}, "--out", {str(tmp_path)!r}]) == 0
assert not {{"torch", "fairseq", "spacy", "stanza", "snakemake"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["neighbors.all.parquet", "neighbors.other.parquet"]
