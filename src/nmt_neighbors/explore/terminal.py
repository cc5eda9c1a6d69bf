"""One word's neighbours as plain text."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from nmt_neighbors import trees
from nmt_neighbors.bundle import Bundle
from nmt_neighbors.explore import reasons
from nmt_neighbors.search.problem import BLOCK, rank
from nmt_neighbors.stored import StoredRun


def _search(bundle: Bundle, query: int, view: str, k: int) -> pd.DataFrame:
    """Exactly, in one pass over the states."""
    tokens, states = bundle.tokens["token"], bundle.states
    allowed = (tokens != tokens[query]).to_numpy() if view == "other" else np.arange(len(tokens)) != query
    ours, cosines = states[query].astype(np.float64), np.empty(len(states))
    for start in range(0, len(states), BLOCK):
        block = states[start : start + BLOCK].astype(np.float64)
        cosines[start : start + BLOCK] = block @ ours / np.sqrt(np.einsum("nd,nd->n", block, block) * (ours @ ours))
    floor = np.sort(cosines[allowed])[-k:].min(initial=np.inf) - 1e-6
    near = np.flatnonzero(allowed & (cosines >= floor))
    return rank(states, np.full(len(near), query), near, k)


def in_sentence(tokens: pd.DataFrame, row: int) -> str:
    sentence, index = tokens["sentence"][row], tokens["word_index"][row]
    start, end = (tokens["sentence"].searchsorted(sentence, side) for side in ("left", "right"))
    words = tokens.iloc[start:end].drop_duplicates("word_index")["word"].tolist()
    return f"line {sentence + 1}: " + " ".join([*words[:index], f"[[{words[index]}]]", *words[index + 1 :]])


def _entry(bundle: Bundle, row: int, heading: str) -> Iterator[str]:
    yield heading
    yield f"      {in_sentence(bundle.tokens, row)}"
    if bundle.trees and (tree := trees.parse(bundle.trees[bundle.tokens["sentence"][row]] or "")):
        yield f"      {trees.write(trees.phrase_above(tree, bundle.tokens['word_index'][row])[0])}"


def lines(run: StoredRun, layer: int, views: list[str], k: int, sentence: int, word: int) -> Iterator[str]:
    """For each piece of the word. A piece that was no query is searched now."""
    bundle = run.annotated(run.bundle(layer))[0]
    tokens, seed = bundle.tokens, run.identity["seed"]
    title = f"== {run.identity['system']}, {run.identity['direction']}" + (f", seed {seed}" if seed is not None else "")
    queries = np.flatnonzero((tokens["sentence"] == sentence) & (tokens["word_index"] == word))
    if not len(queries):
        yield f"{title}: line {sentence + 1} was too long for it"
    for view in views:
        stored = run.lists(layer, view, queries)
        for query in queries.tolist():
            own = stored[stored["query"] == query]
            pairs = own if len(own) else _search(bundle, query, view, k)
            yield f"\n{title}, layer {layer}, view {view}" + ("" if len(own) else " (no query; searched now)")
            yield from _entry(bundle, query, f"query {tokens['token'][query]}")
            masks = reasons.explain(bundle, run.lexicon()[0], k, pairs)
            for place, (row, cosine, mask) in enumerate(zip(pairs["neighbor"], pairs["cosine"], masks, strict=True), 1):
                why = f"  <{', '.join(reasons.names(mask))}>" if mask else ""
                yield from _entry(bundle, row, f"{place:4}. {cosine:.3f} {tokens['token'][row]}{why}")
