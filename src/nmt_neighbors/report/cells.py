"""A table as people read it, laid out to fit a paper's page. The report and the LaTeX files show the same layout.

A frame's columns `<name> low` and `<name> high` become the interval under `<name>`, and `<name> chance` and
`<name> matched` its chance levels. A name such as `all: %` goes under the heading `all`.
"""

import itertools
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import pandas as pd

# In the LaTeX files a column has room for a number of characters, and what is longer wraps within it.
LINE_LENGTH, _LONGEST_TEXT, _WRAPPED_TEXT, _NARROWEST = 92, 24, 14, 4
_ATTACHED = ("low", "high", "chance", "matched")


class Cell(NamedTuple):
    text: str
    below: list[str]  # in small type: the interval, and the chance levels


class Column(NamedTuple):
    group: str
    name: str
    is_numeric: bool
    width: int  # in characters
    cells: list[Cell]


class Table(NamedTuple):
    headings: list[str]  # for each row: that of the group of rows that it starts, or nothing
    blocks: list[list[Column]]  # one, unless the columns do not fit side by side


def with_interval(name: str, value: Any, low: Any, high: Any) -> dict[str, Any]:
    """Return the three columns of a TSV file that the page and LaTeX show as one."""
    return {name: value, f"{name} low": low, f"{name} high": high}


def text(value: Any, decimals: int = 1) -> str:
    if pd.isna(value) or not isinstance(value, float):
        return "" if pd.isna(value) else str(value)
    return f"{round(value, decimals) + 0:.{decimals}f}".replace("-", "−")


def interval(low: Any, high: Any, decimals: int = 1) -> str:
    return "" if pd.isna(low) or pd.isna(high) else f"[{text(low, decimals)}, {text(high, decimals)}]"


def _cell(row: dict[str, Any], name: str, decimals: int) -> Cell:
    low, high, chance, matched = (row.get(f"{name} {part}") for part in _ATTACHED)
    levels = " / ".join(text(level, decimals) for level in (chance, matched) if pd.notna(level))
    below = interval(low, high, decimals), levels and f"chance {levels}"
    return Cell(text(row[name], decimals), list(filter(None, below)))


def _length(words: str) -> int:
    return len(words) + sum(map(str.isupper, words)) // 2  # capitals are half as wide again


def _column(frame: pd.DataFrame, name: str, decimals: int, wrap_at: int) -> Column:
    group, _, own_name = name.rpartition(": ")
    cells = [_cell(row, name, decimals) for row in frame.astype(object).to_dict("records")]
    lengths = [_length(word) for words in (own_name, *(cell.text for cell in cells)) for word in words.split()]
    lengths += [min(_length(cell.text), wrap_at) for cell in cells]
    lengths += [len(line) * 3 // 4 for cell in cells for line in cell.below]
    width = min(max(_NARROWEST, *lengths), _LONGEST_TEXT)
    return Column(group, own_name, pd.api.types.is_numeric_dtype(frame[name]), width, cells)


def _keys(columns: list[Column], titles: list[str]) -> list[Column]:
    """The first columns, which say what a row is. They end where the rows are told apart, since results can be text."""
    keys: list[Column] = []
    for column in itertools.takewhile(lambda column: not column.is_numeric or column.name == "layer", columns):
        keys.append(column)
        names = set(zip(titles, *([cell.text for cell in key.cells] for key in keys), strict=True))
        if len(names) == len(titles):
            break
    return keys


def _blocks(columns: list[Column], titles: list[str]) -> list[list[Column]]:
    """Each block repeats the columns that say what a row is. Blocks are of about one width."""

    def width(some: list[Column]) -> int:
        return sum(column.width + 1 for column in some)

    keys = _keys(columns, titles)
    while width(keys) >= LINE_LENGTH - _LONGEST_TEXT:
        keys.pop()
    others, free = columns[len(keys) :], LINE_LENGTH - width(keys)
    fair_share = width(others) / (width(others) // free + 1)
    blocks: list[list[Column]] = [[]]
    for column in others:
        if width([*blocks[-1], column]) > free or width(blocks[-1]) >= fair_share:
            blocks.append([])
        blocks[-1].append(column)
    return [keys + block for block in blocks]


def lay_out(frame: pd.DataFrame, heads: Sequence[str] = (), fine: Collection[str] = ()) -> Table:
    """The columns `heads` become headings of groups of rows. Numbers get one decimal, and in the columns `fine` two."""
    heads = [name for name in heads if name in frame]
    rows = frame.astype(object).to_dict("records")
    titles = [", ".join(filter(None, (text(row[name]) for name in heads))) for row in rows]
    headings = [title if title != before else "" for before, title in itertools.pairwise(["", *titles])]
    attached = {f"{name} {part}" for name in frame for part in _ATTACHED}
    names = [name for name in frame if name not in attached and name not in heads]
    layouts = [
        _blocks([_column(frame, name, 2 if name in fine else 1, wrap_at) for name in names], titles)
        for wrap_at in (_LONGEST_TEXT, _WRAPPED_TEXT)  # text wraps sooner if that saves a block
    ]
    return Table(headings, min(layouts, key=len))


def spans(block: list[Column]) -> list[tuple[str, list[Column]]]:
    """The upper row of the header; none if no column has a group."""
    groups = [(group, list(some)) for group, some in itertools.groupby(block, lambda column: column.group)]
    return groups if any(group for group, _ in groups) else []
