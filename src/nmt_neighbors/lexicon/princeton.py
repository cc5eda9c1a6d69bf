"""Princeton WordNet through NLTK, and the relations that other wordnets borrow from it."""

import contextlib
import warnings
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import nltk.data
from nltk.corpus.reader.wordnet import WordNetCorpusReader, WordNetError

from nmt_neighbors.errors import InputError
from nmt_neighbors.lexicon.base import Graph
from nmt_neighbors.lexicon.spelling import key_of

_SYNSETS = 117_659


class _Reader(WordNetCorpusReader):
    def map_wn(self, version: str = "wordnet") -> None:
        """Do nothing, where NLTK would look for a second WordNet to map this one onto."""


def _open(folder: Path) -> Any:
    nltk.data.path.append(str(folder.resolve()))  # NLTK reads nothing outside its search path
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The multilingual functions")
            return _Reader(str(folder.resolve()), None)
    except (OSError, ValueError, WordNetError) as error:
        raise InputError(f"NLTK cannot read the WordNet in {folder}: {error}") from error


def _neighbors(synset: Any) -> Iterator[tuple[str, Any]]:
    yield "synonym", synset
    yield from (("hypernym", other) for other in synset.hypernyms() + synset.instance_hypernyms())
    yield from (("hyponym", other) for other in synset.hyponyms() + synset.instance_hyponyms())


def _name(synset: Any) -> str:
    return f"{synset.offset():08}-{synset.pos().replace('s', 'a')}"


class Princeton:
    def __init__(self, folder: Path) -> None:
        self._folder, self._wordnet = folder, _open(folder)
        self.name = f"wordnet-{self._wordnet.get_version()}"
        self.notes: list[str] = []

    def related(self, key: str) -> Iterator[tuple[str, str]]:
        for sense in self._wordnet.lemmas(key):  # unlike synsets(), this keeps only exact matches
            for relation, synset in _neighbors(sense.synset()):
                yield from ((relation, key_of(word, "en")) for word in synset.lemma_names())
            yield from (("antonym", key_of(other.name(), "en")) for other in sense.antonyms())

    @cached_property
    def _ili(self) -> dict[str, str]:
        """By synset. Another release has other offsets, and so no known place in the index."""
        with contextlib.suppress(InputError):
            return {name: ili for ili, name in synsets_by_ili(self._folder).items()}
        return {}

    def concepts(self, key: str) -> Iterator[str]:
        return filter(None, (self._ili.get(_name(sense.synset())) for sense in self._wordnet.lemmas(key)))


def synsets_by_ili(folder: Path) -> dict[str, str]:
    """Return each synset of WordNet 3.0, as `02084071-n`, by its number in the Interlingual Index.

    The index numbers them in the order of the data files: adjectives, adverbs, verbs and nouns.
    """
    names = []
    for file, pos in {"adj": "a", "adv": "r", "verb": "v", "noun": "n"}.items():
        with (folder / f"data.{file}").open(encoding="utf-8") as lines:
            names += [f"{line[:8]}-{pos}" for line in lines if not line.startswith(" ")]
    if len(names) != _SYNSETS:
        raise InputError(f"{folder} is not WordNet 3.0: it has {len(names):,} synsets, not {_SYNSETS:,}")
    return {f"i{number}": name for number, name in enumerate(names, 1)}


class Borrowing:
    """A wordnet whose synsets also have Princeton's relations, with antonymy raised to whole synsets.

    `synsets` has its own under Princeton's names. A synset's relations are read when it is first needed.
    """

    def __init__(self, graph: Graph, synsets: dict[str, list[str]], princeton: Path) -> None:
        self._graph, self._synsets, self._wordnet = graph, synsets, _open(princeton)
        self._waiting = {ours: name for name, some in synsets.items() for ours in some}
        self.name, self.notes = graph.name, graph.notes

    def _links(self, name: str) -> Iterator[tuple[str, str, str]]:
        synset = self._wordnet.synset_from_pos_and_offset(name[-1], int(name[:8]))
        opposite = [("antonym", other.synset()) for sense in synset.lemmas() for other in sense.antonyms()]
        for relation, other in [*_neighbors(synset), *opposite]:
            yield name, relation, _name(other)

    def related(self, key: str) -> Iterator[tuple[str, str]]:
        for synset in self._graph.synsets_of(key):
            if name := self._waiting.pop(synset, None):
                self._graph.borrow(self._synsets, self._links(name))
        return self._graph.related(key)

    def concepts(self, key: str) -> Iterator[str]:
        return self._graph.concepts(key)
