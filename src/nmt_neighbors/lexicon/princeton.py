"""Princeton WordNet through NLTK, and Open Multilingual Wordnet lemmas on its synsets."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nltk.data
from nltk.corpus.reader.wordnet import WordNetCorpusReader, WordNetError

from nmt_neighbors.errors import InputError
from nmt_neighbors.files import digest
from nmt_neighbors.files.text import read_lines
from nmt_neighbors.lexicon.base import key_of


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


class Princeton:
    def __init__(self, folder: Path) -> None:
        self._wordnet = _open(folder)
        self.name = f"wordnet-{self._wordnet.get_version()}"
        self.notes: list[str] = []

    def related(self, key: str) -> Iterator[tuple[str, str]]:
        for sense in self._wordnet.lemmas(key):  # unlike synsets(), this keeps only exact matches
            for relation, synset in _neighbors(sense.synset()):
                yield from ((relation, key_of(word, "en")) for word in synset.lemma_names())
            yield from (("antonym", key_of(other.name(), "en")) for other in sense.antonyms())


class OpenMultilingual:
    """A tab file has no relations of its own: it borrows Princeton's, with antonymy raised to whole synsets."""

    def __init__(self, path: Path, princeton: Path, language: str) -> None:
        self._path, self._wordnet = path, _open(princeton)
        self._synsets: dict[str, set[str]] = defaultdict(set)
        self._words: dict[str, set[str]] = defaultdict(set)
        entries = set()
        for number, line in enumerate(read_lines(path), 1):
            if line.startswith("#") or not line.strip():
                continue
            fields = [field.strip() for field in line.split("\t")]
            if len(fields) < 3 or not re.fullmatch(r"\d{8}-[nvars]", fields[0]):
                raise InputError(f"{path}, line {number}: expected `00001740-n<tab>deu:lemma<tab>word`")
            if fields[1].rpartition(":")[2] == "lemma":
                entries.add((fields[0].replace("-s", "-a"), key_of(fields[2], language)))
        if not entries:
            raise InputError(f"{path} holds no lemma")
        for synset, key in entries:
            self._synsets[key].add(synset)
            self._words[synset].add(key)
        self.name = f"omw-{digest.of_value(sorted(entries))[:8]}"
        self.notes: list[str] = []

    def related(self, key: str) -> Iterator[tuple[str, str]]:
        for name in self._synsets.get(key, ()):
            synset = self._wordnet.synset_from_pos_and_offset(name[-1], int(name[:8]))
            if synset is None:
                raise InputError(f"{self._path}: {name} is no synset of WordNet {self._wordnet.get_version()}")
            opposite = [("antonym", other.synset()) for sense in synset.lemmas() for other in sense.antonyms()]
            for relation, other in [*_neighbors(synset), *opposite]:
                words = self._words.get(f"{other.offset():08}-{other.pos().replace('s', 'a')}", ())
                yield from ((relation, word) for word in words)
