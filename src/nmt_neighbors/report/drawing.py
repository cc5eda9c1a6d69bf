"""What the figures share. They fit a paper as they are, and their lines survive a greyscale print."""

import itertools
import re
import textwrap
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from rich.cells import cell_len, set_cell_size

# In inches: what fits the text block of the ACL's page with a caption, and one of its two columns
PAGE_WIDTH, PAGE_HEIGHT, COLUMN_WIDTH = 6.25, 8.5, 3.0
STYLE: Any = {"text.parse_math": False, "font.size": 8, "axes.titlesize": 8, "pdf.fonttype": 42, "lines.linewidth": 1.2}
STYLE |= {"axes.spines.top": False, "axes.spines.right": False, "legend.frameon": False}
_COLOURS = ["#0b3d6e", "#e08214", "#2e7d5b", "#7b3294", "#8a8a8a", "#c0392b", "#3fa7d6", "#000000", "#a6761d"]
_MARKERS = "os^Dvx*P"
# These are drawn thin, in their system's colour.
KINDS_OF_LINE: dict[str, Any] = {"chance": ":", "matched chance": "--", "paper's formula": "-."}
_CHARACTERS_IN_AN_INCH, _LINE_HEIGHT = 15, 0.17


class Panel(NamedTuple):
    title: str
    draw: Callable[[Any], None]  # on matplotlib's axes
    name: str = ""  # from which that of its own file is made, if not from the title


class Sheet(NamedTuple):
    """A figure. If its rows do not fit one page, it goes on in further files."""

    rows: list[list[Panel]]
    row_height: float = 1.85
    has_single_panels: bool = True  # as files of their own


def style(number: int) -> tuple[str, str]:
    return _COLOURS[number % len(_COLOURS)], _MARKERS[number % len(_MARKERS)]


def short(text: str, length: int) -> str:
    """Cut the text to so many narrow letters. A Chinese character counts as two."""
    return text if cell_len(text) <= length else set_cell_size(text, length - 1).rstrip() + "…"


def line(axes: Any, x: Any, rows: pd.DataFrame, label: str, number: int, scale: float = 100) -> None:
    """The rows' `mean`, in the band from `ci_low` to `ci_high`."""
    (colour, marker), x = style(number), list(x)
    mean, low, high = (rows[name].to_numpy(float) * scale for name in ("mean", "ci_low", "ci_high"))
    axes.plot(x, mean, color=colour, marker=marker, markersize=3.5, markevery=1 + len(x) // 14, label=f" {label}")
    if len(x) == 1:
        axes.vlines(x, low, high, color=colour)
    else:
        axes.fill_between(x, low, high, color=colour, alpha=0.18, linewidth=0)


def thin_line(axes: Any, x: Any, y: Any, kind: str, number: int) -> None:
    """Draw one of `KINDS_OF_LINE`. A single point becomes a short stroke."""
    x, y = list(x), list(y)
    if pd.notna(y).any():
        x, y = ([x[0] - 0.35, x[0] + 0.35], y * 2) if len(x) == 1 else (x, y)
        axes.plot(x, y, KINDS_OF_LINE[kind], color=style(number)[0], linewidth=0.8, label=kind)


def chance_lines(axes: Any, x: Any, rows: pd.DataFrame, number: int, scale: float = 100) -> None:
    thin_line(axes, x, rows["chance"] * scale, "chance", number)
    thin_line(axes, x, rows["chance_matched"] * scale, "matched chance", number)


def whole_ticks(axes: Any) -> None:
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))


def _add_legend(figure: Figure, width: float) -> float:
    """Add the legend above the panels, and return its height."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        entries |= {label: handle for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)}
    for kind, dashes in KINDS_OF_LINE.items():
        if entries.pop(kind, None):
            entries[kind] = Line2D([], [], linestyle=dashes, color="black", linewidth=0.8)
    if not entries:
        return 0
    labels = [short(label.strip(), 36) for label in entries]
    columns = max(1, int(width // (0.45 + max(map(len, labels)) / _CHARACTERS_IN_AN_INCH)))
    above: Any = "outside upper center" if figure.get_layout_engine() else "upper center"
    figure.legend(list(entries.values()), labels, loc=above, ncols=columns, columnspacing=1, borderaxespad=0.1)
    return 0.1 + _LINE_HEIGHT * -(-len(entries) // columns)


def _draw(panel: Panel, axes: Any, width: float) -> None:
    panel.draw(axes)
    length = int((width - 0.55 * axes.axison) * _CHARACTERS_IN_AN_INCH)  # it starts after the axis's labels
    parts = panel.title.split(", ", 1) if len(panel.title) > length else [panel.title]
    lines = [line for part in parts for line in textwrap.wrap(part, length, break_on_hyphens=False)]
    lines = min(lines, textwrap.wrap(panel.title, length, break_on_hyphens=False), key=len)  # at the comma, if it can
    axes.set_title("\n".join(short(line, length) for line in lines[:3]), loc="left")
    if axes.axison and not axes.images:
        axes.grid(alpha=0.25)


def pages(sheet: Sheet, kind: type[Figure] = Figure) -> Iterator[Figure]:
    columns = max(map(len, sheet.rows))
    width = COLUMN_WIDTH if columns == 1 else PAGE_WIDTH
    most_rows = int((PAGE_HEIGHT - 0.8) // sheet.row_height)
    for first in range(0, len(sheet.rows), most_rows):
        rows, figure = sheet.rows[first : first + most_rows], kind(layout="constrained")
        for row, row_of_axes in zip(rows, figure.subplots(len(rows), columns, squeeze=False), strict=True):
            for panel, axes in zip(row, row_of_axes, strict=False):
                _draw(panel, axes, width / columns - 0.05)
            for unused in row_of_axes[len(row) :]:
                unused.remove()
        figure.set_size_inches(width, min(PAGE_HEIGHT, sheet.row_height * len(rows) + _add_legend(figure, width)))
        yield figure


def single_panels(sheet: Sheet) -> Iterator[tuple[str, Figure]]:
    """Yield each panel at a column's width, with its file's name. Fixed margins save most of the time."""
    for number, panel in enumerate(itertools.chain(*sheet.rows) if sheet.has_single_panels else (), 1):
        figure = Figure()
        _draw(panel, axes := figure.add_subplot(), COLUMN_WIDTH - 0.2)
        low, high = sorted(axes.get_ylim())
        ticks = axes.yaxis.get_major_formatter().format_ticks(
            [tick for tick in axes.get_yticks() if low <= tick <= high]
        )
        left, bottom = 0.36 + 0.072 * max([3, *map(len, ticks)]), 0.42
        top = _add_legend(figure, COLUMN_WIDTH) + 0.1 + 0.14 * len(axes.get_title("left").splitlines())
        height = bottom + 1.6 + top
        figure.set_size_inches(COLUMN_WIDTH, height)
        figure.subplots_adjust(left / COLUMN_WIDTH, bottom / height, 0.97, 1 - top / height)
        name = re.sub(r"[^a-z0-9]+", "-", (panel.name or panel.title).lower()).strip("-")
        yield f"{number}-{name[:60]}", figure
