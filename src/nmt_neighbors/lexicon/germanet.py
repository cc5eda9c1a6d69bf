"""GermaNet's XML release, from the licence holder's folder. Only what the metrics use is read."""

from pathlib import Path
from xml.etree import ElementTree

from nmt_neighbors.errors import InputError
from nmt_neighbors.files import digest
from nmt_neighbors.lexicon.base import Graph

_CATEGORIES = ("adj", "nomen", "verben")
_SPELLINGS = ("orthForm", "orthVar", "oldOrthForm", "oldOrthVar")


def _root(path: Path) -> ElementTree.Element:
    try:
        return ElementTree.parse(path).getroot()
    except (ElementTree.ParseError, OSError) as error:
        raise InputError(f"{path} is not a whole GermaNet XML file: {error}") from error


def _add_senses(graph: Graph, path: Path) -> set[str]:
    """Return the ids of the file's synsets and lexical units."""
    ids = set()
    for synset in _root(path).iter("synset"):
        for unit in synset.iter("lexUnit"):
            spellings = [form.text for form in unit if form.tag in _SPELLINGS and form.text]
            graph.add_sense(unit.get("id", ""), synset.get("id", ""), spellings)
            ids |= {unit.get("id", ""), synset.get("id", "")}
    return ids


def read(folder: Path) -> Graph:
    relations = folder / "gn_relations.xml"
    links = _root(relations)
    graph, ids = Graph(f"germanet-{digest.of_file(relations)[:8]}", "de"), set()
    for category in _CATEGORIES:
        for path in sorted(folder.glob(f"{category}.*.xml")):
            ids |= _add_senses(graph, path)
    if not len(graph) or not len(links):
        raise InputError(f"{folder} is not a whole GermaNet XML release: it has no words, or {relations} no relations")
    for link in links:
        kind, source, target = link.get("name"), link.get("from", ""), link.get("to", "")
        if kind not in ("has_hypernym", "has_hyponym", "has_antonym"):
            continue
        if unknown := {source, target} - ids:
            raise InputError(
                f"{folder} is not a whole GermaNet XML release: no file has {min(unknown)} of {relations.name}"
            )
        if kind == "has_antonym":
            graph.add_antonym(source, target)
            graph.add_antonym(target, source)
        else:
            graph.add_hypernym(*((source, target) if kind == "has_hypernym" else (target, source)))
    return graph
