"""Suites that come as three aligned files."""

import re
from collections import Counter
from pathlib import Path

from nmt_neighbors.contrastive.suite import WORD_SENSE, Entry
from nmt_neighbors.errors import InputError
from nmt_neighbors.files.text import clean, read_lines


def rows(paths: list[Path]) -> list[tuple[str, ...]]:
    sides = [[line.strip() for line in read_lines(path)] for path in paths]
    for side in sides:
        while side and not side[-1]:
            side.pop()
    if len(set(map(len, sides))) > 1 or not sides[0]:
        counts = ", ".join(f"{path} has {len(side)} lines" for path, side in zip(paths, sides, strict=True))
        raise InputError(f"{counts}: a suite's files must be aligned line by line, and not empty")
    for path, side in zip(paths, sides, strict=True):
        if "" in side:
            raise InputError(f"{path}, line {side.index('') + 1} is empty: remove it from all three files")
    return list(zip(*sides, strict=True))


def pairs(source: Path, reference: Path, contrastive: Path, kind: str = "contrastive") -> list[Entry]:
    """One entry for each line, so a score file has the reference's score and then the contrastive one's."""
    return [
        {"source": text, "reference": right, "origin": f"line.{n}", "errors": [{"type": kind, "contrastive": wrong}]}
        for n, (text, right, wrong) in enumerate(rows([source, reference, contrastive]), 1)
    ]


def in_folder(folder: Path) -> list[Path]:
    """The three files, named as in distil-lingeval or after their config keys."""
    chosen = []
    for patterns in (("src*", "source*"), ("tgt.correct*", "reference*"), ("tgt.incorrect*", "contrastive*")):
        files = [path for pattern in patterns for path in folder.glob(pattern)]
        if len(files) != 1:
            raise InputError(
                f"{folder} must hold one file named {' or '.join(patterns)}, not {len(files)}; "
                "or name the source, reference and contrastive files one by one"
            )
        chosen += files
    return chosen


def _find(words: list[str], text: str) -> list[re.Match[str]]:
    """Find whole words in any case, but not parts of hyphenated ones."""
    choices = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    return list(re.finditer(rf"(?<![\w-])(?:{choices})(?![\w-])", text, re.IGNORECASE))


def _swap(text: str, places: list[re.Match[str]], word: str, language: str) -> str:
    """The case of the old word is kept, and an English article follows the new one, so that neither gives it away."""
    for place in reversed(places):
        old, before = place[0], text[: place.start()]
        new = word.upper() if old.isupper() and len(old) > 1 else word.capitalize() if old[0].isupper() else word
        if language == "en":
            vowel = re.match(r"(?!u[^aeioun][aeiou]|uni|eu|one)[aeiou]|h(our|onou?r|onest|eir)", word.lower())
            before = re.sub(r"(?<![\w-])([Aa])[Nn]? $", r"\1n " if vowel else r"\1 ", before)
        text = before + new + text[place.end() :]
    return text


def senses(source: Path, reference: Path, key: Path, language: str) -> tuple[list[Entry], list[str]]:
    """Convert MuCoW's translation suite to a scoring suite, with notes on the lines that give no entry."""
    entries, left_out = [], Counter[str]()
    for number, (text, right, labels) in enumerate(rows([source, reference, key]), 1):
        right, fields = clean(right), [clean(field).strip('"') for field in labels.split("\t")]
        if len(fields) != 5 or not all(fields):
            raise InputError(
                f"{key}, line {number}: it needs five fields between tabs: "
                "id, origin, ambiguous word, right translations, wrong translations"
            )
        correct = fields[3].split()
        wrong = [word for word in dict.fromkeys(fields[4].split()) if word.lower() not in fields[3].lower().split()]
        if not (places := _find(correct, right)):
            left_out["holds none of the right words as it is listed"] += 1
        elif not wrong or _find(wrong, right):
            left_out["holds a wrong word too"] += 1
        else:
            errors = [
                {"type": WORD_SENSE, "contrastive": _swap(right, places, word, language), "replacement": word}
                for word in wrong
            ]
            labelled = {"origin": fields[1], "ambig word": fields[2], "sense": "_".join(correct)}
            entries.append(
                {"source": text, "reference": right, **labelled, "original translation": places[0][0], "errors": errors}
            )
    if not entries:
        raise InputError(f"no line of {reference} holds a right word of {key}: is it the target side?")
    return entries, [
        "Its variants are generated automatically, by swapping the labelled wrong senses into the reference.",
        *(f"{count} lines give no entry, since the reference {reason}." for reason, count in left_out.items()),
    ]
