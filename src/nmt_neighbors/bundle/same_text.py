"""Whether two bundles, or a bundle and a text, hold the same sentences.

Differences between systems are paired by a sentence's line, so over different texts they would be wrong.
"""

from typing import NoReturn

from nmt_neighbors.bundle.contents import Sentences
from nmt_neighbors.errors import InputError
from nmt_neighbors.files import digest

# A model may leave out sentences that are too long for it, the last ones too, but not so many in a row.
_MOST_LEFT_OUT_AT_THE_END = 0.1


def digest_of(sentences: Sentences) -> str:
    """Return the digest for a bundle's meta.json. It covers the whole text, even what a model leaves out."""
    return digest.of_value(sorted((number, words) for number, words in sentences.items() if words))


def first_difference(one: Sentences, other: Sentences, known_to_differ: bool = False) -> int | None:
    """The number of the first sentence that shows the texts to differ.

    A sentence that only one of them has may have been left out of the other. It shows a difference only if they share
    none, if one ends far earlier, or if they are `known_to_differ` by their digests.
    """
    shared = sorted(one.keys() & other.keys())
    for number in shared:
        if one[number] != other[number]:
            return number
    unshared = sorted(one.keys() ^ other.keys())
    if not shared:
        return min(unshared)
    after_the_last_shared = [number for number in unshared if number > shared[-1]]
    ends_early = len(after_the_last_shared) > max(2, _MOST_LEFT_OUT_AT_THE_END * len(shared))
    if ends_early or known_to_differ:
        return min(after_the_last_shared or unshared, default=None)
    return None


def refuse(texts: dict[str, Sentences], number: int, cure: str = "") -> NoReturn:
    """Raise an error that shows how the texts, keyed by their names, differ in the sentence `number`."""
    versions = [
        f"{name} has '{' '.join(text[number])}'" if number in text else f"{name} lacks it"
        for name, text in texts.items()
    ]
    raise InputError(
        f"these are different texts, so they cannot be compared. The first that differs is sentence {number} (from 0; "
        f"line {number + 1}): {', and '.join(versions)}. Dump every model on the same words{cure}"
    )


def require_same(texts: dict[str, Sentences], known_to_differ: bool = False, cure: str = "") -> None:
    one, other = texts.values()
    number = first_difference(one, other, known_to_differ)
    if number is not None:
        refuse(texts, number, cure)
