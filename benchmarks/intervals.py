"""How often the intervals cover the mean over separate texts, for means and for paired differences.

    python benchmarks/intervals.py results/NAME --texts 20
    python benchmarks/intervals.py results/NAME --across de-en

The results hold two or more systems on one text. Its sentences are dealt at random into separate texts, and each is
searched and measured on its own, in each system's highest layer. The true mean is that of all the other texts.
With --across, the measures across that direction's languages are taken instead, in every layer and both spaces.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from nmt_neighbors.across import links
from nmt_neighbors.across import measure as across_measure
from nmt_neighbors.across import search as across_search
from nmt_neighbors.across.concepts import Concepts
from nmt_neighbors.across.sides import Sides, in_each_space, mean_state
from nmt_neighbors.analysis.across import StoredAcross, runs_across
from nmt_neighbors.analysis.stored import Analysis, StoredRun
from nmt_neighbors.bundle.contents import Bundle
from nmt_neighbors.compare import across, tables
from nmt_neighbors.files import formats
from nmt_neighbors.metrics.context import Context
from nmt_neighbors.metrics.measure import Measurement, Provenance
from nmt_neighbors.search import lists

ROW = ["view", "metric", "pos", "group", "value"]
ROW += [prefix + name for prefix in ("", "other_") for name in ("system", "layer", "space")]


def excerpt(whole: Bundle, lines: np.ndarray) -> tuple[Bundle, np.ndarray]:
    """Return these lines as a text of their own, and its rows in the whole."""
    rows = np.flatnonzero(whole.tokens["sentence"].isin(lines))
    tokens = whole.tokens.iloc[rows].reset_index(drop=True)
    tokens["sentence"] = np.searchsorted(lines, tokens["sentence"])
    trees = whole.trees and [whole.trees[line] for line in lines[lines < len(whole.trees)]]
    return replace(whole, tokens=tokens, trees=trees, meta={}, words=None), rows


def dealt_texts(stored: StoredRun, text_of_line: np.ndarray) -> Iterator[pd.DataFrame]:
    states = stored.states(stored.top).states
    for text in np.unique(text_of_line):
        bundle, rows = excerpt(stored.annotated, np.flatnonzero(text_of_line == text))
        bundle.states = states[rows]
        deep = lists.find(bundle, stored.settings, deep=True).lists
        measurement = Measurement(stored.run, bundle, stored.relations, stored.settings, Provenance())
        measurement.add(bundle, lambda part, view, deep=deep: deep[part, view], {}, layer=None, highest=False)
        yield measurement.table().assign(text=text, language=stored.run.language, tokenization="the same")


def dealt_pairs(stored: StoredAcross, text_of_line: np.ndarray) -> Iterator[pd.DataFrame]:
    settings, wordnets = (
        stored.settings,
        [formats.read_table(stored.folder / path)[0] for path in stored.files.concepts],
    )
    for text in np.unique(text_of_line):
        lines = np.flatnonzero(text_of_line == text)
        bundles, rows = zip(*(excerpt(side.annotated, lines) for side in (stored.source, stored.target)), strict=True)
        sides, gold = Sides(*bundles), stored.gold
        if gold is not None:
            gold = gold[gold["sentence"].isin(lines)].assign(
                sentence=lambda own, lines=lines: lines.searchsorted(own["sentence"])
            )
        concepts = Concepts(*(Context(side, None, settings.k) for side in bundles), wordnets) if wordnets else None
        measurement = across_measure.Measurement(stored.run, sides, settings, gold, concepts, {})
        for layer in stored.layers:
            states = [whole[own] for whole, own in zip(stored.states(layer), rows, strict=True)]
            spaces = in_each_space(states, list(map(mean_state, states)))
            for space, found in across_search.find(sides, states, settings).items():
                measurement.add(layer, space, found, links.align(sides, spaces[space], sides.paired_lines))
        yield measurement.table().assign(text=text, language=stored.run.language, tokenization="the same")


def coverage(rows: pd.DataFrame, texts: int) -> pd.DataFrame:
    """For each row that all texts have and that varies: the share covered, and the width over ±1.96 deviations."""
    rows = rows.dropna(subset="ci_low")
    cells = rows.groupby([name for name in ROW if name in rows], dropna=False)["mean"]
    rows = rows.assign(count=cells.transform("size"), centre=cells.transform("mean"), spread=cells.transform("std"))
    rows = rows[(rows["count"] == texts) & (rows["spread"] > 1e-9)]
    # A text pulls the centre towards itself. This distance from it has the variance of that from the true mean.
    truth = rows["mean"] + (rows["centre"] - rows["mean"]) * (texts / (texts - 1)) ** 0.5
    covered = 100 * truth.between(rows["ci_low"], rows["ci_high"])
    return rows.assign(covered=covered, width=(rows["ci_high"] - rows["ci_low"]) / (2 * 1.96 * rows["spread"]))


def one_deal(analysis: Analysis, options: argparse.Namespace, seed: int) -> pd.DataFrame:
    lines = max(stored.text.line_count for stored in analysis.runs)
    text_of_run = np.random.default_rng(seed).permutation(lines // options.together + 1) % options.texts
    text_of_line = text_of_run[np.arange(lines) // options.together]
    if options.across:
        runs = [stored for stored in runs_across(analysis) if stored.run.direction == options.across]
        means = pd.concat(table for stored in runs for table in dealt_pairs(stored, text_of_line))
    else:
        means = pd.concat(table for stored in analysis.runs for table in dealt_texts(stored, text_of_line))
    compare = across.differences if options.across else tables.differences
    differences = pd.concat(compare(rows.reset_index(drop=True)) for _, rows in means.groupby("text"))
    kinds = {
        "means": means.drop(columns="deviations"),
        "differences": differences.rename(columns={"difference": "mean"}),
    }
    return pd.concat(coverage(rows, options.texts).assign(kind=kind) for kind, rows in kinds.items())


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
    parser.add_argument("--across", metavar="DIRECTION")
    options = parser.parse_args()
    rows = pd.concat(one_deal(Analysis(options.results), options, seed) for seed in options.seeds)
    if options.out:
        rows.to_parquet(options.out)
    if options.across:
        print("Over all queries:")
        show(rows[rows["pos"] == "ALL"], "metric")
        print("By part of speech:")
        show(rows[rows["pos"] != "ALL"], "metric")
    else:
        print("The group `all`, in both views and for every part of speech:")
        show(rows[rows["group"] == "all"], "metric")
        print("Every group:")
        show(rows, "group")


if __name__ == "__main__":
    main()
