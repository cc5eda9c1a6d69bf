"""What a lexicon answers, and a wordnet held in memory."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from typing import Protocol

from nmt_neighbors.languages import lower


class Lexicon(Protocol):
    name: str  # goes into the signature
    notes: list[str]

    def related(self, key: str) -> Iterator[tuple[str, str]]:
        """Each (relation, word) for an exact key; nothing if the key is unknown. A known key is its own synonym."""


def key_of(word: str, language: str) -> str:
    return lower(unicodedata.normalize("NFC", word).strip(), language)


class Graph:
    """A wordnet that its reader fills. A sense is one word, in all its spellings, in one synset."""

    def __init__(self, name: str, language: str) -> None:
        self.name, self._language = name, language
        self.notes: list[str] = []
        self._senses: dict[str, list[tuple[str, str]]] = defaultdict(list)
        self._words: dict[str, set[str]] = defaultdict(set)  # of a sense or a synset
        self._links: dict[str, set[tuple[str, str]]] = defaultdict(set)

    def __len__(self) -> int:
        return len(self._senses)

    def add_sense(self, sense: str, synset: str, spellings: list[str]) -> None:
        for key in (key_of(spelling, self._language) for spelling in spellings):
            self._senses[key].append((sense, synset))
            self._words[sense].add(key)
            self._words[synset].add(key)

    def add_hypernym(self, synset: str, hypernym: str) -> None:
        """Add the relation in both directions, since files often record only one."""
        self._links[synset].add(("hypernym", hypernym))
        self._links[hypernym].add(("hyponym", synset))

    def add_antonym(self, source: str, target: str) -> None:
        self._links[source].add(("antonym", target))

    def related(self, key: str) -> Iterator[tuple[str, str]]:
        for sense, synset in self._senses.get(key, []):
            for relation, target in [("synonym", synset), *self._links.get(sense, ()), *self._links.get(synset, ())]:
                yield from ((relation, word) for word in self._words.get(target, ()))
