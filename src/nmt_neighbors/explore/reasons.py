"""Why a neighbour is near, decided by the same tables as the metrics."""

from dataclasses import replace

import numpy as np
import pandas as pd

from nmt_neighbors.bundle import Bundle
from nmt_neighbors.metrics.context import Context

_RELATIONS = ("synonym", "antonym", "hypernym", "hyponym")
REASONS = ("same word", "same lemma", "same piece", "embedding", *_RELATIONS, "same subtree", "same phrase")


def _excerpt(bundle: Bundle, rows: np.ndarray) -> tuple[Bundle, np.ndarray]:
    """Only the sentences that hold `rows`, and the rows that are kept."""
    sentence = bundle.tokens["sentence"].to_numpy()
    wanted = set(sentence[rows].tolist())
    kept = np.flatnonzero(np.isin(sentence, list(wanted)))
    trees = bundle.trees and [tree if number in wanted else None for number, tree in enumerate(bundle.trees)]
    return replace(bundle, tokens=bundle.tokens.iloc[kept].reset_index(drop=True), trees=trees), kept


def explain(bundle: Bundle, relations: pd.DataFrame | None, k: int, pairs: pd.DataFrame) -> np.ndarray:
    """For each row of `query` and `neighbor`, a mask with bit i set if REASONS[i] holds."""
    if not len(pairs):
        return np.zeros(0, np.int64)
    excerpt, kept = _excerpt(bundle, pairs[["query", "neighbor"]].to_numpy().ravel())
    context = Context(excerpt, relations, k)
    query, neighbor = (np.searchsorted(kept, pairs[name].to_numpy()) for name in ("query", "neighbor"))
    ours, theirs = context.keys[:, query], context.keys[:, neighbor]
    word, shared = ours[0] == theirs[0], np.any([left == right for left in ours for right in theirs], axis=0)
    found = {"same word": word, "same lemma": shared & ~word}
    found["same piece"] = (context.types[query] == context.types[neighbor]) & ~word
    if bundle.embeddings is not None:
        found["embedding"] = context.embedding_neighbors.holds(context.vocab_row[query], context.vocab_row[neighbor])
    for relation in _RELATIONS if relations is not None else ():
        related = context.related_by(relation)
        found[relation] = np.any([related.holds(left, right) for left in ours for right in theirs], axis=0) & ~shared
    if excerpt.trees and any(excerpt.trees):
        left, right, subtrees = context.parsed_word[query], context.parsed_word[neighbor], context.subtrees
        parsed = (left >= 0) & (right >= 0)
        phrase = parsed & (subtrees.phrase[left] == subtrees.phrase[right])
        found |= {
            "same phrase": phrase,
            "same subtree": parsed & (subtrees.shape[left] == subtrees.shape[right]) & ~phrase,
        }
    return np.sum([holds.astype(np.int64) << REASONS.index(name) for name, holds in found.items()], axis=0)


def names(mask: int) -> list[str]:
    return [name for bit, name in enumerate(REASONS) if mask >> bit & 1]
