"""The paired differences between the layers of one system, and its best layer for each metric."""

import itertools
from collections.abc import Iterator
from typing import Any

import pandas as pd

from nmt_neighbors.compare.estimate import Estimate, holm, interval
from nmt_neighbors.compare.tables import RESULT, result, with_content_words

_CELL = ["direction", "system", "part", "space", "view", "metric", "pos"]
LOWER_IS_BETTER = ("concentration", "cross_brackets", "same_language", "alignment_error")


def _by_layer(metrics: pd.DataFrame) -> Iterator[tuple[dict[str, Any], dict[int, Estimate]]]:
    """Each cell that has two or more layers, with their estimates over the seeds that have them all."""
    overall = with_content_words(metrics).query("group == 'all'").dropna(subset="layer")
    cells: dict[tuple[str, ...], dict[int, dict[int, Any]]] = {}  # by cell, layer and seed
    for row in overall.fillna({"seed": -1}).itertuples():
        cell = tuple(getattr(row, name) for name in _CELL)
        cells.setdefault(cell, {}).setdefault(row.layer, {})[row.seed] = row
    for cell, layers in cells.items():
        seeds = sorted(set.intersection(*map(set, layers.values())))
        estimates = {}
        for layer, rows in sorted(layers.items()):
            if estimate := Estimate.of([rows[s].mean for s in seeds], [rows[s].deviations for s in seeds]):
                estimates[layer] = estimate
        if len(estimates) > 1:
            yield dict(zip(_CELL, cell, strict=True)), estimates


def differences(metrics: pd.DataFrame) -> pd.DataFrame:
    """Return each `layer` less each lower `other_layer`, paired by seed."""
    rows = []
    for cell, estimates in _by_layer(metrics):
        for lower, upper in itertools.combinations(estimates, 2):
            difference = estimates[upper] - estimates[lower]
            rows.append((*cell.values(), upper, lower, difference.seeds, *result(interval(difference))))
    return pd.DataFrame(rows, columns=[*_CELL, "layer", "other_layer", "seeds", *RESULT])


def best(metrics: pd.DataFrame) -> pd.DataFrame:
    """The best layer, and those that cannot be told from it.

    The best one is picked after looking, so the comparisons with it are corrected for their number.
    """
    rows = []
    for cell, estimates in _by_layer(metrics):
        means = {layer: estimate.values.mean() for layer, estimate in estimates.items()}
        if max(means.values()) == min(means.values()):
            continue  # such as the share of queries in the lexicon, which no layer changes
        pick = min if cell["metric"] in LOWER_IS_BETTER else max
        winner = pick(means, key=means.__getitem__)
        ours = estimates.pop(winner)
        p_values = holm([interval(ours - theirs).p for theirs in estimates.values()])
        alike = " ".join(str(layer) for layer, p in zip(estimates, p_values, strict=True) if p >= 0.05)
        rows.append((*cell.values(), ours.seeds, winner, *interval(ours).numbers, alike))
    return pd.DataFrame(rows, columns=[*_CELL, "seeds", "best_layer", "mean", "ci_low", "ci_high", "not_told_from"])
