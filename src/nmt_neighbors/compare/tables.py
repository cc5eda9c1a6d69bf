"""The metrics pooled over seeds, and the paired differences between systems."""

import itertools

import numpy as np
import pandas as pd

from nmt_neighbors.compare.estimate import Estimate, interval

_CELL = ["system", "direction", "layer", "part", "space", "view", "metric", "pos", "group", "value"]
_COMPARED = ["space", "view", "metric", "pos", "group"]


def estimate(rows: pd.DataFrame) -> Estimate | None:
    """From one cell's rows, one for each seed; None if any has no resamples."""
    return _estimate(rows["mean"].to_numpy(), rows["deviations"].to_numpy())


def _estimate(means: np.ndarray, deviations: np.ndarray) -> Estimate | None:
    if not len(means) or not all(isinstance(row, np.ndarray) for row in deviations):
        return None
    return Estimate(means, np.stack(list(deviations)))


def highest(metrics: pd.DataFrame) -> pd.DataFrame:
    """The rows of each system's highest analysed layer."""
    layer = metrics["layer"].fillna(-1)
    return metrics[layer == layer.groupby([metrics["system"], metrics["direction"]]).transform("max")]


def summary(metrics: pd.DataFrame) -> pd.DataFrame:
    cells = metrics.groupby(_CELL, sort=False, dropna=False)
    table = cells[["n", "mean", "variance", "chance", "chance_matched", "ci_low", "ci_high"]].mean()
    table.insert(0, "seeds", cells.size())
    ends, numbers = table[["ci_low", "ci_high"]].to_numpy(float, copy=True), cells.ngroup().to_numpy()
    means, deviations = metrics["mean"].to_numpy(), metrics["deviations"].to_numpy()
    for cell, rows in enumerate(np.split(np.argsort(numbers, kind="stable"), np.bincount(numbers).cumsum()[:-1])):
        if len(rows) > 1:
            found = _estimate(means[rows], deviations[rows])
            ends[cell] = interval(found)[1:] if found else np.nan
    table[["ci_low", "ci_high"]] = ends
    return table.assign(n=table["n"].round().astype("Int64")).reset_index()


def differences(metrics: pd.DataFrame) -> pd.DataFrame:
    """`system` less `other_system`, in their highest layers' full states."""
    top, rows = highest(metrics), []
    top = top[(top["part"] == "full") & top["group"].isin(["all", "by_type"])].reset_index(drop=True)
    means, deviations = top["mean"].to_numpy(), top["deviations"].to_numpy()
    for cell, some in top.groupby(["direction", *_COMPARED], sort=False):
        places = {system: some.index[some["system"] == system] for system in some["system"].unique()}
        found = {system: _estimate(means[where], deviations[where]) for system, where in places.items()}
        for (system, ours), (other, theirs) in itertools.combinations(found.items(), 2):
            if ours and theirs:
                result = interval(ours, -theirs)
                verdict = ("not resolved", "higher", "lower")[result.sign]
                rows.append((cell[0], system, other, *cell[1:], len(ours.values), len(theirs.values), *result, verdict))
    columns = ["direction", "system", "other_system", *_COMPARED, "seeds", "other_seeds"]
    table = pd.DataFrame(rows, columns=[*columns, "difference", "ci_low", "ci_high", "verdict"])
    return table.iloc[np.argsort(table.groupby(columns[:3], sort=False).ngroup().to_numpy(), kind="stable")]
