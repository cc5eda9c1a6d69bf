"""The occurrences that Figures 1 and 2 show, chosen by rule and stored as plain data."""

from typing import Any

import numpy as np
import pandas as pd

from nmt_neighbors.annotate import trees
from nmt_neighbors.metrics.context import Context
from nmt_neighbors.search.problem import unit

_PAPERS_WORD = "deregulation"
_SHOWN = 5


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


def two_occurrences(context: Context, states: np.ndarray, neighbors: pd.DataFrame) -> dict[str, Any] | None:
    """The paper's word, or else the most frequent noun: its two occurrences that lie furthest apart."""
    queries = _preferred(context, neighbors)
    rows = queries.index[queries["word"] == _PAPERS_WORD]
    if len(rows) < 2 and len(queries):
        rows = queries.index[queries["token"] == queries["token"].mode()[0]][:500]
    if len(rows) < 2:
        return None
    vectors = unit(states[rows])
    first, second = np.triu_indices(len(rows), 1)
    furthest = (vectors @ vectors.T)[first, second].argmin()
    groups = []
    for query in (rows[first[furthest]], rows[second[furthest]]):
        near = neighbors[neighbors["query"] == query].head(_SHOWN)
        groups.append([(int(query), 1.0), *zip(near["neighbor"].tolist(), near["cosine"].tolist(), strict=True)])
    shown = unit(states[[row for group in groups for row, _ in group]])
    left, scale, _ = np.linalg.svd(shown - shown.mean(0), full_matrices=False)
    points = iter(np.pad(left * scale, ((0, 0), (0, 1)))[:, :2].tolist())
    return {
        "groups": [
            [occurrence(context, row) | {"cosine": cosine, "point": next(points)} for row, cosine in group]
            for group in groups
        ]
    }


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
