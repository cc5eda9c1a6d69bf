"""Text that comes with its own words and annotations: a treebank, or a corpus of senses."""

from typing import NamedTuple


class GoldWord(NamedTuple):
    text: str
    lemma: str | None
    upos: str | None
    labels: dict[str, str]  # all that could serve as one, by name


class GoldSentence(NamedTuple):
    plain: str
    words: list[GoldWord]
