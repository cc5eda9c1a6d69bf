"""Each word's subtree as an interned shape, and PARSEVAL between shapes."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass

import numba
import numpy as np

from nmt_neighbors.annotate import trees
from nmt_neighbors.annotate.trees import Leaf, Phrase

Bracket = tuple[int, int, int]  # start, end, label


@dataclass(frozen=True)
class Subtrees:
    first_word: np.ndarray  # by sentence: where its words start in the next two arrays; -1 if it has no tree
    shape: np.ndarray  # by word
    phrase: np.ndarray  # by word: equal only for words directly beneath the very same node
    brackets: np.ndarray  # [n, 3]: the sorted brackets of all shapes, one shape after another
    bracket_starts: np.ndarray  # by shape, and one past the last
    tags: np.ndarray
    tag_starts: np.ndarray

    def compare(self, gold: np.ndarray, test: np.ndarray) -> np.ndarray:
        """Return [pairs, 3] for pairs of shapes: matched brackets, the test's crossing brackets, and equal tags."""
        return _compare(gold, test, self.brackets, self.bracket_starts, self.tags, self.tag_starts)


class _Builder:
    def __init__(self) -> None:
        self.symbols: dict[str, int] = {}
        self.shapes: dict[tuple[bytes, bytes], int] = {}
        self.shape, self.phrase = array("q"), array("q")

    def _symbol(self, name: str) -> int:
        return self.symbols.setdefault(name, len(self.symbols))

    def add(self, node: Phrase) -> tuple[list[Bracket], list[int]]:
        """Record the words beneath `node`; return its brackets and tags, counted from its own first leaf."""
        brackets: list[Bracket] = []
        tags: list[int] = []
        own = []
        for child in node.children:
            if isinstance(child, Leaf):
                own.append(len(self.shape))
                self.shape.append(-1)
                self.phrase.append(own[0])
                tags.append(self._symbol(child.tag))
            else:
                inner, inner_tags = self.add(child)
                brackets += [(start + len(tags), end + len(tags), label) for start, end, label in inner]
                tags += inner_tags
        brackets.append((0, len(tags), self._symbol(node.label)))
        if own:
            key = array("i", [n for bracket in sorted(brackets) for n in bracket]).tobytes(), array("i", tags).tobytes()
            for word in own:
                self.shape[word] = self.shapes.setdefault(key, len(self.shapes))
        return brackets, tags


def intern(texts: Iterable[str | None]) -> Subtrees:
    builder, first_word = _Builder(), []
    for text in texts:
        tree = trees.parse(trees.within_limit(text) or "")
        first_word.append(len(builder.shape) if tree else -1)
        if tree:
            builder.add(tree)
    brackets, tags = ([key[side] for key in builder.shapes] for side in (0, 1))
    return Subtrees(
        np.array(first_word),
        np.array(builder.shape),
        np.array(builder.phrase),
        np.frombuffer(b"".join(brackets), np.int32).reshape(-1, 3),
        np.cumsum([0, *(len(item) // 12 for item in brackets)]),
        np.frombuffer(b"".join(tags), np.int32),
        np.cumsum([0, *(len(item) // 4 for item in tags)]),
    )


@numba.njit(cache=True)
def _compare(
    gold: np.ndarray,
    test: np.ndarray,
    brackets: np.ndarray,
    bracket_starts: np.ndarray,
    tags: np.ndarray,
    tag_starts: np.ndarray,
) -> np.ndarray:
    counts = np.zeros((len(gold), 3), np.int32)
    for pair in range(len(gold)):
        ours, theirs = gold[pair], test[pair]
        unmatched = bracket_starts[ours]  # both lists are sorted, so matches come in order
        for j in range(bracket_starts[theirs], bracket_starts[theirs + 1]):
            start, end, label = brackets[j, 0], brackets[j, 1], brackets[j, 2]
            for i in range(unmatched, bracket_starts[ours + 1]):
                if brackets[i, 0] == start and brackets[i, 1] == end and brackets[i, 2] == label:
                    counts[pair, 0] += 1
                    unmatched = i + 1
                    break
            for i in range(bracket_starts[ours], bracket_starts[ours + 1]):
                if brackets[i, 0] < start < brackets[i, 1] < end or start < brackets[i, 0] < end < brackets[i, 1]:
                    counts[pair, 1] += 1
                    break
        for leaf in range(min(tag_starts[ours + 1] - tag_starts[ours], tag_starts[theirs + 1] - tag_starts[theirs])):
            counts[pair, 2] += tags[tag_starts[ours] + leaf] == tags[tag_starts[theirs] + leaf]
    return counts
