"""Tokens and pairs as pandas frames, for people who ask their own questions."""

from functools import cached_property

import numpy as np
import pandas as pd

from nmt_neighbors.bundle.contents import LABEL
from nmt_neighbors.metrics.context import Context

_TAKEN = (
    "query",
    "rank",
    "neighbor",
    "cosine",
    "word",
    "text",
    "sentence",
    "position",
    "token",
    "lemma",
    "upos",
    "word_index",
)


class Tokens:
    """What a frame says of each token. Its texts are categories, so that each is held once."""

    def __init__(self, context: Context, metrics: tuple[str, ...]) -> None:
        self._context, self._metrics = context, metrics

    @cached_property
    def columns(self) -> dict[str, np.ndarray | pd.Categorical]:
        tokens, sentences = self._context.tokens, self._context.bundle.sentences()
        texts = pd.Categorical([" ".join(words) for words in sentences.values()])
        columns = {
            "word": pd.Categorical(tokens["word"]),
            "text": texts[pd.Index(list(sentences)).get_indexer(tokens["sentence"])],
        }
        numbers = {
            "sentence": tokens["sentence"],
            "position": self._context.position,
            "word_index": tokens["word_index"],
        }
        columns |= {name: np.asarray(values, np.int32) for name, values in numbers.items()}
        for name in ("token", "lemma", "upos"):
            columns[name] = pd.Categorical(tokens.get(name, pd.Series(index=tokens.index, dtype="str")))
        for name in self._context.bundle.label_columns:  # `label_<name>` is the label's metric
            own = name.removeprefix(LABEL)
            columns[f"{own}_label" if own in (*_TAKEN, *self._metrics) else own] = pd.Categorical(tokens[name])
        return columns

    def of(self, rows: np.ndarray) -> dict[str, np.ndarray | pd.Categorical]:
        return {name: values[rows] for name, values in self.columns.items()}


def of_pairs(
    lists: dict[str, np.ndarray], ours: Tokens, theirs: Tokens, metrics: dict[str, np.ndarray]
) -> pd.DataFrame:
    """Return the columns of the lists, then each column of the query beside the neighbour's, and then the metrics."""
    query, neighbor, columns = ours.of(lists["query"]), theirs.of(lists["neighbor"]), dict(lists)
    for name in query | neighbor:
        columns |= {name: query[name]} if name in query else {}
        columns |= {f"neighbor_{name}": neighbor[name]} if name in neighbor else {}
    return pd.DataFrame(columns | metrics, copy=False)
