"""From tokenised text to fairseq's dictionaries and memory-mapped datasets."""

import functools
from array import array
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

import nmt_neighbors.toolkit.compat  # noqa: F401

# isort: split
import numpy as np
from fairseq.data import Dictionary
from fairseq.data.indexed_dataset import MMapIndexedDataset

from nmt_neighbors.corpus.subwords import Segmenter, count_words
from nmt_neighbors.files import atomic
from nmt_neighbors.files.text import read_sentences
from nmt_neighbors.languages import lower

_Split = Callable[[str], list[str]]  # a word into its pieces


def _dictionary(text: Path, split: _Split) -> Dictionary:
    counts: Counter[str] = Counter()
    for word, count in count_words(text).items():
        for piece in split(word):
            counts[piece] += count
    dictionary = Dictionary()
    for piece, count in sorted(counts.items(), key=lambda item: (-item[1], item[0])):
        dictionary.add_symbol(piece, count)
    return dictionary


def _id_type(symbols: int) -> type[np.unsignedinteger]:
    """What fairseq stores the ids of a dictionary of this size as."""
    return np.uint16 if symbols < 65500 else np.uint32


def _write_dataset(sentences: Iterable[bytes], id_type: type[np.unsignedinteger], stem: Path) -> None:
    """Each sentence is its ids' bytes, and gets its end symbol here."""
    end = id_type(Dictionary().eos()).tobytes()
    sizes = array("i")
    with open(f"{stem}.bin", "wb") as stream:
        for sentence in sentences:
            sizes.append(stream.write(sentence + end) // len(end))
    with MMapIndexedDataset.Index.writer(f"{stem}.idx", id_type) as index:
        index.write(sizes)


def write_ids(sentences: Iterable[np.ndarray], symbols: int, stem: Path) -> None:
    """Write a dataset of ids that come from no text. `symbols` is the size of the dictionary."""
    id_type = _id_type(symbols)
    _write_dataset((ids.astype(id_type).tobytes() for ids in sentences), id_type, stem)


def _write(text: Path, split: _Split, dictionary: Dictionary, stem: Path) -> None:
    id_type = _id_type(len(dictionary))

    @functools.cache
    def bytes_of(word: str) -> bytes:
        return np.array(list(map(dictionary.index, split(word))), id_type).tobytes()

    _write_dataset((b"".join(map(bytes_of, words)) for words in read_sentences(text)), id_type, stem)


def _splitter(segmenter: Segmenter, language: str, lowercase: bool) -> _Split:
    return lambda word: segmenter.split(lower(word, language) if lowercase else word)


def binarize(corpus: Path, languages: list[str], segmenter: Segmenter, target: Path, lowercase: bool = False) -> None:
    """One folder serves both directions. Each language has its own dictionary, made from the training set."""
    with atomic.replacing(target, folder=True) as folder:
        for language in languages:
            split = _splitter(segmenter, language, lowercase)
            dictionary = _dictionary(corpus / f"train.{language}", split)
            dictionary.save(str(folder / f"dict.{language}.txt"))
            for name in ("train", "valid"):
                stem = folder / f"{name}.{'-'.join(languages)}.{language}"
                _write(corpus / f"{name}.{language}", split, dictionary, stem)
