"""A table as people read it, laid out to fit a paper's page. The report and the LaTeX files show the same layout.

A frame's columns `<name> low` and `<name> high` become the interval under `<name>`, `<name> chance` and
`<name> matched` its chance levels, and `<name> link` its link. A name such as `all: %` goes under the heading `all`.
"""

import itertools
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

import pandas as pd

# In the LaTeX files a column has room for a number of characters, and what is longer wraps within it.
LINE_LENGTH, GAP, _LONGEST_TEXT, _WRAPPED_TEXT, _NARROWEST = 94, 1.5, 24, 14, 3
_BEYOND_LATIN_1 = "ĀāĂăĄąĆćČčĊċĎďĘęĚěĞğĠġİıŁłŃńŇňŐőŒœŘřŚśŞşŠšŤťŮůŰűŹźŻżŽž‘’‚“”„–—…€σ−▁"  # what else pdfLaTeX can set
_ATTACHED = ("low", "high", "chance", "matched", "link")


class Cell(NamedTuple):
    text: str
    below: list[str]  # in small type: the interval, and the chance levels
    link: str = ""


class Column(NamedTuple):
    group: str
    name: str
    is_numeric: bool
    width: float  # in narrow letters
    cells: list[Cell]
    is_key: bool = False  # whether it says what a row is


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


def percent(share: float, low: float | None = None, high: float | None = None) -> str:
    """Return a share for a sentence, with its interval if it has one. A tiny one keeps a digit."""
    decimals = 1 if not 0 < share < 0.0005 else 2 if share >= 0.00005 else 3
    ends = "" if low is None or high is None else interval(100 * low, 100 * high, decimals)
    return f"{text(100 * float(share), decimals)}% {ends}".strip()


def ranges(numbers: Iterable[Any]) -> str:
    """Return rising whole numbers as `1–4, 7`."""
    runs = itertools.groupby(enumerate(map(int, numbers)), lambda pair: pair[1] - pair[0])
    stretches = ([str(number) for _, number in run] for _, run in runs)
    return ", ".join(f"{each[0]}–{each[-1]}" if len(each) > 2 else ", ".join(each) for each in stretches)


def _cell(row: dict[str, Any], name: str, decimals: int) -> Cell:
    low, high, chance, matched, link = (row.get(f"{name} {part}") for part in _ATTACHED)
    levels = " / ".join(text(level, decimals) for level in (chance, matched) if pd.notna(level))
    below = interval(low, high, decimals), levels and f"chance {levels}"
    return Cell(text(row[name], decimals), list(filter(None, below)), link or "")


def is_latin(character: str) -> bool:
    return character < "\u0100" or character in _BEYOND_LATIN_1


def length_of(words: str) -> float:
    """Return the most room that the text takes, in narrow letters. pdfLaTeX prints another script as U+0416."""
    wide = sum(character.isupper() or character in "mw%@&#+=<>−" for character in words)
    very_wide = sum(character in "MWÆŒæœ—…" for character in words)
    return len(words) + wide / 2 + very_wide / 2 + 7 * sum(not is_latin(character) for character in words)


def _column(frame: pd.DataFrame, name: str, decimals: int, wrap_at: int) -> Column:
    group, _, own_name = name.rpartition(": ")
    cells = [_cell(row, name, decimals) for row in frame.astype(object).to_dict("records")]
    lengths = [length_of(word) for words in (own_name, *(cell.text for cell in cells)) for word in words.split()]
    lengths += [min(length_of(cell.text), wrap_at) for cell in cells]
    lengths += [0.76 * len(line) + 0.6 * line.count("−") for cell in cells for line in cell.below]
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

    def width(some: list[Column]) -> float:
        return sum(column.width + GAP for column in some)

    keys = _keys(columns, titles)
    while width(keys) + GAP >= LINE_LENGTH - _LONGEST_TEXT:
        keys.pop()
    keys = [column._replace(is_key=True) for column in keys]
    others, free = columns[len(keys) :], LINE_LENGTH - width(keys)
    fair_share = width(others) / (width(others) // free + 1)
    blocks: list[list[Column]] = [[]]
    for column in others:
        continues_a_group = blocks[-1] and column.group and column.group == blocks[-1][-1].group
        if width([*blocks[-1], column]) > free or (width(blocks[-1]) >= fair_share and not continues_a_group):
            blocks.append([])
        blocks[-1].append(column)
    return [keys + block for block in blocks]


def lay_out(frame: pd.DataFrame, heads: Sequence[str] = (), fine: Collection[str] = (), decimals: int = 1) -> Table:
    """The columns `heads` become headings of groups of rows. Numbers in the columns `fine` get two decimals."""
    heads = [name for name in heads if name in frame]
    rows = frame.astype(object).to_dict("records")
    titles = [", ".join(filter(None, (text(row[name]) for name in heads))) for row in rows]
    headings = [title if title != before else "" for before, title in itertools.pairwise(["", *titles])]
    attached = {f"{name} {part}" for name in frame for part in _ATTACHED}
    names = [name for name in frame if name not in attached and name not in heads]
    layouts = [
        _blocks([_column(frame, name, 2 if name in fine else decimals, wrap_at) for name in names], titles)
        for wrap_at in (_LONGEST_TEXT, _WRAPPED_TEXT)  # text wraps sooner if that saves a block
    ]
    return Table(headings, min(layouts, key=len))


def spans(block: list[Column]) -> list[tuple[str, list[Column]]]:
    """The upper row of the header; none if no column has a group."""
    groups = [(group, list(some)) for group, some in itertools.groupby(block, lambda column: column.group)]
    return groups if any(group for group, _ in groups) else []
