"""The measures across languages, pooled over seeds and compared between systems, layers and spaces."""

import numpy as np
import pandas as pd

from nmt_neighbors.compare import layers, tables
from nmt_neighbors.compare.estimate import Estimate, interval

_NOT_ACROSS = {
    "part": "full",
    "view": "all",
    "group": "all",
    "value": 0,
    "variance": 0.0,
    "chance_matched": np.nan,
}
_ONE = ["system", "layer", "space"]
_OTHER = [f"other_{name}" for name in _ONE]
_DIFFERENCES = ["direction", "metric", "pos", *_ONE, *_OTHER, "seeds", *tables.RESULT, "about"]


def _like_metrics(rows: pd.DataFrame) -> pd.DataFrame:
    """Add the columns of metrics.tsv that have only one value here, so that its comparisons serve."""
    return rows.assign(**_NOT_ACROSS)


def summary(rows: pd.DataFrame) -> pd.DataFrame:
    return tables.summary(_like_metrics(rows)).drop(columns=["part", "view"])


def over_directions(rows: pd.DataFrame) -> pd.DataFrame:
    """Return each model's mean over its directions. Their sentences are split alike, so their deviations add up."""
    cells = rows.groupby(["system", "seed", "layer", "space", "metric", "pos"], sort=False, dropna=False)
    means = (
        cells[["n", "mean", "chance"]].mean().assign(ci_low=np.nan, ci_high=np.nan, direction="mean of the directions")
    )
    estimates = [(estimate := Estimate.of_rows(own)) and estimate.of_these_models() for _, own in cells]
    means[["ci_low", "ci_high"]] = [interval(each).numbers[1:] if each else (np.nan, np.nan) for each in estimates]
    return means.reset_index().assign(deviations=[each and each.deviations[0] for each in estimates])


def best_layers(rows: pd.DataFrame) -> pd.DataFrame:
    return layers.best(_like_metrics(rows)).drop(columns=["part", "view"])


def _between_systems(rows: pd.DataFrame) -> pd.DataFrame:
    """Compare the systems in each layer that they have, and in their highest ones."""
    found = []
    for some in (*(own for _, own in rows.groupby("layer")), tables.highest(rows)):
        table = tables.differences(some).assign(other_space=lambda table: table["space"])
        layer_of = some.groupby(["direction", "system"])["layer"].first()
        for prefix in ("", "other_"):
            runs = pd.MultiIndex.from_frame(table[["direction", f"{prefix}system"]])
            table[f"{prefix}layer"] = layer_of.reindex(runs).array
        found.append(table.assign(seeds=table[["seeds", "other_seeds"]].min(axis=1)))
    return pd.concat(found).drop_duplicates(["direction", "metric", "pos", *_ONE, *_OTHER])


def _between_spaces(rows: pd.DataFrame) -> pd.DataFrame:
    cell, found = ["direction", "metric", "pos", "system", "layer"], []
    for key, own in rows.sort_values("seed").groupby(cell, sort=False, dropna=False):
        centered, raw = (Estimate.of_rows(own[own["space"] == space]) for space in ("centered", "raw"))
        if centered and raw:
            found.append((*key, raw.seeds, *tables.result(interval(centered - raw))))
    table = pd.DataFrame(found, columns=[*cell, "seeds", *tables.RESULT])
    return table.assign(space="centered", other_space="raw", other_layer=table["layer"])


def differences(rows: pd.DataFrame) -> pd.DataFrame:
    """Return each difference in which only the system, only the layer, or only the space changes."""
    rows = _like_metrics(rows)
    between_layers = layers.differences(rows).assign(other_space=lambda table: table["space"])
    within = pd.concat([between_layers, _between_spaces(rows)])
    within = within.assign(other_system=within["system"], about=list(map(tables.about, within["seeds"])))
    table = pd.concat([_between_systems(rows), within], ignore_index=True)[_DIFFERENCES]
    return table.astype(dict.fromkeys(("layer", "other_layer", "seeds"), "Int64"))
