"""Reading one source of text, in any of its formats, as rows with a sentence for each language."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from nmt_neighbors.corpus import conllu_text, semcor, xml_text
from nmt_neighbors.corpus.gold import GoldSentence
from nmt_neighbors.corpus.tables import read_table
from nmt_neighbors.errors import InputError
from nmt_neighbors.files.text import read_lines

Row = tuple[str, ...]

_SGML_START = re.compile(r"\s*(<\?xml|<!DOCTYPE|<(mteval|srcset|refset|tstset)\b|<doc\b[^>]*docid|<seg\s+id)", re.I)
_SEGMENT = re.compile(r"<seg\b[^>]*?(?:/>|>(.*?)</seg\s*>)", re.I | re.S)


@dataclass(frozen=True)
class Source:
    """One source of text, with one of `files`, `table`, `comtrans` and `semcor`."""

    files: dict[str, Path] | None = None  # by language
    table: Path | None = None
    comtrans: Path | None = None
    semcor: Path | None = None
    columns: dict[str, str] | None = None  # of the table, by language
    delimiter: str | None = None  # None if the table is to show it, and likewise `quoted`
    quoted: bool | None = None
    encoding: str = "utf-8"
    tokenized: bool = False


def _segments(path: Path, text: str) -> list[str]:
    """Read WMT's SGML by patterns, since it is not well-formed XML."""
    if re.search(r"<(tmx|dataset)\b", text[:1000]):  # it would have been read as XML, if that were possible
        raise InputError(f"{path} is not well-formed XML: nothing may come before its <?xml")
    sets = {kind.lower() for kind in re.findall(r"<(srcset|refset|tstset)\b", text, re.I)}
    if len(sets) > 1 and re.search(r"<mteval\b", text, re.I):
        raise InputError(
            f"{path} holds two languages or versions ({', '.join(sorted(sets))}): put each in its own file"
        )
    segments = [match[1] or "" for match in _SEGMENT.finditer(text)]
    opened = len(re.findall(r"<seg\b", text, re.I))
    if not segments or opened != len(segments):
        raise InputError(f"{path} looks like SGML, but {opened} <seg> tags open and {len(segments)} close")
    return segments


def _sentences(path: Path, encoding: str) -> Iterator[str]:
    if conllu_text.is_conllu(path, encoding):
        yield from (sentence.plain for sentence in conllu_text.read(path, encoding))
        return
    lines = read_lines(path, encoding)
    start = list(itertools.islice(lines, 5))
    if _SGML_START.match("\n".join(start)):
        yield from _segments(path, "\n".join([*start, *lines]))
    else:
        yield from itertools.chain(start, lines)


def _aligned(paths: dict[str, Path], encoding: str) -> Iterator[Row]:
    def side(language: str) -> Iterator[str]:
        path = paths[language]
        if xml_text.kind_of(path):
            return xml_text.sentences(
                path, language, [other for other in paths if paths[other].resolve() == path.resolve()]
            )
        return _sentences(path, encoding)

    blank = 0  # editors leave blank lines at the end; they count only once text follows
    for row in itertools.zip_longest(*map(side, paths)):
        if not any(line and not line.isspace() for line in row):
            blank += 1
            continue
        if None in row:
            counts = [f"{path} has {sum(1 for _ in side(language))} lines" for language, path in paths.items()]
            raise InputError(f"{' but '.join(counts)}: the two sides must be aligned line by line")
        yield from [("",) * len(paths)] * blank
        blank = 0
        yield row


def _comtrans(path: Path, languages: list[str]) -> Iterator[Row]:
    lines = read_lines(path, "latin-1")
    for german, english, _links in zip(lines, lines, lines, strict=True):
        yield tuple(german if language == "de" else english for language in languages)


def gold_sentences(source: Source, language: str) -> Iterator[GoldSentence] | None:
    """Return the source's own words and annotations in that language, or None if it has none."""
    if source.semcor:
        return semcor.read(source.semcor)
    path = (source.files or {}).get(language)
    if path and not xml_text.kind_of(path) and conllu_text.is_conllu(path, source.encoding):
        return conllu_text.read(path, source.encoding)
    return None


def read_rows(source: Source, languages: list[str]) -> Iterator[Row]:
    if source.semcor:
        return ((sentence.plain,) for sentence in semcor.read(source.semcor))
    if source.comtrans:
        return _comtrans(source.comtrans, languages)
    if source.table and source.columns:
        columns = [source.columns[language] for language in languages]
        return read_table(source.table, columns, source.encoding, source.delimiter, source.quoted)
    assert source.files is not None
    return _aligned({language: source.files[language] for language in languages}, source.encoding)
