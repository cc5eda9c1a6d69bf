"""Teacher-forced scores against the toolkits' own."""

import math
import re
import subprocess
import sys

import numpy as np
import pytest
import toy

from nmt_neighbors.contrastive import accuracy, scoring, suite
from nmt_neighbors.corpus import subwords
from nmt_neighbors.models.opening import open_model
from nmt_neighbors.models.sources import TrainedFolder

PAIRS = toy.pairs(12, seed=5)
ENTRIES = [
    {"source": source, "reference": reference, "errors": [{"contrastive": wrong} for _, wrong in PAIRS[n + 1 : n + 4]]}
    for n, (source, reference) in enumerate(PAIRS)
]


@pytest.mark.parametrize("arch", toy.MODELS)
def test_scores_equal_fairseqs_score_reference(trained, arch, tmp_path):
    folder, split = trained(arch), subwords.Segmenter(trained(arch) / "bpe.codes").split
    lines = [(entry["source"], target) for entry in ENTRIES for target in suite.targets(entry)]
    for language, name, side in zip(("en", "de"), ("source", "target"), zip(*lines, strict=True), strict=True):
        pieces = ([piece for word in line.replace(".", " .").split() for piece in split(word)] for line in side)
        (tmp_path / f"test.en-de.{language}").write_text("".join(" ".join(line) + "\n" for line in pieces))
        (tmp_path / f"dict.{language}.txt").write_bytes((folder / f"{name}.dict").read_bytes())
    start = "import nmt_neighbors.toolkit.plugin; from fairseq_cli.generate import cli_main; cli_main()"
    options = (
        f"{tmp_path} --path {folder}/model.pt -s en -t de --dataset-impl raw --score-reference --batch-size 1 --cpu"
    )
    done = subprocess.run([sys.executable, "-c", start, *options.split()], capture_output=True, text=True)
    theirs = {int(n): -float(score) * math.log(2) for n, score in re.findall(r"(?m)^H-(\d+)\t(\S+)", done.stdout)}
    assert len(theirs) == len(lines), done.stderr[-3000:]
    model = open_model(TrainedFolder(folder), "en-de")
    for batch in (1, 40, 5000):
        np.testing.assert_allclose(
            scoring.score(model, ENTRIES, True, batch), [theirs[n] for n in sorted(theirs)], atol=2e-5
        )
    lengths = [len(line.split()) + 1 for line in (tmp_path / "test.en-de.de").read_text().splitlines()]
    np.testing.assert_allclose(
        scoring.score(model, ENTRIES, False), [theirs[n] * size for n, size in enumerate(lengths)], rtol=1e-4
    )


def test_each_source_is_encoded_once(trained):
    model, encoded = open_model(TrainedFolder(trained("transformer")), "en-de"), []
    model._model.encoder.register_forward_hook(lambda _, inputs, output: encoded.append(len(inputs[0])))
    scoring.score(model, ENTRIES * 2, True, batch_pieces=30)
    assert sum(encoded) == len(ENTRIES)


def test_ties_and_long_lines_count_as_wrong(trained):
    entries = [
        {"source": "The dog", "reference": "Der 日", "errors": [{"contrastive": "Der 本"}]},
        {"source": "The dog", "reference": "Der Hund", "errors": [{"contrastive": "Hund " * 1100}]},
    ]
    scores = scoring.score(open_model(TrainedFolder(trained("lstm")), "en-de"), entries, True)
    assert scores[0] == scores[1] < scores[2] == scores[3] == math.inf
    assert accuracy.table(entries, scores).iloc[0][["correct", "total"]].tolist() == [0, 2]
    assert [note[:9] for note in accuracy.caveats(entries, scores)] == ["1 contras", "1 entries"]
