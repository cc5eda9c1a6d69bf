"""The part of a lexicon that matters for one text, as a table."""

from collections.abc import Iterable

import pandas as pd

from nmt_neighbors.lexicon import germanet, lmf
from nmt_neighbors.lexicon.base import Lexicon
from nmt_neighbors.lexicon.choice import STAND_IN, Wordnet
from nmt_neighbors.lexicon.spelling import key_of


def open_lexicon(wordnet: Wordnet, language: str) -> Lexicon:
    kind, path = wordnet.kind, wordnet.path
    if kind == "lmf":
        return lmf.read(path, language, wordnet.princeton)
    if kind == "germanet":
        return germanet.read(path)
    from nmt_neighbors.lexicon import princeton, tab  # which load NLTK

    if wordnet.princeton is None:
        return princeton.Princeton(path)
    lexicon = tab.read(path, wordnet.princeton, language)
    if kind == "open-german":
        lexicon.name, lexicon.notes = "open-german", [STAND_IN]
    return lexicon


def relations(lexicon: Lexicon, words: Iterable[str], language: str) -> pd.DataFrame:
    """Return a table of key, relation and related, for the pairs in which both words occur."""
    keys = {key_of(word, language) for word in set(words)}
    rows = {(key, relation, other) for key in keys for relation, other in lexicon.related(key) if other in keys}
    return pd.DataFrame(sorted(rows), columns=["key", "relation", "related"], dtype="str")


def concepts(lexicon: Lexicon, words: Iterable[str], language: str) -> pd.DataFrame:
    """Return a table of key and concept, for the words' synsets that a wordnet of another language may share."""
    keys = {key_of(word, language) for word in set(words)}
    rows = {(key, concept) for key in keys for concept in lexicon.concepts(key)}
    return pd.DataFrame(sorted(rows), columns=["key", "concept"], dtype="str")
