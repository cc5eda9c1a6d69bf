"""The occurrences that Figures 1 and 2 show, chosen by rule and stored as plain data."""

from typing import Any

import numpy as np
import pandas as pd

from nmt_neighbors.annotate import trees
from nmt_neighbors.metrics.context import Context
from nmt_neighbors.search.problem import unit
from nmt_neighbors.search.settings import VIEWS
from nmt_neighbors.search.single import Scanner

_PAPERS_WORD = "deregulation"
_SHOWN = 5
_OFFERED = 5  # words for Figure 1, so that systems that lack some occurrences still have one word in common


def occurrence(context: Context, row: int) -> dict[str, Any]:
    token = context.tokens.iloc[row]
    words = context.bundle.words_in(int(token["sentence"]))
    return {"token": token["token"], "words": words, "index": int(token["word_index"])}


def _preferred(context: Context, neighbors: pd.DataFrame) -> pd.DataFrame:
    """The queries' tokens; whole-word common nouns if there are any."""
    queries = context.tokens.iloc[neighbors["query"].unique()]
    whole = context.whole_word
    for wanted in (whole, (context.tokens["upos"] == "NOUN").to_numpy() if "upos" in context.tokens else whole):
        if wanted[queries.index].any():
            queries = queries[wanted[queries.index]]
    return queries


def _offered_rows(context: Context, max_count: int) -> list[np.ndarray]:
    """For each word, the first pieces of its first two occurrences in different sentences.

    The words are the paper's, and the most frequent nouns. Only the text decides, so all systems choose alike.
    """
    words = context.tokens.drop_duplicates(["sentence", "word_index"])
    is_noun = words["upos"] == "NOUN" if "upos" in words else words["word"].str.len() > 4
    nouns = (words[is_noun] if is_noun.any() else words).drop_duplicates(["sentence", "word"])
    counts = nouns["word"].value_counts().sort_index().sort_values(ascending=False, kind="stable")
    frequent = counts.index[counts.between(2, max_count)][:_OFFERED]
    rows = [nouns.index[nouns["word"] == word][:2].to_numpy() for word in dict.fromkeys([_PAPERS_WORD, *frequent])]
    return [two for two in rows if len(two) == 2]


def _in_a_plane(context: Context, states: np.ndarray, groups: list[list[tuple[int, float]]]) -> list[list[Any]]:
    shown = unit(states[[row for group in groups for row, _ in group]])
    left, scale, _ = np.linalg.svd(shown - shown.mean(0), full_matrices=False)
    points = iter(np.pad(left * scale, ((0, 0), (0, 1)))[:, :2].tolist())
    return [
        [occurrence(context, row) | {"cosine": cosine, "point": next(points)} for row, cosine in group]
        for group in groups
    ]


def two_occurrences(context: Context, states: np.ndarray, max_count: int) -> list[dict[str, Any]]:
    """For each of a few words: the places of two occurrences, and in each view their nearest neighbours."""
    offered, scanner = _offered_rows(context, max_count), Scanner(states)
    queries = [int(row) for two in offered for row in two]
    rough = dict(zip(queries, scanner.rough_cosines(states[queries]).T, strict=True))

    def with_neighbors(row: int, view: str) -> list[tuple[int, float]]:
        allowed = np.arange(len(states)) != row if view == "all" else context.types != context.types[row]
        near = scanner.best(states[row], rough[row], allowed, _SHOWN)
        return [(row, 1.0), *zip(near["neighbor"].tolist(), near["cosine"].tolist(), strict=True)]

    examples = []
    for two in offered:
        groups = {view: [with_neighbors(row, view) for row in two.tolist()] for view in VIEWS}
        views = {view: _in_a_plane(context, states, both) for view, both in groups.items()}
        examples.append({"places": context.places[two].tolist(), "views": views})
    return examples


def _subtree(context: Context, row: int) -> dict[str, Any]:
    assert context.bundle.trees is not None
    node, index = trees.parse(context.bundle.trees[context.sentence[row]] or ""), context.tokens["word_index"].iloc[row]
    assert node is not None
    phrase, leaf = trees.phrase_above(node, index)
    return {"token": context.tokens["token"].iloc[row], "tree": trees.write(phrase), "leaf": int(leaf)}


def subtrees(context: Context, neighbors: pd.DataFrame) -> list[dict[str, Any]] | None:
    """The first noun whose subtree, and those of its first, second and last neighbours, are easiest to draw."""
    if context.bundle.trees is None or not len(context.subtrees.shape):
        return None
    last = neighbors.groupby("query")["rank"].transform("max")
    shown = neighbors[(neighbors["rank"] < 2) | (neighbors["rank"] == last)]
    size = np.diff(context.subtrees.tag_starts)[context.subtrees.shape[context.parsed_word]]
    awkward = np.where(context.parsed_word >= 0, np.maximum(abs(size - 4) - 1, 0), np.inf)
    cost = pd.Series(np.maximum(awkward[shown["query"]], awkward[shown["neighbor"]])).groupby(shown["query"].to_numpy())
    worst = cost.max()[_preferred(context, neighbors).index]
    if not np.isfinite(worst).any():
        return None
    query = int(worst.idxmin())
    near = shown[shown["query"] == query]
    return [_subtree(context, query) | {"rank": 0}] + [
        _subtree(context, row) | {"rank": rank + 1}
        for rank, row in zip(near["rank"].tolist(), near["neighbor"], strict=True)
    ]
