"""Wordnets in WN-LMF, such as OdeNet, with the relations that they borrow from those that they require."""

import tarfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from nmt_neighbors.errors import InputError
from nmt_neighbors.files.checksums import Checksums
from nmt_neighbors.files.text import open_bytes
from nmt_neighbors.languages import short_code
from nmt_neighbors.lexicon.base import Graph, Lexicon
from nmt_neighbors.lexicon.choice import NAMES_OF_PRINCETON, xml_files


def _documents(path: Path) -> Iterator[bytes]:
    for file in xml_files(path):
        if not tarfile.is_tarfile(file):
            with open_bytes(file) as stream:
                yield stream.read()
            continue
        with tarfile.open(file) as archive:
            for member in archive:
                is_xml = member.name.endswith(".xml") and not Path(member.name).name.startswith("._")
                if is_xml and (content := archive.extractfile(member)):
                    yield content.read()


def _lexicons(path: Path) -> Iterator[Element]:
    for document in _documents(path):
        try:
            root = ElementTree.fromstring(document.lstrip())
        except ElementTree.ParseError as error:
            raise InputError(f"{path} is not WN-LMF XML or an Open Multilingual Wordnet tab file: {error}") from error
        yield from (element for element in root.iter() if element.tag in ("Lexicon", "LexiconExtension"))


def _all(lexicons: list[Element], kind: str) -> Iterator[Element]:
    """Yield the elements of a kind, with those by which an extension adds to its base's."""
    return (element for lexicon in lexicons for element in lexicon.iter() if element.tag in (kind, f"External{kind}"))


def _fill(graph: Graph, lexicons: list[Element]) -> None:
    lemmas = {entry.get("id"): own for entry in _all(lexicons, "LexicalEntry") if (own := entry.findall("Lemma"))}
    for entry in _all(lexicons, "LexicalEntry"):
        spellings = [lemma.attrib["writtenForm"] for lemma in entry.findall("Lemma") or lemmas.get(entry.get("id"), [])]
        for sense in entry.findall("Sense"):
            graph.add_sense(f"sense {sense.attrib['id']}", sense.attrib["synset"], spellings)
    for sense in _all(lexicons, "Sense"):
        for link in sense.findall("SenseRelation[@relType='antonym']"):
            graph.add_antonym(f"sense {sense.attrib['id']}", f"sense {link.attrib['target']}")
    for synset in _all(lexicons, "Synset"):
        for link in synset.findall("SynsetRelation"):
            kind, source, target = link.attrib["relType"], synset.attrib["id"], link.attrib["target"]
            if kind in ("hypernym", "instance_hypernym"):
                graph.add_hypernym(source, target)
            elif kind in ("hyponym", "instance_hyponym"):
                graph.add_hypernym(target, source)
            elif kind == "antonym":
                graph.add_antonym(source, target)


def _language(lexicon: Element) -> str:
    return short_code(lexicon.get("language", "").lower().split("-")[0])


def _by_ili(lexicons: list[Element]) -> dict[str, list[str]]:
    """Return the synsets under their numbers in the Interlingual Index. `in` only asks for a new one."""
    synsets = defaultdict(list)
    for synset in _all(lexicons, "Synset"):
        if synset.get("ili") not in (None, "", "in"):
            synsets[synset.attrib["ili"]].append(synset.attrib["id"])
    return synsets


def _borrow(graph: Graph, own: list[Element], lender: Element) -> None:
    theirs = Graph("", _language(lender))
    _fill(theirs, [lender])
    ours = _by_ili(own)
    counterparts = {synset: ours[ili] for ili, some in _by_ili([lender]).items() if ili in ours for synset in some}
    graph.borrow(counterparts, theirs.synset_links())


def _read(path: Path, language: str, princeton: Path | None) -> Lexicon:
    everything = list(_lexicons(path))
    own = [lexicon for lexicon in everything if _language(lexicon) == short_code(language)]
    if not own:
        languages = ", ".join(lexicon.get("language", "?") for lexicon in everything) or "none"
        raise InputError(f"{path} has no WN-LMF <Lexicon> for '{language}' (its languages: {languages})")
    checksum = Checksums().of(path)[:8]
    graph = Graph(f"{own[0].get('id')}-{own[0].get('version')}-{checksum}", language)
    _fill(graph, own)
    # Two lexicons of one file may share their synsets. In two files, equal ids would be an accident.
    graph.concept_of = {sense.attrib["synset"]: f"{checksum} {sense.attrib['synset']}" for sense in _all(own, "Sense")}
    graph.concept_of |= {synset: ili for ili, some in _by_ili(everything).items() for synset in some}
    if not len(graph):
        raise InputError(f"{path} holds no word with a sense for '{language}'")

    present, needs_princeton = {lexicon.get("id"): lexicon for lexicon in everything}, False
    for needed in [*_all(own, "Requires"), *_all(own, "Extends")]:
        name = needed.get("ref") or needed.attrib["id"]
        if name in present and present[name] not in own:
            _borrow(graph, own, present[name])
        elif name not in present and name in NAMES_OF_PRINCETON and princeton and needed.tag == "Requires":
            needs_princeton = True
        elif name not in present:
            raise InputError(
                f"{path} takes its relations from the wordnet '{name}', which it does not hold: put the XML files of "
                "both into one folder, and name that"
            )
    if princeton and needs_princeton:
        from nmt_neighbors.lexicon.princeton import Borrowing, synsets_by_ili

        names = synsets_by_ili(princeton)
        graph.notes.append(f"The wordnet {own[0].get('id')} borrows the relations of Princeton WordNet 3.0.")
        return Borrowing(graph, {names[ili]: some for ili, some in _by_ili(own).items() if ili in names}, princeton)
    if not any(graph.synset_links()):
        graph.notes.append("The wordnet has no hypernyms or antonyms, so its coverage counts only synonyms.")
    return graph


def read(path: Path, language: str, princeton: Path | None = None) -> Lexicon:
    """Read a file, a release's tar archive, or a folder of files. `princeton` is WordNet 3.0, if that is required."""
    try:
        return _read(path, language, princeton)
    except KeyError as error:
        raise InputError(f"{path} is not valid WN-LMF: an element lacks its attribute {error}") from error
