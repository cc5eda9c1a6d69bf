"""XML that holds several languages: WMT's test sets since 2021, and TMX."""

import io
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from nmt_neighbors.errors import InputError
from nmt_neighbors.files.text import MAX_LINE_CHARACTERS, open_bytes
from nmt_neighbors.languages import short_code

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_NATIVE_CODES = ("bpt", "ept", "it", "ph", "ut")  # TMX keeps the original file's markup in these
Unit = dict[str, list[str]]  # by language: a document's sentences, or the one of a translation unit


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def kind_of(path: Path) -> str | None:
    """Return `dataset` for WMT's XML, `tmx`, or None for any other file."""
    with open_bytes(path) as stream:
        try:
            # Only the start is parsed, since the parser would read on and on through a file of one endless word.
            _, root = next(ElementTree.iterparse(io.BytesIO(stream.read(MAX_LINE_CHARACTERS)), ["start"]))
        except (ElementTree.ParseError, ValueError, LookupError):
            return None
    return _name(root) if _name(root) in ("dataset", "tmx") else None


def _language(element: Element) -> str:
    """Return the code without its region: `EN-us` is `en`, and so is `eng`."""
    return short_code((element.get(_XML_LANG) or element.get("lang", "")).replace("_", "-").split("-")[0].lower())


def _text(element: Element) -> str:
    inner = (("" if _name(child) in _NATIVE_CODES else _text(child)) + (child.tail or "") for child in element)
    return (element.text or "") + "".join(inner)


def _of_document(document: Element) -> Unit:
    """The source and each language's first reference, matched by id. Systems' outputs (`hyp`) are not text."""
    sides: dict[str, dict[str | int, str]] = {}
    for side in [*document.iterfind("{*}src"), *document.iterfind("{*}ref")]:
        segments = {
            segment.get("id", place): _text(segment) for place, segment in enumerate(side.iterfind(".//{*}seg"))
        }
        if any(segments.values()):
            sides.setdefault(_language(side), segments)
    ids = dict.fromkeys(number for segments in sides.values() for number in segments)
    return {language: [segments.get(number, "") for number in ids] for language, segments in sides.items()}


def _of_translation_unit(unit: Element) -> Unit:
    sides: Unit = {}
    for variant in unit.iterfind("{*}tuv"):
        sides.setdefault(_language(variant), ["".join(map(_text, variant.iterfind("{*}seg")))])
    return sides


def _units(path: Path) -> Iterator[Unit]:
    readers = {"doc": _of_document, "tu": _of_translation_unit}
    with open_bytes(path) as stream:
        try:
            for _, element in ElementTree.iterparse(stream):
                if read := readers.get(_name(element)):
                    yield read(element)
                    element.clear()  # a TMX file can have millions
        except ElementTree.ParseError as error:
            raise InputError(f"{path} is not well-formed XML: {error}") from error


def sentences(path: Path, language: str, together: list[str]) -> Iterator[str]:
    """Yield the sentences of the documents or units that have all the languages `together`."""
    seen: set[str] = set()
    is_empty = True
    for unit in _units(path):
        seen |= unit.keys()
        if unit.keys() >= set(map(short_code, together)):
            is_empty = False
            yield from unit[short_code(language)]
    if is_empty:
        raise InputError(f"{path} has no text in {' and '.join(together)}; its languages are {sorted(seen)}")
