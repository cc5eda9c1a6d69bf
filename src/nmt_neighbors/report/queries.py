"""What was analysed: the make-up of the queries, as a table and in words."""

import itertools
from collections.abc import Iterator
from operator import itemgetter
from typing import Any

import pandas as pd

from nmt_neighbors.report.drawing import short
from nmt_neighbors.report.study import Study
from nmt_neighbors.report.tables import frame_of

_KNOWN = {"in_wordnet": "in the wordnet", "with_lemma": "with a lemma", "with_tree": "with a tree"}


def _distinct(study: Study) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Yield the text, the systems and the make-up of each set of queries. Systems with the same are named together."""
    systems: dict[tuple[str, str], list[str]] = {}
    makeups = {}
    for (direction, system), run in study.first_seeds.items():
        if "types" in run["queries"]:  # which measurements of earlier releases lack
            key = study.text_of[direction, system], str(run["queries"])
            systems.setdefault(key, []).append(system)
            makeups[key] = run["queries"]
    for key, names in systems.items():
        is_everyone = sum(text == key[0] for text in study.text_of.values()) == len(names) > 1
        yield key[0], "every system" if is_everyone else ", ".join(names), makeups[key]


def _over(makeup: dict[str, Any]) -> str:
    return "content words" if "content" in makeup else "words"


def table(study: Study) -> pd.DataFrame:
    rows = []
    for text, systems, makeup in _distinct(study):
        shares = {"content": "% of queries: content words", "punctuation": "% of queries: punctuation"}
        shares |= {key: f"% of {_over(makeup)}: {name}" for key, name in _KNOWN.items()}
        row = {"text": text, "systems": systems, "queries": makeup["count"], "types": makeup["types"]}
        rows.append(row | {name: 100 * makeup[key] for key, name in shares.items() if key in makeup})
    return frame_of(rows)


def _quoted(words: list[str]) -> str:
    return ", ".join(f"“{short(word, 24)}”" for word in words)


def sentences(study: Study) -> list[str]:
    """Return a few sentences on each set of queries."""
    described = everyone = list(_distinct(study))
    if study.unit == "word":  # then a text's systems have nearly the same queries, and one stands for all
        described = [next(systems) for _, systems in itertools.groupby(described, itemgetter(0))]
    paragraphs = []
    for text, systems, makeup in described:
        whose = f" of {systems}{study.in_text(text)}" if len(everyone) > 1 else ""
        content = f"{makeup['content']:.0%} are content words, and " if "content" in makeup else ""
        said = (
            f"The {makeup['count']:,} queries{whose} are of {makeup['types']:,} types, most often "
            f"{_quoted(makeup['commonest'])}. Of them, {content}{makeup['punctuation']:.0%} are punctuation."
        )
        if "in_wordnet" in makeup:
            lacks = f", and lacks for example {_quoted(makeup['unknown'])}" if makeup["unknown"] else ""
            said += f" The wordnet knows {makeup['in_wordnet']:.0%} of the {_over(makeup)}{lacks}."
        paragraphs.append(said)
    return paragraphs
