"""The report's tables. Each is empty if nothing that it shows was computed."""

import itertools
from collections.abc import Iterator
from typing import Any

import pandas as pd

from nmt_neighbors.report import paper
from nmt_neighbors.report.cells import with_interval
from nmt_neighbors.report.study import RUN, SYNTAX, Study, name_of

_VIEWS = ("all", "other")
_WITH_CHANCE = ("same_token", "embedding", "wordnet", "wordnet_related", SYNTAX)  # in the overview


def runs_of(rows: pd.DataFrame) -> Iterator[tuple[str, str, pd.DataFrame]]:
    for direction, of_direction in rows.groupby("direction", sort=False):
        for system, of_system in of_direction.groupby("system", sort=False):
            yield direction, system, of_system


def _get(rows: pd.DataFrame, column: str, scale: float = 1, **wanted: str) -> Any:
    for name, value in wanted.items():
        rows = rows[rows[name] == value]
    return rows[column].iloc[0] * scale if len(rows) else None


def measured(rows: pd.DataFrame, name: str, scale: float = 100, **wanted: str) -> dict[str, Any]:
    for column, value in wanted.items():
        rows = rows[rows[column] == value]
    return with_interval(name, *(_get(rows, column, scale) for column in ("mean", "ci_low", "ci_high")))


def with_chance(rows: pd.DataFrame, name: str, **wanted: str) -> dict[str, Any]:
    levels = {f"{name} chance": "chance", f"{name} matched": "chance_matched"}
    return measured(rows, name, 100, **wanted) | {
        key: _get(rows, level, 100, **wanted) for key, level in levels.items()
    }


def frame_of(rows: list[dict[str, Any]]) -> pd.DataFrame:
    frame = pd.DataFrame(rows).dropna(axis=1, how="all")
    return frame.astype({name: "Int64" for name in frame if name in ("queries", "layer") or name.startswith("paper")})


def _in_the_paper(study: Study, system: str, direction: str) -> tuple[str, str]:
    """Return the key of the paper's figures for this system. In a run without its two architectures, none has any."""
    return (study.arch(system) or "") * study.is_like_the_paper, direction


def bleu(study: Study) -> pd.DataFrame:
    scored = pd.DataFrame(
        [row for row in study.background.translations if "bleu" in row],
        columns=[*RUN, "test_set", "bleu", "chrf", "signature"],
    )
    rows, only_in_the_paper = [], []
    for direction, system, scores in runs_of(scored):
        published = dict(
            zip(paper.TEST_SETS, paper.BLEU.get(_in_the_paper(study, system, direction), ()), strict=False)
        )
        base = {"direction": direction, "system": system, "signature": scores["signature"].iloc[0]}
        for name, seeds in scores.groupby("test_set", sort=False):
            sources = study.background.config["corpus"]["test"][name]
            theirs = next((published.pop(known) for known in list(published) if sources == [known]), None)
            ours = {"BLEU": seeds["bleu"].mean(), "chrF": seeds["chrf"].mean()}
            rows.append(base | {"test set": name, **ours, "BLEU in the paper": theirs})
        unsigned = base | {"signature": "the paper, with no signature"}
        only_in_the_paper += [
            unsigned | {"test set": name, "BLEU in the paper": value} for name, value in published.items()
        ]
    return frame_of(rows + only_in_the_paper)


def coverage(study: Study, metric: str) -> pd.DataFrame:
    rows = []
    for direction, system, ours in runs_of(study.select(part="full", group="all", metric=metric)):
        published = paper.COVERAGE[metric].get(_in_the_paper(study, system, direction), [(None, None)] * len(paper.POS))
        for pos, (percent, variance) in zip(paper.POS, published, strict=True):
            if (queries := _get(ours, "n", pos=pos)) is None:
                continue
            row = {"direction": direction, "system": system, "POS": pos, "queries": queries}
            for view in _VIEWS:
                row |= measured(ours, f"{view}: %", pos=pos, view=view)
                for name, column in (("σ²", "variance"), ("chance", "chance"), ("matched", "chance_matched")):
                    if name != "σ²" or study.is_like_the_paper:
                        row[f"{view}: {name}"] = _get(ours, column, 100, pos=pos, view=view)
            rows.append(row | {"paper: %": percent, "paper: σ²": variance})
    return frame_of(rows)


