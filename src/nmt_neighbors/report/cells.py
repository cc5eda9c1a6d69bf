"""A table as people read it, laid out to fit a paper's page. The report and the LaTeX files show the same layout.

A frame's columns `<name> low` and `<name> high` become the interval under `<name>`, and `<name> chance` and
`<name> matched` its chance levels. A name such as `all: %` goes under the heading `all`.
"""

import itertools
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import pandas as pd

# In points, in the LaTeX files. The widths are estimates from above.
PAGE_WIDTH, FONT_SIZE, SMALL_SIZE, GAP = 445, 8, 7, 4
_LONGEST_TEXT = 130  # a longer cell is set as a paragraph
_TEXT_WIDTHS = (_LONGEST_TEXT, 95, 70)  # a narrower one is taken if it saves a block
_ATTACHED = ("low", "high", "chance", "matched")
_EMS = dict.fromkeys("ijl.,:;[]!|' ", 0.36) | dict.fromkeys("ftrs()-", 0.44) | dict.fromkeys("0123456789", 0.54)
_EMS |= dict.fromkeys("mw%&@<>+−=#_", 0.9) | dict.fromkeys("MW", 1.1)


class Cell(NamedTuple):
    text: str
    beside: str  # in small type: the interval, if there is room for it here
    below: list[str]  # likewise: else the interval, and the chance levels


class Column(NamedTuple):
    group: str
    name: str
    is_numeric: bool
    width: float
    cells: list[Cell]


class Table(NamedTuple):
    headings: list[str]  # for each row: that of the group of rows that it starts, or nothing
    blocks: list[list[Column]]  # one, unless the columns do not fit side by side


def with_interval(name: str, value: Any, low: Any, high: Any) -> dict[str, Any]:
    """Three columns in a TSV file, which readers are shown as one."""
    return {name: value, f"{name} low": low, f"{name} high": high}


def text(value: Any, decimals: int = 1) -> str:
    if pd.isna(value) or not isinstance(value, float):
        return "" if pd.isna(value) else str(value)
    return f"{round(value, decimals) + 0:.{decimals}f}".replace("-", "−")


def interval(low: Any, high: Any, decimals: int = 1) -> str:
    return "" if pd.isna(low) or pd.isna(high) else f"[{text(low, decimals)}, {text(high, decimals)}]"


def is_plain_latin(character: str) -> bool:
    """Whether pdflatex can set it."""
    return character < "\u0100" or character in "ĀāĂăĄąĆćČčĊċĎďĘęĚěĞğĠġİıŁłŃńŇňŐőŒœŘřŚśŞşŠšŤťŮůŰűŹźŻżŽž‘’‚“”„–—…€σ−▁"


def width_of(words: str, size: float = FONT_SIZE) -> float:
    def ems(character: str) -> float:
        usual = 0.6 if character.isascii() and character.islower() else 0.9 if character.isascii() else 1.1
        return _EMS.get(character, usual) if is_plain_latin(character) else 5.5  # it is written as its code

    return size * sum(map(ems, words))


def _cell(row: dict[str, Any], name: str, decimals: int, is_roomy: bool) -> Cell:
    low, high, chance, matched = (row.get(f"{name} {part}") for part in _ATTACHED)
    levels = " / ".join(text(level, decimals) for level in (chance, matched) if pd.notna(level))
    ends, chances = interval(low, high, decimals), levels and f"chance {levels}"
    beside, below = (ends, [chances]) if is_roomy else ("", [ends, chances])
    return Cell(text(row[name], decimals), beside, list(filter(None, below)))


def _column(frame: pd.DataFrame, rows: list[dict[str, Any]], name: str, decimals: int, is_roomy: bool) -> Column:
    group, _, own_name = name.rpartition(": ")
    cells = [_cell(row, name, decimals, is_roomy) for row in rows]
    widths = [width_of(word) for word in (*own_name.split(), *group.split())]  # a header wraps
    widths += [width_of(cell.text) + width_of(cell.beside and f" {cell.beside}", SMALL_SIZE) for cell in cells]
    widths += [width_of(line, SMALL_SIZE) for cell in cells for line in cell.below]
    return Column(group, own_name, pd.api.types.is_numeric_dtype(frame[name]), min(max(widths), _LONGEST_TEXT), cells)


def _wrapped(columns: list[Column], width: float) -> list[Column]:
    return [column if column.is_numeric else column._replace(width=min(column.width, width)) for column in columns]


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

    def width(some: list[Column]) -> float:
        return sum(column.width + GAP for column in some)

    keys = _keys(columns, titles)
    while width(keys) > PAGE_WIDTH - _LONGEST_TEXT - GAP:
        keys.pop()
    others, room = columns[len(keys) :], PAGE_WIDTH - width(keys)
    fair_share = width(others) / (width(others) // room + 1)
    blocks: list[list[Column]] = [[]]
    for column in others:
        if width([*blocks[-1], column]) > room or width(blocks[-1]) >= fair_share:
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
    layouts = []
    for is_roomy in (True, False):
        columns = [_column(frame, rows, name, 2 if name in fine else 1, is_roomy) for name in names]
        layouts += [_blocks(_wrapped(columns, width), titles) for width in _TEXT_WIDTHS]
    return Table(headings, min(layouts, key=len))


def spans(block: list[Column]) -> list[tuple[str, list[Column]]]:
    """The upper row of the header; none if no column has a group."""
    groups = [(group, list(some)) for group, some in itertools.groupby(block, lambda column: column.group)]
    return groups if any(group for group, _ in groups) else []
