"""Why a neighbour is near, decided by the same tables as the metrics."""

from dataclasses import replace

import numpy as np
import pandas as pd

from nmt_neighbors.across import metrics
from nmt_neighbors.analysis.across import StoredAcross
from nmt_neighbors.bundle.contents import Bundle
from nmt_neighbors.metrics.context import Context

_RELATIONS = ("synonym", "antonym", "hypernym", "hyponym")
_ACROSS = {"same_pair": "same pair", "aligned": "aligned", "same_concept": "same concept"}
REASONS = ("same word", "same lemma", "same piece", "embedding", *_RELATIONS, "same subtree", "same phrase")
REASONS += ("same spelling", *_ACROSS.values())  # type: ignore[assignment]


def mask_of(holds: dict[str, np.ndarray]) -> np.ndarray:
    """Return, for each pair, a mask with bit i set if REASONS[i] holds."""
    return np.sum([pairs.astype(np.int64) << REASONS.index(name) for name, pairs in holds.items()], axis=0)


def names(mask: int) -> list[str]:
    return [name for bit, name in enumerate(REASONS) if mask >> bit & 1]


class WithinTheText:
    def __init__(self, bundle: Bundle, relations: pd.DataFrame | None, k: int) -> None:
        self._context = context = Context(bundle, relations, k)
        self._related = {} if relations is None else {name: context.related_by(name) for name in _RELATIONS}

    def of(self, query: np.ndarray, neighbor: np.ndarray) -> np.ndarray:
        context = self._context
        words, _ = context.keys
        same_word, share_a_key = words[query] == words[neighbor], context.share_a_key(query, neighbor)
        holds = {
            "same word": same_word,
            "same lemma": share_a_key & ~same_word,
            "same piece": (context.types[query] == context.types[neighbor]) & ~same_word,
        }
        if context.bundle.embeddings is not None:
            holds["embedding"] = context.are_near_embeddings(query, neighbor)
        for relation, related in self._related.items():
            holds[relation] = context.are_related(related, query, neighbor) & ~share_a_key
        if context.has_trees:
            ours, theirs, subtrees = context.parsed_word[query], context.parsed_word[neighbor], context.subtrees
            parsed = (ours >= 0) & (theirs >= 0)
            holds["same phrase"] = parsed & (subtrees.phrase[ours] == subtrees.phrase[theirs])
            holds["same subtree"] = parsed & (subtrees.shape[ours] == subtrees.shape[theirs]) & ~holds["same phrase"]
        return mask_of(holds)


def explain(bundle: Bundle, relations: pd.DataFrame | None, k: int, pairs: pd.DataFrame) -> np.ndarray:
    """Return the masks of a few rows of `query` and `neighbor`. Only their sentences are looked at, which is fast."""
    if not len(pairs):
        return np.zeros(0, np.int64)
    sentence = bundle.tokens["sentence"].to_numpy()
    wanted = set(sentence[pairs[["query", "neighbor"]].to_numpy().ravel()].tolist())
    kept = np.flatnonzero(np.isin(sentence, list(wanted)))
    trees = bundle.trees and [tree if number in wanted else None for number, tree in enumerate(bundle.trees)]
    excerpt = replace(bundle, tokens=bundle.tokens.iloc[kept].reset_index(drop=True), trees=trees)
    query, neighbor = (np.searchsorted(kept, pairs[name].to_numpy()) for name in ("query", "neighbor"))
    return WithinTheText(excerpt, relations, k).of(query, neighbor)


class AcrossLanguages:
    def __init__(self, both: StoredAcross) -> None:
        self._types = both.sides.types
        self._metrics = [each for each in metrics.of(both.sides, both.gold, both.concepts) if each.name in _ACROSS]

    def of(self, query: np.ndarray, neighbor: np.ndarray) -> np.ndarray:
        """Both are rows of `Sides`."""
        holds = {_ACROSS[metric.name]: metric.holds(query, neighbor) for metric in self._metrics}
        return mask_of(holds | {"same spelling": self._types[query] == self._types[neighbor]})
