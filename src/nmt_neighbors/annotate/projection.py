"""Phrases from a dependency parse: each word with dependents heads one flat phrase."""

from typing import NamedTuple

from nmt_neighbors.annotate.trees import Leaf, Phrase

_LABELS = {"ADP": "PP", "ADJ": "ADJP", "ADV": "ADVP", "VERB": "VP", "AUX": "VP"}
_LABELS |= dict.fromkeys(("NOUN", "PROPN", "PRON", "NUM", "DET"), "NP")
SUBJECTS = ("nsubj", "nsubjpass", "nsubj:pass", "csubj", "csubjpass", "expl", "sb", "ep")
_INSIDE_NAMES = ("compound", "poss", "flat", "pnc")


class Word(NamedTuple):
    text: str
    tag: str
    upos: str
    relation: str
    head: int  # -1 for a root


def projective(heads: list[int]) -> list[int]:
    """Lift crossing arcs to the head's head, shortest first, until every subtree is contiguous."""
    heads = list(heads)

    def dominates(head: int, word: int) -> bool:
        while word not in (head, -1):
            word = heads[word]
        return word == head

    while crossing := [
        (abs(head - word), word)
        for word, head in enumerate(heads)
        if head >= 0 and not all(dominates(head, between) for between in range(min(head, word) + 1, max(head, word)))
    ]:
        word = min(crossing)[1]
        heads[word] = heads[heads[word]]
    return heads


def dependents_of(words: list[Word]) -> dict[int, list[int]]:
    """Return each head's dependents in sentence order, after lifting the crossing arcs."""
    dependents: dict[int, list[int]] = {}
    for index, head in enumerate(projective([word.head for word in words])):
        dependents.setdefault(head, []).append(index)
    return dependents


def flat_label(word: Word) -> str:
    return _LABELS.get(word.upos, "XP")


def stands_alone(word: Word) -> bool:
    """A noun or pronoun is an NP even without dependents, unless it is part of a compound."""
    return word.upos in ("NOUN", "PROPN", "PRON") and word.relation not in _INSIDE_NAMES


def project(words: list[Word]) -> Phrase:
    """A verb with a subject heads an S."""
    dependents = dependents_of(words)

    def build(index: int) -> Phrase | Leaf:
        word, below = words[index], dependents.get(index, [])
        leaf = Leaf(word.tag or word.upos or "X", word.text)
        if not below and not stands_alone(word):
            return leaf
        label = flat_label(word)
        if label == "VP" and any(words[child].relation in SUBJECTS for child in below):
            label = "S"
        return Phrase(label, [leaf if child == index else build(child) for child in sorted([index, *below])])

    return Phrase("ROOT", [build(index) for index in dependents[-1]])
