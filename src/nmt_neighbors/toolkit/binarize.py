"""From tokenised text to fairseq's dictionaries and memory-mapped datasets."""

import functools
import itertools
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

import nmt_neighbors.toolkit.compat  # noqa: F401

# isort: split
import numpy as np
import torch
from fairseq.data import Dictionary, indexed_dataset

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


def write_ids(sentences: Iterable[Iterable[int]], symbols: int, stem: Path) -> None:
    """Write a dataset, adding each sentence's end symbol. `symbols` is the size of the dictionary."""
    builder, end = indexed_dataset.make_builder(f"{stem}.bin", "mmap", symbols), Dictionary().eos()
    for ids in sentences:
        builder.add_item(torch.from_numpy(np.array([*ids, end])))
    builder.finalize(f"{stem}.idx")


def _write(text: Path, split: _Split, dictionary: Dictionary, stem: Path) -> None:
    ids_of = functools.cache(lambda word: list(map(dictionary.index, split(word))))
    sentences = (itertools.chain.from_iterable(map(ids_of, words)) for words in read_sentences(text))
    write_ids(sentences, len(dictionary), stem)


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
