"""Why a neighbour is near, decided by the same tables as the metrics."""

from dataclasses import replace

import numpy as np
import pandas as pd

from nmt_neighbors.bundle.contents import Bundle
from nmt_neighbors.metrics.context import Context

_RELATIONS = ("synonym", "antonym", "hypernym", "hyponym")
REASONS = ("same word", "same lemma", "same piece", "embedding", *_RELATIONS, "same subtree", "same phrase")


def _excerpt(bundle: Bundle, rows: np.ndarray) -> tuple[Bundle, np.ndarray]:
    """Return the bundle cut down to the sentences that hold `rows`, and the rows that are kept."""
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
    words, _ = context.keys
    same_word, share_a_key = words[query] == words[neighbor], context.share_a_key(query, neighbor)
    holds = {
        "same word": same_word,
        "same lemma": share_a_key & ~same_word,
        "same piece": (context.types[query] == context.types[neighbor]) & ~same_word,
    }
    if bundle.embeddings is not None:
        holds["embedding"] = context.are_near_embeddings(query, neighbor)
    if relations is not None:
        for relation in _RELATIONS:
            holds[relation] = context.are_related(context.related_by(relation), query, neighbor) & ~share_a_key
    if context.has_trees:
        ours, theirs, subtrees = context.parsed_word[query], context.parsed_word[neighbor], context.subtrees
        parsed = (ours >= 0) & (theirs >= 0)
        holds["same phrase"] = parsed & (subtrees.phrase[ours] == subtrees.phrase[theirs])
        holds["same subtree"] = parsed & (subtrees.shape[ours] == subtrees.shape[theirs]) & ~holds["same phrase"]
    return np.sum([pairs.astype(np.int64) << REASONS.index(name) for name, pairs in holds.items()], axis=0)


def names(mask: int) -> list[str]:
    return [name for bit, name in enumerate(REASONS) if mask >> bit & 1]
