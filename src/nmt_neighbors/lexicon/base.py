"""What a lexicon answers, and a wordnet held in memory."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Protocol

from nmt_neighbors.lexicon.spelling import key_of


class Lexicon(Protocol):
    name: str  # goes into the signature
    notes: list[str]

    def related(self, key: str) -> Iterator[tuple[str, str]]:
        """Each (relation, word) for an exact key; nothing if the key is unknown. A known key is its own synonym."""

    def concepts(self, key: str) -> Iterator[str]:
        """The key's synsets, under names that other wordnets may share, such as those of the Interlingual Index."""


class Graph:
    """A wordnet that its reader fills. A sense is one word, in all its spellings, in one synset."""

    def __init__(self, name: str, language: str) -> None:
        self.name, self._language = name, language
        self.notes: list[str] = []
        self.concept_of: dict[str, str] = {}  # by synset, if another wordnet can name it too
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

    def synsets_of(self, key: str) -> list[str]:
        return [synset for _, synset in self._senses.get(key, [])]

    def add_hypernym(self, synset: str, hypernym: str) -> None:
        """Add the relation in both directions, since files often record only one."""
        self._links[synset].add(("hypernym", hypernym))
        self._links[hypernym].add(("hyponym", synset))

    def add_antonym(self, source: str, target: str) -> None:
        self._links[source].add(("antonym", target))

    def borrow(self, synsets: dict[str, list[str]], links: Iterable[tuple[str, str, str]]) -> None:
        """Take over another wordnet's links. `synsets` has ours under the names by which the links go."""
        for source, relation, target in links:
            for ours, other in itertools.product(synsets.get(source, ()), synsets.get(target, ())):
                self._links[ours].add((relation, other))

    def synset_links(self) -> Iterator[tuple[str, str, str]]:
        """Yield each (synset, relation, synset). Two synsets are antonyms if any of their senses are."""
        synset_of = dict(itertools.chain(*self._senses.values()))
        for source, links in self._links.items():
            for relation, target in links:
                yield synset_of.get(source, source), relation, synset_of.get(target, target)

    def related(self, key: str) -> Iterator[tuple[str, str]]:
        for sense, synset in self._senses.get(key, []):
            for relation, target in [("synonym", synset), *self._links.get(sense, ()), *self._links.get(synset, ())]:
                yield from ((relation, word) for word in self._words.get(target, ()))

    def concepts(self, key: str) -> Iterator[str]:
        return filter(None, map(self.concept_of.get, self.synsets_of(key)))
