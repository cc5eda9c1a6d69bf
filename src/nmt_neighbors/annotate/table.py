"""Annotating a text into a table with a row for each sentence."""

import itertools
from typing import Any

import pandas as pd
from pandas.api.types import is_list_like

from nmt_neighbors.annotate import trees
from nmt_neighbors.annotate.base import Annotation, Annotator
from nmt_neighbors.errors import InputError

_CHUNK = 5000


def _plain(tree: trees.Phrase | None) -> str | None:
    """A tree too deep to be read again counts as a failed parse."""
    try:
        return trees.write(tree) if tree and trees.parse(trees.write(tree)) else None
    except (InputError, RecursionError):
        return None


def annotate(
    annotator: Annotator, sentences: dict[int, list[str]], max_words: int, lemmatizer: Annotator | None = None
) -> pd.DataFrame:
    """Return a table of sentence, lemma and upos (lists), and tree. Sentences over `max_words` get none."""
    annotations = {number: Annotation() for number in sentences}
    eligible = ((number, words) for number, words in sentences.items() if 0 < len(words) <= max_words)
    while chunk := dict(itertools.islice(eligible, _CHUNK)):
        annotations.update(zip(chunk, annotator.annotate(chunk), strict=True))
        if lemmatizer:
            for number, lemmatized in zip(chunk, lemmatizer.annotate(chunk), strict=True):
                annotations[number].lemmas = lemmatized.lemmas
    rows = [(number, item.lemmas, item.upos, _plain(item.tree)) for number, item in annotations.items()]
    return pd.DataFrame(rows, columns=["sentence", "lemma", "upos", "tree"])


def completed(gold: pd.DataFrame, parsed: pd.DataFrame) -> pd.DataFrame:
    """Both tables in one, with the parser's lemma or tag for each word that has no gold one."""
    table = parsed.merge(gold, "left", on="sentence", suffixes=("", "_gold"))

    def filled(own: Any, guessed: Any) -> Any:
        if not is_list_like(own) or not is_list_like(guessed):
            return own if is_list_like(own) else guessed
        return [given or guess for given, guess in zip(own, guessed, strict=True)]

    for column in ("lemma", "upos"):
        table[column] = pd.Series(list(map(filled, table.pop(f"{column}_gold"), table[column])), dtype=object)
    return table
