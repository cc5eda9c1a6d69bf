"""The metrics pooled over seeds, and the paired differences between systems."""

import itertools
from typing import Any

import numpy as np
import pandas as pd

from nmt_neighbors.across.metrics import NAMES as ACROSS
from nmt_neighbors.bundle.contents import LABEL
from nmt_neighbors.compare.estimate import SEEDS_FOR_A_VERDICT, Estimate, Interval, interval
from nmt_neighbors.metrics.families import BUILT_IN, COUNTS

_CELL = ["system", "direction", "layer", "part", "space", "view", "metric", "pos", "group", "value"]
_COMPARED = ["space", "view", "metric", "pos", "group"]
RESULT = ["difference", "ci_low", "ci_high", "verdict"]
DIFFERENT_TOKENS = "different tokens"  # such a difference may come from the tokenisers, and gets no verdict
CONTENT = "CONTENT"  # in the column `pos`: all content words together


def result(difference: Interval) -> tuple[Any, ...]:
    """The columns `RESULT`."""
    return *difference.numbers, {-1: "lower", 0: "not resolved", 1: "higher"}[difference.sign]


def about(seeds: int) -> str:
    """Return what a verdict is about, if it rests on so many seeds."""
    return "these models" if seeds < SEEDS_FOR_A_VERDICT else "the systems"


def highest(metrics: pd.DataFrame) -> pd.DataFrame:
    """The rows of each system's highest analysed layer."""
    layer = metrics["layer"].fillna(-1)
    return metrics[layer == layer.groupby([metrics["system"], metrics["direction"]]).transform("max")]


def with_content_words(metrics: pd.DataFrame) -> pd.DataFrame:
    """Return the rows with the group of content words as a part of speech of its own, to be compared as those are."""
    is_content = (metrics["group"] == "content_word") & metrics["value"].eq(1).fillna(False)
    return metrics.assign(pos=metrics["pos"].mask(is_content, CONTENT), group=metrics["group"].mask(is_content, "all"))


def summary(metrics: pd.DataFrame) -> pd.DataFrame:
    cells = metrics.groupby(_CELL, sort=False, dropna=False)
    table = cells[["n", "mean", "variance", "chance", "chance_matched", "ci_low", "ci_high"]].mean()
    table.insert(0, "seeds", cells.size())
    ends, numbers = table[["ci_low", "ci_high"]].to_numpy(float, copy=True), cells.ngroup().to_numpy()
    means, deviations = metrics["mean"].to_numpy(), metrics["deviations"].to_numpy()
    for cell, rows in enumerate(np.split(np.argsort(numbers, kind="stable"), np.bincount(numbers).cumsum()[:-1])):
        if len(rows) > 1:
            pooled = Estimate.of(means[rows], deviations[rows])
            ends[cell] = interval(pooled).numbers[1:] if pooled else np.nan
    # A few seeds far apart can give an interval that reaches past what a share can be.
    names = table.index.get_level_values("metric")
    is_share = (names.isin([*BUILT_IN, *ACROSS]) & ~names.isin(COUNTS)) | names.str.startswith(LABEL)
    is_share &= table["mean"].between(0, 1).to_numpy()
    is_pooled_share = is_share & (table["seeds"].to_numpy() > 1)
    ends[is_pooled_share] = ends[is_pooled_share].clip(0, 1)
    table[["ci_low", "ci_high"]] = ends
    return table.assign(n=table["n"].round().astype("Int64")).reset_index()


def differences(metrics: pd.DataFrame) -> pd.DataFrame:
    """Return each `system` less each `other_system`, in their highest layers' full states."""
    top = highest(with_content_words(metrics))
    top = top[(top["part"] == "full") & top["group"].isin(["all", "by_type"])].reset_index(drop=True)
    means, deviations, tokenization = (top[name].to_numpy() for name in ("mean", "deviations", "tokenization"))
    rows = []
    # A decoder reads another text than the encoders of its direction, so it is not compared with them.
    for (direction, _, *cell), some in top.groupby(["direction", "language", *_COMPARED], sort=False):
        places = {system: some.index[some["system"] == system] for system in some["system"].unique()}
        estimates = {system: Estimate.of(means[where], deviations[where]) for system, where in places.items()}
        for (system, ours), (other, theirs) in itertools.combinations(estimates.items(), 2):
            if ours and theirs:
                outcome, subject = result(interval(ours, -theirs)), about(min(ours.seeds, theirs.seeds))
                if tokenization[places[system][0]] != tokenization[places[other][0]]:
                    outcome, subject = (*outcome[:-1], None), DIFFERENT_TOKENS
                rows.append((direction, system, other, *cell, ours.seeds, theirs.seeds, *outcome, subject))
    pair = ["direction", "system", "other_system"]
    table = pd.DataFrame(rows, columns=[*pair, *_COMPARED, "seeds", "other_seeds", *RESULT, "about"])
    return table.iloc[np.argsort(table.groupby(pair, sort=False).ngroup().to_numpy(), kind="stable")]
