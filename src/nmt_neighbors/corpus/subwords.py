"""Joint BPE with subword-nmt."""

import io
from collections import Counter
from pathlib import Path

from subword_nmt.apply_bpe import BPE
from subword_nmt.learn_bpe import learn_bpe

from nmt_neighbors.errors import InputError
from nmt_neighbors.files import atomic
from nmt_neighbors.files.text import read_lines, read_sentences
from nmt_neighbors.languages import lower

_JOINER = "@@"
_SPECIAL_SYMBOLS = ("<s>", "<pad>", "</s>", "<unk>")


def count_words(path: Path) -> Counter[str]:
    counts: Counter[str] = Counter()
    for words in read_sentences(path):
        counts.update(words)
    return counts


def learn(texts: list[Path], merges: int, lowercase: bool, codes: Path) -> None:
    """Each text's name ends in its language."""
    counts: Counter[str] = Counter()
    for path in texts:
        for word, count in count_words(path).items():
            counts[lower(word, path.suffix[1:]) if lowercase else word] += count
    if not any(len(word) > 1 and count > 1 for word, count in counts.items()):
        raise InputError("the training text is too small to learn BPE from: no word of two letters occurs twice")
    with atomic.writing(codes) as stream:
        learn_bpe((f"{word} {count}\n" for word, count in sorted(counts.items())), stream, merges, is_dict=True)


def _read_codes(path: Path, vocabulary: set[str] | None) -> BPE:
    lines = [line for line in read_lines(path) if line.strip()]
    version = [lines.pop(0)] if lines and lines[0].startswith("#version") else []
    merges = [line.strip(" ").split(" ") for line in lines]
    if merges and all(len(merge) == 3 and merge[2].isdigit() for merge in merges):  # fastBPE adds a count
        version, merges = ["#version: 0.2"], [merge[:2] for merge in merges]
    for number, merge in enumerate(merges or [[]], len(version) + 1):
        if len(merge) != 2:
            raise InputError(
                f"{path}, line {number}: not a BPE merge; give the codes that subword-nmt or fastBPE wrote"
            )
    return BPE(io.StringIO("\n".join([*version, *map(" ".join, merges)])), vocab=vocabulary)


class Segmenter:
    """Splits words into pieces. Without codes, each word is one piece.

    With a `vocabulary`, a piece that it lacks is split further, by undoing merges.
    """

    def __init__(self, codes: Path | None, vocabulary: set[str] | None = None) -> None:
        self._bpe = _read_codes(codes, vocabulary) if codes else None

    def split(self, word: str) -> list[str]:
        *pieces, last = self._bpe.segment_tokens([word]) if self._bpe else [word]
        if last.endswith(_JOINER) or last in _SPECIAL_SYMBOLS:
            # As it stands, the piece would be taken for an unfinished word or for padding.
            return [*pieces, last[:-1] + _JOINER, last[-1]]
        return [*pieces, last]


def join(pieces: list[str]) -> list[str]:
    """The words that pieces spell."""
    return "".join(piece[:-2] if piece.endswith(_JOINER) else piece + " " for piece in pieces).split()
