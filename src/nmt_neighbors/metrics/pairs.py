"""The metrics of (query, neighbour) pairs. A new family is one function, added to FAMILIES.

A family yields a value for each pair, NaN where the pair is left out, and nothing if the bundle lacks what it needs.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from nmt_neighbors.metrics.context import Context

Values = Iterator[tuple[str, np.ndarray]]
PerQuery = dict[str, tuple[np.ndarray, np.ndarray]]  # by metric: the queries that have a pair left, and their means
_PAIRS_AT_ONCE = 2_000_000


class Pairs(NamedTuple):
    query: np.ndarray
    neighbor: np.ndarray
    cosine: np.ndarray

    @classmethod
    def of(cls, neighbors: pd.DataFrame) -> "Pairs":
        return cls(*(neighbors[column].to_numpy() for column in cls._fields))


def basic(context: Context, pairs: Pairs) -> Values:
    yield "same_token", context.types[pairs.query] == context.types[pairs.neighbor]
    yield "concentration", (1 - pairs.cosine.astype(np.float64)) ** 2


def embedding(context: Context, pairs: Pairs) -> Values:
    if context.bundle.embeddings is None:
        return
    query, neighbor = context.vocab_row[pairs.query], context.vocab_row[pairs.neighbor]
    yield "embedding", np.where(query >= 0, context.embedding_neighbors.holds(query, neighbor), np.nan)


def wordnet(context: Context, pairs: Pairs) -> Values:
    if context.relations is None:
        return
    ours, theirs = context.keys[:, pairs.query], context.keys[:, pairs.neighbor]
    covered = np.any([context.related.holds(left, right) for left in ours for right in theirs], axis=0)
    shared = np.any([left == right for left in ours for right in theirs], axis=0)
    yield "wordnet", covered
    yield "wordnet_same_lemma", covered & shared
    yield "wordnet_related", covered & ~shared
    yield "in_lexicon", np.any([context.related.holds(key, key) for key in ours], axis=0)


def parseval(context: Context, pairs: Pairs) -> Values:
    if context.bundle.trees is None:
        return
    subtrees = context.subtrees
    parsed = (context.parsed_word[pairs.query] >= 0) & (context.parsed_word[pairs.neighbor] >= 0)
    query, neighbor = context.parsed_word[pairs.query[parsed]], context.parsed_word[pairs.neighbor[parsed]]
    gold, test = subtrees.shape[query], subtrees.shape[neighbor]
    matched, crossing, equal_tags = subtrees.compare(gold, test).T
    brackets, lengths = np.diff(subtrees.bracket_starts), np.diff(subtrees.tag_starts)
    for name, values in {
        "parseval_precision": matched / brackets[test],
        "parseval_recall": matched / brackets[gold],
        "matched_brackets": matched,
        "cross_brackets": crossing,
        "tag_accuracy": equal_tags / np.maximum(lengths[gold], lengths[test]),
        "equal_length_precision": np.where(lengths[gold] == lengths[test], matched / brackets[test], np.nan),
        "same_length": lengths[gold] == lengths[test],
        "same_subtree": subtrees.phrase[query] == subtrees.phrase[neighbor],
    }.items():
        spread = np.full(len(parsed), np.nan)
        spread[parsed] = values
        yield name, spread
    yield "parsed", parsed


FAMILIES: list[Callable[[Context, Pairs], Values]] = [basic, embedding, wordnet, parseval]


def per_query(context: Context, pairs: Pairs) -> PerQuery:
    totals: dict[str, np.ndarray] = {}  # [2, queries]: sums and counts
    number, queries = pd.factorize(pairs.query, sort=True)
    for start in range(0, len(number), _PAIRS_AT_ONCE):
        span = slice(start, start + _PAIRS_AT_ONCE)
        some = Pairs(*(column[span] for column in pairs))
        for name, values in (item for family in FAMILIES for item in family(context, some)):
            counted = ~np.isnan(values)
            owners, total = number[span][counted], totals.setdefault(name, np.zeros((2, len(queries))))
            total += np.bincount(owners, values[counted], len(queries)), np.bincount(owners, minlength=len(queries))
    return {name: (queries[n > 0], sums[n > 0] / n[n > 0]) for name, (sums, n) in totals.items()}
