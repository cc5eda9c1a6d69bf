"""Phrases in the Penn Treebank's manner, from an English dependency parse with spaCy's relations.

In a flat phrase, a verb shares its subtree with its auxiliaries, adverbs and punctuation. The treebank gives them
different ones, so flat trees overrate the layers whose neighbours lie in the query's own sentence.
"""

from nmt_neighbors.annotate.projection import SUBJECTS, Word, dependents_of, flat_label, stands_alone
from nmt_neighbors.annotate.trees import Leaf, Phrase

Node = Phrase | Leaf
_AUXILIARIES = ("aux", "auxpass")
_AFTER_THE_BASE = ("prep", "relcl", "acl", "appos", "advcl", "ccomp")  # these go beside a noun's own phrase
_CLAUSES = ("xcomp", "advcl", "pcomp", "csubj", "ccomp")  # an S even without a subject
_LONE_PHRASES = {"advmod": "ADVP", "acomp": "ADJP", "prt": "PRT"}  # of a verb's dependents that are one word
_RELATIVE_TAGS = {"WDT": "WHNP", "WP": "WHNP", "WRB": "WHADVP"}
_ARGUMENTS = (*SUBJECTS, "dobj", "pobj", "attr", "dative")


class _Builder:
    def __init__(self, words: list[Word]) -> None:
        self._words, self.dependents = words, dependents_of(words)

    def _leaf(self, index: int) -> Leaf:
        word = self._words[index]
        return Leaf(word.tag or word.upos or "X", word.text)

    def _parts(self, indices: list[int], head: int) -> list[Node]:
        return [self._leaf(index) if index == head else self.build(index, head) for index in indices]

    def _first(self, indices: list[int], relations: tuple[str, ...]) -> int:
        """The place of the first with one of the relations, or one past the end."""
        places = (place for place, index in enumerate(indices) if self._words[index].relation in relations)
        return next(places, len(indices))

    def _cut(self, indices: list[int], relations: tuple[str, ...]) -> tuple[list[int], list[int]]:
        """Split before the first word with one of the relations, and before the punctuation that precedes it."""
        place = self._first(indices, relations)
        while place and self._words[indices[place - 1]].relation == "punct":
            place -= 1
        return indices[:place], indices[place:]

    def _has_a_subject(self, head: int) -> bool:
        return any(self._words[index].relation in SUBJECTS for index in self.dependents.get(head, []))

    def _one_word(self, index: int, head: int) -> Node:
        word, leaf = self._words[index], self._leaf(index)
        label = _RELATIVE_TAGS.get(word.tag) or _LONE_PHRASES.get(word.relation)
        if label and head >= 0 and flat_label(self._words[head]) == "VP":
            return Phrase(label, [leaf])
        return Phrase("NP", [leaf]) if stands_alone(word) or word.relation in _ARGUMENTS else leaf

    def _noun(self, head: int, before: list[int], after: list[int]) -> Phrase:
        close, beside = self._cut(after, _AFTER_THE_BASE)
        if all(self._words[index].relation == "punct" for index in beside):
            return Phrase("NP", self._parts([*before, head, *after], head))
        return Phrase("NP", [Phrase("NP", self._parts([*before, head, *close], head)), *self._parts(beside, head)])

    def _verb_phrase(self, head: int, before: list[int], after: list[int]) -> Phrase:
        """Each auxiliary heads a VP around the next. `before` is empty or starts with one."""
        if not before:
            return Phrase("VP", self._parts([head, *after], head))
        following = 1 + self._first(before[1:], _AUXILIARIES)
        return Phrase(
            "VP", [*self._parts(before[:following], head), self._verb_phrase(head, before[following:], after)]
        )

    def _clause(self, head: int, before: list[int], after: list[int]) -> Phrase:
        relation = self._words[head].relation
        subject_at = self._first(before, SUBJECTS)
        has_subject = subject_at < len(before)
        start = subject_at if has_subject else 0  # an auxiliary before the subject is outside the VP
        start += self._first(before[start:], _AUXILIARIES)
        inside, outside = self._cut(after, ("cc", "conj"))
        predicate = self._verb_phrase(head, before[start:], inside)
        joined = [index for index in outside if self._words[index].relation == "conj"]
        shares_its_subject = not any(map(self._has_a_subject, joined))
        if joined and shares_its_subject:
            conjuncts, outside = self._cut(outside, ())
            predicate = Phrase("VP", [predicate, *self._parts(conjuncts, head)])
        opening = before[:start]
        if not (opening or outside or relation in (*_CLAUSES, "ROOT")):
            return predicate
        opener = self._words[opening[0]] if opening else None
        is_subordinate = opener is not None and (opener.relation == "mark" or opener.tag in _RELATIVE_TAGS)
        parts = [*self._parts(opening[is_subordinate:], head), predicate]
        if not shares_its_subject:
            parts = [Phrase("S", parts)]
        clause = Phrase("S", [*parts, *self._parts(outside, head)])
        return Phrase("SBAR", [*self._parts(opening[:1], head), clause]) if is_subordinate else clause

    def build(self, index: int, head: int) -> Node:
        below, label = self.dependents.get(index, []), flat_label(self._words[index])
        if not below:
            return self._one_word(index, head)
        before, after = [each for each in below if each < index], [each for each in below if each > index]
        if label == "VP":
            return self._clause(index, before, after)
        if label == "NP":
            return self._noun(index, before, after)
        return Phrase(label, self._parts([*before, index, *after], index))


def project(words: list[Word]) -> Phrase:
    builder = _Builder(words)
    return Phrase("ROOT", [builder.build(index, -1) for index in builder.dependents[-1]])
