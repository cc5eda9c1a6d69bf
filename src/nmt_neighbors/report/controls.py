"""The tables that the paper lacks: breakdowns, geometry and overlap."""

import re
from typing import Any

import pandas as pd

from nmt_neighbors.metrics import geometry as spaces
from nmt_neighbors.report.cells import with_interval
from nmt_neighbors.report.examples import in_context
from nmt_neighbors.report.study import MEANING, SYNTAX, Study
from nmt_neighbors.report.tables import frame_of, runs_of, with_chance

MAIN = {
    "same_token": "same token %",
    "embedding": "embedding %",
    "wordnet": "WordNet %",
    "wordnet_related": "related lemma %",
    SYNTAX: "PARSEVAL in other sentences %",
}
_SEED = re.compile(r", seed \d+(?=, layer \d+$|$)")  # in a row's name in the table of overlap


def headline_columns(study: Study) -> dict[str, str]:
    """Return `MAIN`, with the metrics of meaning under the heading of content words where they are over those."""
    return {
        metric: "content words: " * (metric in MEANING and study.has_content_words) + name
        for metric, name in MAIN.items()
    }


def _compare(variants: dict[str, pd.DataFrame], heading: str, names: dict[str, str]) -> pd.DataFrame:
    everything = pd.concat(rows.assign(variant=name) for name, rows in variants.items())
    rows = []
    for direction, system, ours in runs_of(everything.query("part == 'full' and pos == 'ALL'")):
        for (view, variant), some in ours.sort_values("view", kind="stable").groupby(["view", "variant"], sort=False):
            row = {"direction": direction, "system": system, "view": view, heading: variant, "n": some["n"].max()}
            rows.append(row | {k: v for m, name in names.items() for k, v in with_chance(some, name, metric=m).items()})
    return frame_of(rows)


def breakdowns(study: Study) -> pd.DataFrame:
    variants = {
        "tokens": study.select(group="all"),
        "types": study.select(group="by_type"),
        "whole words": study.select(group="whole_word", value=1),
        "pieces": study.select(group="whole_word", value=0),
        "content words": study.select(group="content_word", value=1),
    }
    if study.unit == "word":
        del variants["whole words"], variants["pieces"]
    return _compare(variants, "mean over", MAIN)


def standardized(study: Study) -> pd.DataFrame:
    variants = {space: study.headlines(study.select(space=space)) for space in ("raw", "standardized")}
    return _compare(variants, "space", headline_columns(study)) if len(variants["standardized"]) else pd.DataFrame()


def geometry(study: Study) -> pd.DataFrame:
    rows = []
    for direction, system, ours in runs_of(spaces.table(study.runs).query("part == 'full'")):
        for (layer, space), some in ours.groupby(["layer", "space"], dropna=False):
            row = {"direction": direction, "system": system, "layer": layer, "space": space}
            row["random cosine"] = some["random_cosine"].mean()
            row |= {f"top {n} share %": 100 * some[f"top_{n}_share"].mean() for n in (1, 5)}
            rows.append(row | {f"hubness, {view}": own["hubness"].mean() for view, own in some.groupby("view")})
    return frame_of(rows)


def hubs(study: Study) -> pd.DataFrame:
    rows: list[dict[str, Any]] = []
    for (direction, system), run in study.first_seeds.items():
        full = [row for row in run["geometry"] if (row["part"], row["space"]) == ("full", "raw")]
        for of_view in full[-2:]:  # the highest layer's two views
            row = {"direction": direction, "system": system, "view": of_view["view"]}
            rows += [
                row | {"lists": hub["lists"], "token": " ".join(in_context(hub, 3).split())}
                for hub in of_view["hubs"][:3]
            ]
    return frame_of(rows)


def _are_apart(study: Study, pair: Any) -> bool:
    """Whether the two are layers of one system with another analysed layer between them."""
    if pair.system != pair.other_system or pd.isna(pair.layer):
        return False
    analysed = sorted(set(study.averaged["layer"][study.averaged["system"] == pair.system]))
    return analysed.index(pair.other_layer) - analysed.index(pair.layer) > 1


def _is_below_the_top(study: Study, pair: Any) -> bool:
    """Whether the two are lower layers of two models, which the chapter on changes draws."""
    if (
        pd.isna(pair.layer)
        or pd.isna(pair.other_layer)
        or (pair.system, str(pair.seed)) == (pair.other_system, str(pair.other_seed))
    ):
        return False
    return (pair.layer, pair.other_layer) != (study.top_layers[pair.system], study.top_layers[pair.other_system])


def overlap(study: Study) -> pd.DataFrame:
    def name(system: str, seed: Any, layer: Any) -> str:
        of_seed = f", seed {seed}" if study.seeds > 1 and pd.notna(seed) else ""
        return system + of_seed + (f", layer {layer}" if pd.notna(layer) else "")

    rows: dict[tuple[str, ...], dict[str, Any]] = {}
    for pair in study.overlap.query("space == 'raw'").itertuples():
        if _are_apart(study, pair) or _is_below_the_top(study, pair):
            continue
        one = name(pair.system, pair.seed, pair.layer)
        other = name(pair.other_system, pair.other_seed, pair.other_layer)
        row = rows.setdefault((pair.direction, one, other), {"direction": pair.direction, "one": one, "other": other})
        row |= with_interval(f"{pair.view}: %", 100 * pair.overlap, 100 * pair.ci_low, 100 * pair.ci_high)
    return frame_of(list(rows.values()))


def overlap_over_seeds(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each two systems or layers, since a row for each two seeds would run to hundreds."""
    one, other = (table[side].str.replace(_SEED, "", regex=True) for side in ("one", "other"))
    pooled = table.assign(one=one, other=other.where(one != other, "another seed of it"))
    # The interval of several pairs is the hull of theirs.
    how = {name: {"low": "min", "high": "max"}.get(name.split()[-1], "mean") for name in table if "%" in name}
    return pooled.groupby(["direction", "one", "other"], sort=False, as_index=False).agg(how)
