"""Counting right decisions as the suites' authors do, with intervals."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nmt_neighbors.contrastive import suite
from nmt_neighbors.contrastive.suite import Entry
from nmt_neighbors.errors import InputError
from nmt_neighbors.files.text import read_lines

COUNTS = ["group", "value", "correct", "total", "accuracy"]
_ABOVE = {n: f">{n // 1000}k" if n >= 1000 else f">{n}" for n in (10000, 5000, 2000, 1000, 500, 200, 100, 50, 20)}
_GROUPS = ["all", "per_entry", "phenomenon", "type", "distance", "agreement_distance", "frequency", "origin"]
_GROUPS += ["sense", "in_training"]
_ORDER = ["0-20", *map(str, range(16)), ">15", ">2", ">5", ">10", *reversed(_ABOVE.values())]
_Z = 1.959964


def read_scores(path: Path, entries: list[Entry]) -> list[float]:
    lines = [line.strip() for line in read_lines(path)]
    while lines and not lines[-1]:
        lines.pop()
    scores = []
    for number, line in enumerate(lines, 1):
        try:
            scores.append(float(line.replace("_", " ")))
        except ValueError:
            raise InputError(
                f"{path}, line {number}: '{line[:40]}' is not a number; give one score a line, with a decimal point"
            ) from None
        if math.isnan(scores[-1]):
            raise InputError(f"{path}, line {number}: the score is NaN; score that line again, in float32")
    if len(scores) != (needed := suite.line_count(entries)):
        ends = np.cumsum([1 + len(entry["errors"]) for entry in entries])
        where = (
            f"it ends before line {len(scores) + 1}, in entry {np.searchsorted(ends, len(scores), 'right') + 1}"
            if len(scores) < needed
            else f"line {needed + 1} is the first too many"
        )
        raise InputError(
            f"{path} has {len(scores)} scores but the suite needs {needed}: {where}. For each of the {len(entries)} "
            "entries give the reference's score, then that of each contrastive translation"
        )
    return scores


def _frequency(count: int, lowest: str | None = None) -> str:
    bins = _ABOVE if lowest else _ABOVE | {10: ">10", 5: ">5", 2: ">2"}
    return next((name for bound, name in bins.items() if count > bound), lowest or str(count))


def _of_pair(error: dict[str, Any]) -> Iterator[tuple[str, str]]:
    kind = str(error.get("type", "contrastive"))
    yield "type", kind
    if kind in (suite.AGREEMENT, suite.WORD_SENSE):
        yield "phenomenon", "agreement" if kind == suite.AGREEMENT else "word_sense"
    if error.get("distance") is not None:
        distance = int(float(error["distance"]))
        for group in ("distance", "agreement_distance")[: 1 + (kind == suite.AGREEMENT)]:
            yield group, str(distance) if distance <= 15 else ">15"
    if error.get("frequency") is not None:
        yield "frequency", _frequency(int(float(error["frequency"])))


def _of_sense(entry: Entry) -> Iterator[tuple[str, str]]:
    yield "phenomenon", "word_sense"
    yield "sense", f"{entry['ambig word']}:{entry['sense']}"
    if entry.get("origin"):
        yield "origin", re.sub(r"\.\d+$", "", str(entry["origin"]))
    if (frequency := suite.sense_frequency(entry)) is not None:
        yield "frequency", _frequency(int(str(frequency).split("/")[0]), "0-20")


def _decisions(entries: list[Entry], scores: list[float], seen: list[bool] | None) -> Iterator[tuple[Any, ...]]:
    """Yield each decision's group, value and source, and whether the reference has the strictly lowest score."""
    senses, remaining = suite.is_about_senses(entries), iter(scores)
    for number, entry in enumerate(entries):
        reference = next(remaining)
        right = [reference < next(remaining) for _ in entry["errors"]]
        shared = [("all", ""), *([("in_training", "yes" if seen[number] else "no")] if seen else [])]
        if senses:
            units = [([*shared, *_of_sense(entry)], all(right))]
        else:
            units = [([*shared, *_of_pair(error)], won) for error, won in zip(entry["errors"], right, strict=True)]
            units += [([("per_entry", "")], all(right))] * bool(right)
        for labels, won in units:
            yield from ((group, " ".join(value.split()), entry["source"], won) for group, value in labels)


def interval(correct: np.ndarray, total: np.ndarray) -> tuple[float, float]:
    """Wilson's 95% interval, from each source's counts. Decisions on one source count for less than separate ones."""
    share, sources = correct.sum() / total.sum(), len(total)
    variance = ((correct - share * total) ** 2).sum() / total.sum() ** 2
    size = min(total.sum(), share * (1 - share) / variance) if variance > 1e-15 else sources
    centre, half_width = share + _Z**2 / (2 * size), _Z * math.sqrt(share * (1 - share) / size + _Z**2 / (4 * size**2))
    low, high = ((centre + sign * half_width) / (1 + _Z**2 / size) for sign in (-1, 1))
    return float(np.clip(low, 0, share)), float(np.clip(high, share, 1))


def table(entries: list[Entry], scores: list[float], seen: list[bool] | None = None) -> pd.DataFrame:
    """Return the accuracy of each group. `seen` marks the entries that occur in the training data."""
    decisions = pd.DataFrame(_decisions(entries, scores, seen), columns=["group", "value", "source", "right"])
    by_source = decisions.groupby(["group", "value", "source"])["right"].agg(["sum", "size"])
    rows = []
    for (group, value), counts in by_source.groupby(level=["group", "value"]):
        correct, total = counts["sum"].to_numpy(), counts["size"].to_numpy()
        rows.append((group, value, correct.sum(), total.sum(), correct.sum() / total.sum(), *interval(correct, total)))
    rows.sort(key=lambda row: (_GROUPS.index(row[0]), _ORDER.index(row[1]) if row[1] in _ORDER else -1, row[1]))
    return pd.DataFrame(rows, columns=[*COUNTS, "ci_low", "ci_high"])


def caveats(entries: list[Entry], scores: list[float]) -> Iterator[str]:
    remaining, ties, unscored = iter(scores), 0, 0
    for entry in entries:
        reference, *others = (next(remaining) for _ in suite.targets(entry))
        unscored += math.isinf(reference)
        ties += others.count(reference) * math.isfinite(reference)
    if ties:
        yield f"{ties} contrastive translations tie with their reference, which counts as wrong."
    if unscored:
        yield f"{unscored} entries are too long for the model, and count as wrong."
