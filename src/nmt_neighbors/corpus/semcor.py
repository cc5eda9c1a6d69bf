"""SemCor 3.0 (Miller et al., 1993), as NLTK's data has it: the Brown corpus with WordNet's senses."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from nmt_neighbors.corpus import moses
from nmt_neighbors.corpus.gold import GoldSentence, GoldWord
from nmt_neighbors.errors import InputError
from nmt_neighbors.files.text import clean

DEFAULT_LABEL = "sense"
_PARTS = ("brown1", "brown2", "brownv")  # the last has senses only for its verbs
_PLAIN_QUOTES = {"``": '"', "''": '"', "`": "'"}


def _words(element: ElementTree.Element) -> list[GoldWord]:
    """A name or a phrase such as `take_place` gives its words no label, since the sense is not theirs."""
    text = clean(element.text or "")
    parts = _PLAIN_QUOTES.get(text, text).replace("_", " ").split()
    lemma, sense = element.get("lemma"), element.get("lexsn")
    has_one_sense = element.get("wnsn", "0") != "0" and sense and ";" not in sense
    if len(parts) == 1 and lemma and has_one_sense and not element.get("rdf"):
        return [GoldWord(parts[0], lemma, None, {DEFAULT_LABEL: f"{lemma}%{sense}"})]
    return [GoldWord(part, None, None, {}) for part in parts]


def read(folder: Path) -> Iterator[GoldSentence]:
    for path in (path for part in _PARTS for path in sorted(folder.glob(f"{part}/tagfiles/*.xml"))):
        try:
            document = ElementTree.parse(path)
        except ElementTree.ParseError as error:
            raise InputError(f"{path} is not a SemCor file: {error}") from error
        for sentence in document.iter("s"):
            if words := [word for element in sentence for word in _words(element)]:
                yield GoldSentence(moses.restore([word.text for word in words], "en"), words)
