"""How often the intervals cover the mean over separate texts, for means and for paired differences.

    python benchmarks/intervals.py results/NAME --texts 20

The results hold two or more systems on one text. Its sentences are dealt at random into separate texts, and each is
searched and measured on its own, in each system's highest layer. The true mean is that of all the other texts.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from nmt_neighbors.analysis.stored import Analysis, StoredRun
from nmt_neighbors.compare import tables
from nmt_neighbors.metrics.measure import Measurement, Provenance
from nmt_neighbors.search import lists

ROW = ["system", "view", "metric", "pos", "group", "value"]


def dealt_texts(stored: StoredRun, text_of_line: np.ndarray) -> Iterator[pd.DataFrame]:
    whole, states = stored.annotated, stored.states(stored.top).states
    for text in np.unique(text_of_line):
        lines = np.flatnonzero(text_of_line == text)
        rows = np.flatnonzero(text_of_line[whole.tokens["sentence"]] == text)
        tokens = whole.tokens.iloc[rows].reset_index(drop=True)
        tokens["sentence"] = np.searchsorted(lines, tokens["sentence"])
        trees = whole.trees and [whole.trees[line] for line in lines[lines < len(whole.trees)]]
        bundle = replace(whole, states=states[rows], tokens=tokens, trees=trees, meta={}, words=None)
        deep = lists.find(bundle, stored.settings, deep=True).lists
        measurement = Measurement(stored.run, bundle, stored.relations, stored.settings, Provenance())
        measurement.add(bundle, lambda part, view, deep=deep: deep[part, view], {}, layer=None, highest=False)
        yield measurement.table().assign(text=text, language=stored.run.language, tokenization="the same")


def coverage(rows: pd.DataFrame, texts: int) -> pd.DataFrame:
    """For each row that all texts have and that varies: the share covered, and the width over ±1.96 deviations."""
    rows = rows.dropna(subset="ci_low").fillna({"value": 0})
    cells = rows.groupby(ROW)["mean"]
    rows = rows.assign(count=cells.transform("size"), centre=cells.transform("mean"), spread=cells.transform("std"))
    rows = rows[(rows["count"] == texts) & (rows["spread"] > 1e-9)]
    # A text pulls the centre towards itself. This distance from it has the variance of that from the true mean.
    truth = rows["mean"] + (rows["centre"] - rows["mean"]) * (texts / (texts - 1)) ** 0.5
    covered = 100 * truth.between(rows["ci_low"], rows["ci_high"])
    return rows.assign(covered=covered, width=(rows["ci_high"] - rows["ci_low"]) / (2 * 1.96 * rows["spread"]))


def one_deal(runs: list[StoredRun], texts: int, together: int, seed: int) -> pd.DataFrame:
    lines = max(stored.annotated.tokens["sentence"].max() for stored in runs) + 1
    text_of_run = np.random.default_rng(seed).permutation(lines // together + 1) % texts
    text_of_line = text_of_run[np.arange(lines) // together]
    means = pd.concat(table for stored in runs for table in dealt_texts(stored, text_of_line))
    differences = pd.concat(tables.differences(rows) for _, rows in means.groupby("text"))
    differences = differences.rename(columns={"difference": "mean"}).assign(value=0)
    differences["system"] += " less " + differences["other_system"]
    kinds = {"means": means.drop(columns="deviations"), "differences": differences}
    return pd.concat(coverage(rows, texts).assign(kind=kind) for kind, rows in kinds.items())


def show(rows: pd.DataFrame, by: str) -> None:
    with_total = pd.concat([rows, rows.assign(**{by: "overall"})])
    table = with_total.pivot_table(["covered", "width"], by, "kind", {"covered": "mean", "width": "median"}, sort=False)
    print(table.round(2).to_string(), end="\n\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("--texts", type=int, default=20)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2], help="the sentences are dealt once for each")
    parser.add_argument("--together", type=int, default=1, help="deal runs of so many sentences, like documents")
    parser.add_argument("--out", type=Path, help="a Parquet file for every interval")
    options = parser.parse_args()
    runs = Analysis(options.results).runs
    rows = pd.concat(one_deal(runs, options.texts, options.together, seed) for seed in options.seeds)
    if options.out:
        rows.to_parquet(options.out)
    print("The group `all`, in both views and for every part of speech:")
    show(rows[rows["group"] == "all"], "metric")
    print("Every group:")
    show(rows, "group")


if __name__ == "__main__":
    main()
