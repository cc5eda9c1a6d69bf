"""The metrics of a source token's or sentence's neighbours across languages, each with its exact chance level."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from nmt_neighbors.across.concepts import Concepts
from nmt_neighbors.across.sides import Sides
from nmt_neighbors.metrics.context import PairSet

NAMES = ("retrieval", "same_language", "same_pair", "aligned", "same_concept", "alignment_error")


class Metric(NamedTuple):
    name: str
    lists: str  # a field of `search.Found`
    of_the_nearest: bool  # or else of all k neighbours
    holds: Callable[[np.ndarray, np.ndarray], np.ndarray]  # for pairs of a query and a neighbour
    is_counted: np.ndarray  # by query
    chance: np.ndarray  # by query

    def values(self, query: np.ndarray, neighbor: np.ndarray) -> np.ndarray:
        return np.where(self.is_counted[query], self.holds(query, neighbor), np.nan)


def retrieval(sides: Sides) -> Metric:
    text = np.full(sides.line_count, -1)  # by line
    text[sides.lines[1]] = sides.target_text
    chance = np.bincount(sides.target_text)[text] / len(sides.target_text)
    return Metric("retrieval", "sentences", True, lambda query, near: text[query] == text[near], text >= 0, chance)


def same_language(sides: Sides) -> Metric:
    first, types = sides.first_target, sides.types
    at_home = first - np.bincount(types[:first])[types[:first]]
    candidates = len(types) - np.bincount(types)[types[:first]]
    chance = at_home / candidates.clip(1)
    return Metric("same_language", "both", False, lambda query, near: near < first, candidates > 0, chance)


def same_pair(sides: Sides) -> Metric:
    first, line = sides.first_target, sides.sentence
    in_the_translation = np.bincount(line[first:], minlength=sides.line_count)[line[:first]]
    chance = in_the_translation / (len(line) - first)
    return Metric("same_pair", "target", True, lambda query, near: line[query] == line[near], chance > 0, chance)


def aligned(sides: Sides, gold: pd.DataFrame) -> Metric:
    first = sides.first_target
    for name, side in {"source": sides.source, "target": sides.target}.items():
        rows = side.tokens[["sentence", "word_index"]].set_axis(["sentence", name], axis=1)
        gold = gold.merge(rows.reset_index(names=f"{name}_row"))
    source_rows, target_rows = gold["source_row"].to_numpy(), gold["target_row"].to_numpy()
    chance = np.bincount(source_rows, minlength=first) / len(sides.target.tokens)
    return Metric("aligned", "target", True, PairSet(source_rows, first + target_rows).holds, chance > 0, chance)


def same_concept(sides: Sides, concepts: Concepts) -> Metric:
    def holds(query: np.ndarray, near: np.ndarray) -> np.ndarray:
        return concepts.are_shared(query, near - sides.first_target)

    return Metric("same_concept", "target", False, holds, concepts.is_counted, concepts.chance())


def of(sides: Sides, gold: pd.DataFrame | None, concepts: Concepts | None) -> Iterator[Metric]:
    """Yield those that can be measured."""
    yield from (retrieval(sides), same_language(sides), same_pair(sides))
    if gold is not None:
        yield aligned(sides, gold)
    if concepts and concepts.exist:
        yield same_concept(sides, concepts)
