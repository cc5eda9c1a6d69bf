"""Parallel text in a TSV or CSV file with named columns."""

import csv
import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from nmt_neighbors.errors import InputError
from nmt_neighbors.files.text import MAX_LINE_CHARACTERS, clean, read_lines

_HEADER_WITHIN = 20
_QUOTED_FIELD = re.compile(r'"(?:[^"]|"")*"')


def _find_header(path: Path, lines: list[str], names: list[str], delimiters: str) -> tuple[int, str, list[str]]:
    """Find the header and the delimiter. Spreadsheets put titles, blank rows or `sep=;` above it."""
    for number, line in enumerate(lines):
        for delimiter in delimiters:
            header = [
                clean(cell).lower() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            ]
            if set(names) <= set(header):
                if twice := [name for name in names if header.count(name) > 1]:
                    raise InputError(f"{path}, line {number + 1}: two columns are called '{twice[0]}'; rename one")
                return number, delimiter, header
    raise InputError(
        f"{path}: no header with the columns {', '.join(names)} in its first {_HEADER_WITHIN} lines "
        f"(it starts with {lines[0][:80] if lines else ''!r}); correct `columns`, or add a header"
    )


def _tabs_are_quoted(lines: Iterator[str]) -> bool:
    """Whether a spreadsheet wrote this TSV, from its header on. Elsewhere a quotation mark in a TSV is only text."""
    header = next(lines).split("\t")
    if all(field.startswith('"') for field in header):
        return True
    quoted, bare = 0, 0
    for fields in (line.split("\t") for line in lines if '"' in line):
        for field in fields:
            if _QUOTED_FIELD.fullmatch(field):
                quoted += '""' in field[1:-1]
            elif field.startswith('"') and len(fields) != len(header):  # it goes on past a tab or the line's end
                quoted += 1
            else:
                bare += '"' in field.strip('"').replace('""', "")
    return quoted > bare


def read_table(
    path: Path, column_names: list[str], encoding: str, delimiter: str | None, quoted: bool | None
) -> Iterator[tuple[str, ...]]:
    """The named columns of each row. `delimiter` and `quoted` are None if the file is to show them."""
    names = [clean(name).lower() for name in column_names]
    lines = (line.replace("\r", " ") for line in read_lines(path, encoding))
    sample = list(itertools.islice(lines, _HEADER_WITHIN))
    above, delimiter, header = _find_header(path, sample, names, delimiter or "\t,;|")
    is_guess = quoted is None and delimiter == "\t"
    if quoted is None:
        quoted = not is_guess or _tabs_are_quoted(itertools.islice(read_lines(path, encoding), above, None))
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    reader = csv.reader(
        (line + "\n" for line in itertools.chain(sample[above + 1 :], lines)),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    columns = [header.index(name) for name in names]
    width = max(index for index, cell in enumerate(header) if cell) + 1
    try:
        for row in reader:
            if not any(cell.strip() for cell in row):
                continue
            if any(cell.strip() for cell in row[max(width, len(header)) :]) or len(row) <= max(columns):
                raise csv.Error(f"{len(row)} fields where the header has {width}")
            if is_guess and any("\t" in cell and "\n" in cell for cell in row):
                raise csv.Error("a field in quotation marks takes in tabs and line ends, and so perhaps other rows")
            yield tuple(row[column] for column in columns)
    except csv.Error as error:
        raise InputError(
            f"{path}, line {above + 1 + reader.line_num}: {error}. Quote the fields that hold {delimiter!r} and "
            "double the quotation marks inside them, or set `quoted` to say whether fields are quoted"
        ) from error
