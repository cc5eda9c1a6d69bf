"""Annotating a text into a table with a row for each sentence, and joining that to a bundle."""

import itertools
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from nmt_neighbors import trees
from nmt_neighbors.annotate.base import Annotation, Annotator
from nmt_neighbors.bundle import Bundle
from nmt_neighbors.errors import InputError

_CHUNK = 5000


def open_annotator(
    settings: dict[str, Any], language: str, text: list[list[str]], device: str = "cpu", threads: int = 1
) -> Annotator:
    parser, path = settings["parser"], Path(settings["path"])
    if parser == "spacy":
        from nmt_neighbors.annotate.spacy_annotator import SpacyAnnotator

        return SpacyAnnotator(path)
    if parser == "stanza":
        from nmt_neighbors.annotate.stanza_annotator import StanzaAnnotator

        return StanzaAnnotator(path, language, device)
    if parser == "corenlp":
        from nmt_neighbors.annotate.corenlp import CoreNlp

        return CoreNlp(path, language, settings, threads)
    from nmt_neighbors.annotate.tree_file import TreeFile

    return TreeFile(path, text)


def _plain(tree: trees.Phrase | None) -> str | None:
    """A tree too deep to be read again counts as a failed parse."""
    try:
        return trees.write(tree) if tree and trees.parse(trees.write(tree)) else None
    except (InputError, RecursionError):
        return None


def annotate(
    annotator: Annotator, sentences: dict[int, list[str]], max_words: int, lemmatizer: Annotator | None = None
) -> pd.DataFrame:
    """Columns: sentence, lemma and upos (lists), tree. A sentence over `max_words` gets no annotation."""
    found = {number: Annotation() for number in sentences}
    eligible = ((number, words) for number, words in sentences.items() if 0 < len(words) <= max_words)
    while chunk := dict(itertools.islice(eligible, _CHUNK)):
        found.update(zip(chunk, annotator.annotate(chunk), strict=True))
        if lemmatizer:
            for number, extra in zip(chunk, lemmatizer.annotate(chunk), strict=True):
                found[number].lemmas = extra.lemmas
    rows = [(number, item.lemmas, item.upos, _plain(item.tree)) for number, item in found.items()]
    return pd.DataFrame(rows, columns=["sentence", "lemma", "upos", "tree"])


def join(bundle: Bundle, table: pd.DataFrame) -> Bundle:
    """The bundle with the annotations that it lacks. Those that it has stay as they are."""
    tokens = bundle.tokens.copy()
    places = list(zip(tokens["sentence"].tolist(), tokens["word_index"].tolist(), strict=True))
    for column in ("lemma", "upos"):
        known = dict(table[["sentence", column]].dropna().itertuples(index=False))
        if column not in tokens and known:
            values = [known[sentence][index] if sentence in known else None for sentence, index in places]
            tokens[column] = pd.Series(values, dtype="str")
    parsed = dict(table[["sentence", "tree"]].dropna().itertuples(index=False))
    found = [parsed.get(number) for number in range(tokens["sentence"].max() + 1)] if parsed else None
    return replace(bundle, tokens=tokens, trees=found if bundle.trees is None else bundle.trees)
