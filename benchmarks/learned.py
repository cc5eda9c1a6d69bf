"""Whether models read their source: BLEU as it is, and with the sources shuffled against the references.

    python benchmarks/learned.py results/demo

Sentences are translated independently, so shuffling the translations is the same as shuffling the sources.
"""

import random
import sys
from pathlib import Path

import pandas as pd

from nmt_neighbors.files.text import read_lines
from nmt_neighbors.models.bleu import score

results = Path(sys.argv[1])
for row in pd.read_csv(results / "bleu.tsv", sep="\t", dtype={"seed": str}).fillna({"seed": "pretrained"}).itertuples():
    language = row.direction.split("-")[1]
    found = list(read_lines(results / f"translations/{row.system}/{row.direction}/{row.seed}/{row.test_set}.txt"))
    references = list(read_lines(results / f"corpus/plain/test.{row.test_set}.{language}"))
    random.Random(0).shuffle(found)
    shuffled = score(found, references, language, "case:lc" in row.signature)["bleu"]
    print(f"{row.system} {row.direction} {row.test_set}: BLEU {row.bleu:.2f}, shuffled {shuffled:.2f}")
