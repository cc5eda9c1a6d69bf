"""A sentence as a model is given it, and as the model reads it."""

from pathlib import Path
from typing import NamedTuple

from nmt_neighbors.files.text import read_sentences

Ids = tuple[int, ...]
BARE_MARKERS = ("▁", "Ġ", " ")  # a word's start with no letter; it is fed, and has no row in a bundle


class Sentence(NamedTuple):
    words: list[str]  # ours, which the annotations are of
    plain: str
    source: "Sentence | None" = None  # what a decoder's sentence is the translation of
    is_tokenized: bool = False  # whether a model is to be given the words as they stand

    @classmethod
    def of_words(cls, words: list[str]) -> "Sentence":
        return cls(words, " ".join(words), is_tokenized=True)


class Token(NamedTuple):
    """A piece that gets a row in a bundle."""

    place: int  # among the ids that are fed
    piece: str
    word_index: int
    is_unknown: bool


class Reading(NamedTuple):
    ids: Ids  # all that is fed, with special symbols, tags and prefixes
    tokens: list[Token]
    spells_the_text: bool = True
    split_further: int = 0  # pieces that the dictionary lacks, which were fed as smaller ones
    source_ids: Ids = ()  # for a decoder: what its encoder is fed


def read_text(tokenized: Path, plain: Path | None = None) -> list[Sentence]:
    """Read the sentences. Without `plain`, a model is given the words as they stand."""
    if not plain:
        return list(map(Sentence.of_words, read_sentences(tokenized)))
    both = zip(read_sentences(tokenized), read_sentences(plain), strict=True)
    return [Sentence(words, " ".join(line)) for words, line in both]
