"""Input at and past the limits gives a result, or an error that names the cause."""

import os
import subprocess
import sys

import bundles
import families
import numpy as np
import pandas as pd
import pytest

import nmt_neighbors
from nmt_neighbors import InputError
from nmt_neighbors.cli import main
from nmt_neighbors.corpus import xml_text
from nmt_neighbors.corpus.sources import Source, read_rows
from nmt_neighbors.models.opening import open_model
from nmt_neighbors.models.sources import HuggingFaceFolder

pytestmark = pytest.mark.usefixtures("no_figures")
COMMAND = [sys.executable, "-c", "import sys; from nmt_neighbors.cli import main; sys.exit(main())"]
PLAIN = ["--lang", "en", "--lexicon", "none", "--parser", "none", "--min-count", "3"]


@pytest.mark.parametrize("name", ["model.safetensors", "config.json"])
def test_a_model_file_that_was_cut_short(tmp_path, name):
    folder = families.tiny("m2m", tmp_path / "model")
    (folder / name).write_bytes((folder / name).read_bytes()[:200])
    with pytest.raises(InputError, match="cut short or damaged"):
        open_model(HuggingFaceFolder(folder), "en")


def test_states_in_extended_precision_give_the_lists_of_float64(tmp_path):
    states = np.random.default_rng(0).normal(size=(40, 8))
    expected = nmt_neighbors.neighbors(states, ["a", "b"] * 20)
    pd.testing.assert_frame_equal(nmt_neighbors.neighbors(states.astype(np.longdouble), ["a", "b"] * 20), expected)
    bundle = bundles.write(tmp_path / "bundle", bundles.text())
    for name in ("states.npy", "embeddings.npy"):
        np.save(bundle / name, np.load(bundle / name).astype(np.longdouble))
    assert main(["analyze", str(bundle), *PLAIN, "--out", str(tmp_path / "out")]) == 0


def test_a_text_whose_every_tree_is_too_large_has_no_parseval(tmp_path):
    text = [["dog", "bird", "sees", "the"] * 260] * 2
    bundle = bundles.write(tmp_path / "bundle", text)
    (bundle / "trees.ptb").write_text("".join(f"(S {' '.join(f'(NN {w})' for w in words)})\n" for words in text))
    assert main(["analyze", str(bundle), *PLAIN, "--out", str(tmp_path / "out")]) == 0
    assert "parseval_precision" not in set(nmt_neighbors.load(tmp_path / "out").metrics["metric"])
    assert "over 1,000 words and phrases" in (tmp_path / "out/report.html").read_text()
    assert main(["show", str(tmp_path / "out"), "dog"]) == 0


def test_show_in_an_ascii_locale(tmp_path):
    text = [[word.replace("dog", "bär") for word in words] for words in bundles.text()]
    assert main(["analyze", str(bundles.write(tmp_path / "b", text)), *PLAIN, "--out", str(tmp_path / "out")]) == 0
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "[[bär]]" in subprocess.check_output([*COMMAND, "show", tmp_path / "out", "bär"], env=ascii_only).decode()


def test_the_memory_that_is_in_use_counts_against_the_limit(tmp_path):
    bundle = bundles.write(tmp_path / "bundle", [["a", "b", "c"]] * 1000)
    limited = ["bash", "-c", 'ulimit -v 2400000; exec "$@"', "bash", *COMMAND]
    done = subprocess.run(
        [*limited, "neighbors", bundle, "--k", "2990", "--out", tmp_path / "out"], capture_output=True
    )
    assert b"need about 1.4 GB" in done.stderr and b"Traceback" not in done.stderr


def test_an_endless_line_is_refused_from_its_start(tmp_path, monkeypatch):
    (tmp_path / "text").write_text("a" * 5_000_000)
    parsed = []
    monkeypatch.setattr(xml_text.ElementTree.XMLPullParser, "feed", lambda parser, data: parsed.append(len(data)))
    with pytest.raises(InputError, match="line 1: over 100,000 characters"):
        list(read_rows(Source({"en": tmp_path / "text"}), ["en"]))
    assert 0 < sum(parsed) <= 100_000
