"""The few sentences with which the report opens. Each is computed from the tables, and links to its evidence."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from nmt_neighbors.bundle.contents import LABEL, SAME_WORD
from nmt_neighbors.report import cells, contrastive, queries
from nmt_neighbors.report.study import SYNTAX, Study

_MOST_NAMED = 4  # systems in one sentence


class Finding(NamedTuple):
    text: str  # the analysed text that it is about; empty if it is about all, or there is only one
    sentence: str
    evidence: str  # an item's file name


def _percent(share: float) -> str:
    return f"{cells.text(100 * float(share))}%"


def _joined(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def _each(rows: pd.DataFrame) -> str:
    """List the systems' means, highest first. Of many systems, only the two ends."""
    named = [f"{_percent(row.mean)} for {row.system}" for row in rows.itertuples()]
    return _joined(named) if len(named) <= _MOST_NAMED else f"from {named[-1]} to {named[0]}"


def _span(shares: pd.Series) -> str:
    return " to ".join(dict.fromkeys([_percent(shares.min()), _percent(shares.max())]))


def _against_chance(rows: pd.DataFrame) -> str:
    level = "chance_matched" if rows["chance_matched"].notna().all() else "chance"
    name = "matched chance" if level == "chance_matched" else "chance"
    not_above = list(rows["system"][rows["ci_low"] <= rows[level]])
    if not not_above:
        return f" {name.capitalize()} is {_span(rows[level])}."
    who = f"{_joined(not_above)} {'is' if len(not_above) == 1 else 'are'} not"
    return f" {name.capitalize()} is {_span(rows[level])}, and {who} shown to be above it."


class _OfText:
    def __init__(self, study: Study, rows: pd.DataFrame) -> None:
        self._study = study
        learned = rows[~rows["system"].map(study.is_control)]
        self._rows = (learned if len(learned) else rows).sort_values("mean", ascending=False, kind="stable")

    def _of(self, metric: str, view: str) -> pd.DataFrame:
        return self._rows[(self._rows["metric"] == metric) & (self._rows["view"] == view)]

    def _lead(self, rows: pd.DataFrame) -> str:
        """A remark if the first two cannot be told apart, so that their order is not read as a ranking."""
        if len(rows) < 2:
            return ""
        first, paired = rows.iloc[0], self._study.differences
        two = list(rows["system"].iloc[:2])
        same_cell = (paired[["direction", "metric", "view"]] == first[["direction", "metric", "view"]]).all(axis=1)
        verdicts = paired["verdict"][same_cell & paired["system"].isin(two) & paired["other_system"].isin(two)]
        if verdicts.isna().any():
            return " They have different tokens, so their order may come from their tokenisers."
        return "" if set(verdicts) & {"higher", "lower"} else " The highest two cannot be told apart."

    def _ranked(self, start: str, rows: pd.DataFrame) -> str:
        return f"{start} {_each(rows)}.{_against_chance(rows)}{self._lead(rows)}"

    def __iter__(self) -> Iterator[tuple[str, str]]:
        unit = "word" if self._study.unit == "word" else "token"
        whose = "content words' neighbours" if self._study.has_content_words else "neighbours"
        if len(same := self._of("same_token", "all")):
            sentence = f"The share of a state's neighbours that are the same {unit} again is {_each(same)}."
            if len(wordnet := self._of("wordnet", "all")):
                related = _span(self._of("wordnet_related", "all")["mean"]).replace("%", "")
                sentence += f" WordNet covers {_span(wordnet['mean'])} of {whose}; other lemmas give {related} points."
            yield sentence, "overview"
        barred = f"With the same {unit} barred,"
        for metric, start, evidence in (
            ("wordnet", f"{barred} the share of {whose} that WordNet covers is", "overview"),
            ("wordnet_related", "Of that, related words with another lemma give", "overview"),
            ("embedding", f"{barred} the nearest embeddings cover", "table2"),
            (SYNTAX, f"{barred} PARSEVAL precision with neighbours in other sentences is", "table4"),
        ):
            if len(rows := self._of(metric, "other")):
                yield self._ranked(start, rows), evidence
        for metric in (metric for metric, _ in self._study.label_cells if metric.endswith(SAME_WORD)):
            name = metric.removeprefix(LABEL).removesuffix(SAME_WORD)
            if len(rows := self._of(metric, "all")):
                yield self._ranked(f"Where a word finds itself, the share with the same {name} is", rows), "labels"


def _of_claims(study: Study) -> Iterator[Finding]:
    tested = study.verdicts.claims.dropna(subset="direction")
    if not len(tested):
        return
    if tested["reason"].str.startswith("a verdict needs").all():
        yield Finding("", "The paper's claims get no verdict, because that needs three seeds of each system.", "claims")
        return
    counts: Any = tested["verdict"].value_counts()
    tally = _joined(
        [f"{counts.get(verdict, 0)} {verdict}" for verdict in ("supported", "contradicted", "not resolved")]
    )
    yield Finding("", f"The paper's claims have {len(tested)} tests, by direction and view: {tally}.", "claims")


def _of_suites(study: Study) -> Iterator[Finding]:
    rows = contrastive.pooled(study, "all")
    for suite, own in rows.groupby("suite", sort=False) if len(rows) else ():
        ranked = own.sort_values("mean", ascending=False, kind="stable")
        yield Finding("", f"Accuracy on the contrastive suite {suite} is {_each(ranked)}.", "contrastive")


def of(study: Study) -> list[Finding]:
    findings = []
    for text, rows in study.headlines(study.select(part="full")).groupby("text", sort=False):
        findings += [Finding(text if len(study.texts) > 1 else "", *stated) for stated in _OfText(study, rows)]
    return [*findings, *_of_suites(study), *_of_claims(study)]


def as_text(study: Study, findings: list[Finding]) -> str:
    """Return the findings for the terminal, with the warnings first."""
    lines = [f"{', '.join(runs)}. {note}" for note, runs in study.warnings.items()]
    lines += queries.sentences(study)
    lines += [f"{finding.text}: {finding.sentence}" if finding.text else finding.sentence for finding in findings]
    return "".join(f"{line}\n" for line in [*lines, *study.caveats])
