"""Reading one source (aligned files, SGML, a table, or COMTRANS) as rows with a sentence for each language."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nmt_neighbors.corpus.tables import read_table
from nmt_neighbors.errors import InputError
from nmt_neighbors.text import read_lines

Source = dict[str, Any]
Row = tuple[str, ...]

_SGML_START = re.compile(r"\s*(<\?xml|<!DOCTYPE|<(mteval|srcset|refset|tstset)\b|<doc\b[^>]*docid|<seg\s+id)", re.I)
_SEGMENT = re.compile(r"<seg\b[^>]*?(?:/>|>(.*?)</seg\s*>)", re.I | re.S)


def _segments(path: Path, text: str) -> list[str]:
    """WMT's SGML is not well-formed XML, so no XML parser can read it."""
    segments = [match[1] or "" for match in _SEGMENT.finditer(text)]
    opened = len(re.findall(r"<seg\b", text, re.I))
    if not segments or opened != len(segments):
        raise InputError(f"{path} looks like SGML, but {opened} <seg> tags open and {len(segments)} close")
    return segments


def _sentences(path: Path, encoding: str) -> Iterator[str]:
    lines = read_lines(path, encoding)
    start = list(itertools.islice(lines, 5))
    if _SGML_START.match("\n".join(start)):
        yield from _segments(path, "\n".join([*start, *lines]))
    else:
        yield from itertools.chain(start, lines)


def _aligned(source: Source, languages: list[str]) -> Iterator[Row]:
    paths = [Path(source["files"][language]) for language in languages]
    blank = 0  # editors leave blank lines at the end; they count only once text follows
    for row in itertools.zip_longest(*(_sentences(path, source["encoding"]) for path in paths)):
        if not any(side and not side.isspace() for side in row):
            blank += 1
            continue
        if None in row:
            counts = [f"{path} has {sum(1 for _ in _sentences(path, source['encoding']))} lines" for path in paths]
            raise InputError(f"{' but '.join(counts)}: the two sides must be aligned line by line")
        yield from [("",) * len(paths)] * blank
        blank = 0
        yield row


def _comtrans(source: Source, languages: list[str]) -> Iterator[Row]:
    lines = read_lines(Path(source["comtrans"]), "latin-1")
    for german, english, _links in zip(lines, lines, lines, strict=True):
        yield tuple(german if language == "de" else english for language in languages)


def read_rows(source: Source, languages: list[str]) -> Iterator[Row]:
    reader = _comtrans if "comtrans" in source else read_table if "table" in source else _aligned
    return reader(source, languages)


def paths_of(source: Source, languages: list[str]) -> list[str]:
    if "files" in source:
        return [source["files"][language] for language in languages]
    return [source.get("table") or source["comtrans"]]
