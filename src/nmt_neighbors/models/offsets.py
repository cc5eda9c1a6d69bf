"""Matching a model's pieces to our words, by their places in the plain sentence."""

import difflib
import functools
import itertools
import unicodedata
from collections.abc import Sequence


@functools.lru_cache(100_000)
def _folded(text: str) -> str:
    """Remove the differences that tokenizers make: of spacing, case and compatible forms."""
    return "".join(unicodedata.normalize("NFKD", text).casefold().split())


def _counterparts(theirs: str, ours: str) -> Sequence[int]:
    """For each character of `theirs`, its place in `ours`. A stretch that was respelled is shared out evenly."""
    if theirs == ours:
        return range(len(theirs))
    places: list[int] = []
    matcher = difflib.SequenceMatcher(None, theirs, ours, autojunk=False)
    for _, start, end, our_start, our_end in matcher.get_opcodes():
        first = our_start if our_end > our_start else max(0, our_start - 1)  # an insertion goes with what precedes it
        places += [first + step * (our_end - our_start) // (end - start) for step in range(end - start)]
    return places


def owners(surfaces: Sequence[str], words: Sequence[str]) -> list[int]:
    """For each stretch of the sentence, the word in which it starts. One with no letters goes with the next."""
    theirs, ours = list(map(_folded, surfaces)), list(map(_folded, words))
    word_at = [index for index, word in enumerate(ours) for _ in word]
    places = _counterparts("".join(theirs), "".join(ours))
    if not word_at or not places:
        return [0] * len(surfaces)
    starts = itertools.accumulate(map(len, theirs[:-1]), initial=0)
    return [word_at[places[min(start, len(places) - 1)]] for start in starts]


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, unicodedata.normalize("NFKD", text).casefold()))


def spells(stretches: list[str], text: str) -> bool:
    """Whether the text's letters are those of the stretches, between which unknown pieces stand for anything."""
    (first, *others), letters = map(_letters, stretches), _letters(text)
    if not others:
        return first == letters
    place = len(first)
    for stretch in others[:-1]:
        if (place := letters.find(stretch, place)) < 0:
            return False
        place += len(stretch)
    return letters.startswith(first) and letters.endswith(others[-1], place)
