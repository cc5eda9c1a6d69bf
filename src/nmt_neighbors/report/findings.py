"""The conclusions with which the report opens. Each has its numbers, with their own chance levels and controls."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from nmt_neighbors.bundle.contents import LABEL, SAME_WORD
from nmt_neighbors.report import across, cells, contrastive, queries
from nmt_neighbors.report.evidence import Evidence, Figures, Finding, joined
from nmt_neighbors.report.study import SYNTAX, Study, name_of
from nmt_neighbors.report.tables import overview_columns

_AGAINST_CHANCE = {
    1: "more often than by {}",
    -1: "less often than by {}",
    0: "at a rate that cannot be told from {}",
}


class _Topic(NamedTuple):
    metric: str
    view: str
    claim: str  # which goes on with how often that is so
    measure: str


def _topics(study: Study) -> Iterator[_Topic]:
    unit = "word" if study.unit == "word" else "token"
    barred, whose = f"With the same {unit} barred, the share of", "content words' " * study.has_content_words
    yield _Topic("same_token", "all", f"A state's neighbours are the same {unit} again", "Their share")
    yield _Topic(
        "wordnet_related",
        "other",
        "Other neighbours are related in meaning",
        f"{barred} {whose}neighbours that are related in the wordnet, and of another lemma",
    )
    yield _Topic(
        SYNTAX, "other", "Other neighbours stand in a like phrase", f"{barred} brackets that match, in other sentences"
    )
    yield _Topic(
        "embedding",
        "other",
        "Other neighbours are among the nearest embeddings",
        f"{barred} neighbours that are",
    )
    for metric in (metric for metric, _ in study.label_cells if metric.endswith(SAME_WORD)):
        name = metric.removeprefix(LABEL).removesuffix(SAME_WORD)
        yield _Topic(metric, "all", f"Where a word finds itself, it has the same {name}", "The share")


def _chance(row: Any) -> tuple[str, float]:
    return ("chance", row.chance) if pd.isna(row.chance_matched) else ("matched chance", row.chance_matched)


def _how_often(row: Any) -> str:
    if row.metric == "same_token":
        return "most of the time" if row.mean > 0.5 else "less than half of the time"
    name, level = _chance(row)
    if pd.isna(row.ci_low):
        return "at a rate that has no interval"
    return _AGAINST_CHANCE[int(row.ci_low > level) - int(row.ci_high < level)].format(name)


class _OfTopic:
    def __init__(self, study: Study, topic: _Topic, of_text: pd.DataFrame) -> None:
        self._study, self._topic = study, topic
        self._layers = of_text[of_text["view"] == topic.view]
        rows = self._layers[self._layers["metric"] == topic.metric].sort_values("layer", kind="stable")
        self._highest = {row.system: row for row in rows.itertuples()}
        learned = [system for system in study.systems if system in self._highest and not study.is_control(system)]
        self.rows = sorted((self._highest[system] for system in learned or self._highest), key=lambda row: -row.mean)

    def _verdict(self, one: Any, other: Any) -> str | None:
        """Return how the first row stands to the second, or None if their tokens differ."""
        paired = self._study.differences
        cell = paired[(paired[["direction", "metric", "view"]] == [one.direction, one.metric, one.view]).all(axis=1)]
        two = [one.system, other.system]
        verdicts = cell["verdict"][cell["system"].isin(two) & cell["other_system"].isin(two)]
        if verdicts.isna().any():
            return None
        return ("higher" if one.mean > other.mean else "lower") if set(verdicts) & {"higher", "lower"} else "alike"

    def _control(self, row: Any) -> Any:
        return self._highest.get(self._study.untrained(row.system) or "")

    def _conclusion(self) -> str:
        systems: dict[str, list[str]] = {}
        for row in self.rows:
            systems.setdefault(_how_often(row), []).append(row.system)
        is_plain = len(systems) == 1 and len(self._study.systems) == 1
        cases = [how if is_plain else f"{how} in {joined(names)}" for how, names in systems.items()]
        said = f"{self._topic.claim} {'; '.join(cases)}."
        if flat := [
            row.system for row in self.rows if self._control(row) and self._verdict(row, self._control(row)) != "higher"
        ]:
            said += f" Training is not shown to raise that in {joined(flat)}."
        verdict = self._verdict(*self.rows[:2]) if len(self.rows) > 1 else "higher"
        if verdict is None:
            said += " The systems have different tokens, so their order may come from their tokenisers."
        elif verdict == "alike":
            which = f"highest two, {self.rows[0].system} and {self.rows[1].system}," if self.rows[2:] else "two"
            said += f" The {which} cannot be told apart."
        return said

    def _figures(self, row: Any) -> Figures:
        (name, level), own = _chance(row), self._layers[self._layers["system"] == row.system]
        beside = [cells.interval(100 * row.ci_low, 100 * row.ci_high), f"{name} {cells.percent(level)}"]
        if control := self._control(row):
            beside.append(f"untrained {cells.percent(control.mean)}")
        if row.metric == "wordnet_related":
            (whole,) = own[(own["metric"] == "wordnet") & (own["layer"] == row.layer)]["mean"]
            beside.append(f"{cells.percent(whole)} with the query's own lemma")
        best = own.loc[own["mean"][own["metric"] == row.metric].idxmax()]
        if best["mean"] > row.mean + 0.001:
            beside.append(f"highest in layer {best['layer']} with {cells.percent(best['mean'])}")
        is_label = row.metric.startswith(LABEL)
        column = f"{name_of(row.metric)}: {row.view} %" if is_label else overview_columns(self._study)[row.metric]
        where = {
            "direction": row.direction,
            "system": row.system,
            "layer": row.layer if row.layer >= 0 else None,
            "view": row.view,
        }
        text = f"{cells.percent(row.mean)} for {row.system} ({', '.join(filter(None, beside))})"
        return Figures(text, Evidence("labels" if is_label else "overview", where, column))

    def finding(self, subject: str) -> Finding:
        return Finding(subject, self._conclusion(), self._topic.measure, list(map(self._figures, self.rows)))


def _of_claims(study: Study) -> Iterator[Finding]:
    if not study.is_like_the_paper:
        return
    tested = study.verdicts.claims.dropna(subset="direction")
    counts = [
        f"{(tested['verdict'] == verdict).sum()} {verdict}" for verdict in ("supported", "contradicted", "not resolved")
    ]
    figures = [Figures(f"{len(tested)} tests, of which {joined(counts)}", Evidence("claims", {}))]
    if tested["reason"].str.startswith("a verdict needs").all():
        conclusion = "The paper's claims get no verdict, because that needs three seeds of each system."
    else:
        holding = tested.groupby("claim")["verdict"].agg(
            lambda own: "supported" in set(own) and "contradicted" not in set(own)
        )
        conclusion = (
            f"Of the paper's {len(holding)} claims, {holding.sum()} are supported somewhere and contradicted nowhere."
        )
    yield Finding("", conclusion, "By direction and view", figures)


def _of_suites(study: Study) -> Iterator[Finding]:
    rows = contrastive.pooled(study, "all")
    for suite, own in rows.groupby("suite", sort=False) if len(rows) else ():
        ranked = {row.system: row for row in own.sort_values("mean", ascending=False, kind="stable").itertuples()}
        learned = [row for row in ranked.values() if not study.is_control(row.system)] or list(ranked.values())
        figures, unlearned = [], []
        for row in learned:
            beside = [cells.interval(100 * row.ci_low, 100 * row.ci_high), *["guessing 50%"] * row.counts_pairs]
            if control := ranked.get(study.untrained(row.system) or ""):
                beside.append(f"untrained {cells.percent(control.mean)}")
            if row.ci_low <= max(0.5 * row.counts_pairs, control.ci_high if control else 0):
                unlearned.append(row.system)
            where = {"suite": suite, "category": "all", "system": row.system}
            figures.append(
                Figures(
                    f"{cells.percent(row.mean)} for {row.system} ({', '.join(beside)})", Evidence("contrastive", where)
                )
            )
        first = learned[0]
        conclusion = (
            f"On the suite {suite}, {first.system} prefers the reference {cells.percent(first.mean)} of the time."
        )
        conclusion += f" Guessing, or an untrained model, may do as well as {joined(unlearned)}." if unlearned else ""
        yield Finding("", conclusion, "Accuracy", figures)


def of(study: Study) -> list[Finding]:
    findings: list[Finding] = []
    overall = study.headlines(study.averaged.query("part == 'full' and space == 'raw'"))
    for text, rows in overall.groupby("text", sort=False):
        subject = text if len(study.texts) > 1 else ""
        findings += across.findings(study, text, subject)
        findings += [found.finding(subject) for topic in _topics(study) if (found := _OfTopic(study, topic, rows)).rows]
    return [*findings, *_of_suites(study), *_of_claims(study)]


def as_text(study: Study, findings: list[Finding]) -> str:
    """Return the findings for the terminal, with the warnings first."""
    lines = [f"{', '.join(runs)}. {note}" for note, runs in study.warnings.items()]
    return "".join(f"{line}\n" for line in [*lines, *queries.sentences(study), *findings, *study.caveats])
