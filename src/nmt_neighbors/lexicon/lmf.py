"""WN-LMF files, such as OdeNet: plain, compressed, or in the tar archive of a release."""

import tarfile
from pathlib import Path
from xml.etree import ElementTree

from nmt_neighbors.errors import InputError
from nmt_neighbors.files import digest
from nmt_neighbors.files.text import open_bytes
from nmt_neighbors.languages import short_code
from nmt_neighbors.lexicon.base import Graph


def _content(path: Path) -> bytes:
    if not tarfile.is_tarfile(path):
        with open_bytes(path) as stream:
            return stream.read()
    with tarfile.open(path) as archive:
        members = [member for member in archive if member.isfile() and member.name.endswith(".xml")]
        members = [member for member in members if not Path(member.name).name.startswith("._")]
        if len(members) != 1 or not (member := archive.extractfile(members[0])):
            raise InputError(f"{path} holds {len(members)} XML files: unpack it and name the wordnet's")
        return member.read()


def _add(graph: Graph, lexicon: ElementTree.Element) -> None:
    for entry in lexicon.iter("LexicalEntry"):
        spellings = [lemma.attrib["writtenForm"] for lemma in entry.findall("Lemma")]
        for sense in entry.findall("Sense"):
            graph.add_sense(f"sense {sense.attrib['id']}", sense.attrib["synset"], spellings)
            for link in sense.findall("SenseRelation[@relType='antonym']"):
                graph.add_antonym(f"sense {sense.attrib['id']}", f"sense {link.attrib['target']}")
    for synset in lexicon.iter("Synset"):
        for link in synset.findall("SynsetRelation"):
            kind, source, target = link.attrib["relType"], synset.attrib["id"], link.attrib["target"]
            if kind in ("hypernym", "instance_hypernym"):
                graph.add_hypernym(source, target)
            elif kind in ("hyponym", "instance_hyponym"):
                graph.add_hypernym(target, source)
            elif kind == "antonym":
                graph.add_antonym(source, target)


def _language(lexicon: ElementTree.Element) -> str:
    return short_code(lexicon.get("language", "").lower().split("-")[0])


def read(path: Path, language: str) -> Graph:
    try:
        root = ElementTree.fromstring(_content(path).lstrip())
    except ElementTree.ParseError as error:
        raise InputError(f"{path} is not WN-LMF XML or an Open Multilingual Wordnet tab file: {error}") from error
    everything = list(root.iter("Lexicon"))
    lexicons = [item for item in everything if _language(item) == short_code(language)]
    if not lexicons:
        languages = ", ".join(item.get("language", "?") for item in everything) or "none"
        raise InputError(f"{path} has no WN-LMF <Lexicon> for '{language}' (its languages: {languages})")
    graph = Graph(f"{lexicons[0].get('id')}-{lexicons[0].get('version')}-{digest.of_file(path)[:8]}", language)
    try:
        for lexicon in lexicons:
            _add(graph, lexicon)
    except KeyError as error:
        raise InputError(f"{path} is not valid WN-LMF: an element lacks its attribute {error}") from error
    if not len(graph):
        raise InputError(f"{path} holds no word with a sense for '{language}'")
    return graph