def parseval(study: Study) -> pd.DataFrame:
    names = {
        "parseval_precision": "precision %: overall",
        "equal_length_precision": "precision %: at same length",
        "other_sentence_precision": "precision %: in other sentences",
        "parseval_recall": "recall %",
        "tag_accuracy": "tag accuracy %",
        "matched_brackets": "brackets: matched",
        "cross_brackets": "brackets: crossing",
        "same_length": "same length %",
        "same_subtree": "same phrase %",
    }
    scale, rows = {metric: 100 if "%" in name else 1 for metric, name in names.items()}, []
    for direction, system, ours in runs_of(study.select(part="full", group="all", pos="ALL", metric=list(names))):
        base = {"direction": direction, "system": system}
        for view in _VIEWS:
            row = base | {"view": view, "queries": _get(ours, "n", view=view)}
            for metric, name in names.items():
                row |= measured(ours, name, scale[metric], metric=metric, view=view)
            rows.append(row)
        for label, level in (("chance", "chance"), ("matched chance", "chance_matched")):
            values = {
                name: _get(ours, level, scale[metric], metric=metric, view="other") for metric, name in names.items()
            }
            if pd.notna(values["recall %"]):
                rows.append(base | {"view": label} | values)
        if published := paper.PARSEVAL.get(_in_the_paper(study, system, direction)):
            values = {
                names[metric]: scale[metric] * value
                for metric, value in zip(paper.PARSEVAL_METRICS, published, strict=True)
            }
            rows.append(base | {"view": "paper"} | values)
    return frame_of(rows)


def halves(study: Study) -> pd.DataFrame:
    rows = []
    chosen = study.select(group="all", metric=["embedding", "wordnet"], part=["forward", "backward"])
    for direction, system, ours in runs_of(chosen):
        comparable = _in_the_paper(study, system, direction) == ("lstm", "en-de")
        for view in [*_VIEWS, *(["paper"] if comparable else [])]:
            for index, pos in enumerate(paper.POS):
                values: dict[str, Any] = {}
                for (metric, part), published in paper.HALVES.items():
                    name = f"{metric}: {part} %"
                    ours_too = with_chance(ours, name, metric=metric, part=part, pos=pos, view=view)
                    values |= {name: float(published[index])} if view == "paper" else ours_too
                if any(value is not None for value in values.values()):
                    rows.append({"direction": direction, "system": system, "view": view, "POS": pos} | values)
    return frame_of(rows)


def overview_columns(study: Study) -> dict[str, str]:
    over = "content words" if study.has_content_words else "all queries"
    return {
        "same_token": "same token %",
        "same_sentence": "same sentence %",
        "embedding": "embedding %",
        "wordnet": f"{over}: WordNet %",
        "wordnet_same_lemma": f"{over}: of it same lemma %",
        "wordnet_related": f"{over}: of it related %",
        "in_lexicon": f"{over}: in lexicon %",
        SYNTAX: "PARSEVAL in other sentences %",
    }


def overview(study: Study) -> pd.DataFrame:
    """Every analysed layer, with the metrics that explain the others."""
    shown, rows = overview_columns(study), []
    overall = study.headlines(study.averaged.query("part == 'full' and space == 'raw'"))
    for direction, system, ours in runs_of(overall):
        for (layer, view), some in ours.groupby(["layer", "view"]):
            row = {"direction": direction, "system": system, "layer": layer if layer >= 0 else None, "view": view}
            for metric, name in shown.items():
                row |= (with_chance if metric in _WITH_CHANCE else measured)(some, name, metric=metric)
            rows.append(row)
    return frame_of(rows)


def labels(study: Study) -> pd.DataFrame:
    rows = []
    overall = study.averaged.query("part == 'full' and space == 'raw' and group == 'all' and pos == 'ALL'")
    for direction, system, ours in runs_of(overall[overall["metric"].isin(list(dict(study.label_cells)))]):
        for layer, some in ours.groupby("layer"):
            row = {"direction": direction, "system": system, "layer": layer if layer >= 0 else None}
            for (metric, _), view in itertools.product(study.label_cells, _VIEWS):
                row |= with_chance(some, f"{name_of(metric)}: {view} %", metric=metric, view=view)
            rows.append(row)
    return frame_of(rows)
