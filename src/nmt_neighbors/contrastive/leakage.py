"""Which entries of a suite a model was trained on."""

from pathlib import Path

from nmt_neighbors.contrastive.suite import Entry
from nmt_neighbors.corpus.prepare import identity
from nmt_neighbors.text import clean, read_sentences


def seen(entries: list[Entry], source: Path, target: Path) -> list[bool]:
    """For each entry: whether its source or its reference is in the training set, case and spacing aside."""
    found = [False] * len(entries)
    for side, path in (("source", source), ("reference", target)):
        wanted = [identity(clean(entry[side])) for entry in entries]
        trained = set(wanted).intersection(identity("".join(words)) for words in read_sentences(path))
        found = [before or sentence in trained for before, sentence in zip(found, wanted, strict=True)]
    return found
