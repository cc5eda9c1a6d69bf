"""A table or figure of the report, and its files."""

import base64
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import pandas as pd

from nmt_neighbors.files import atomic, formats
from nmt_neighbors.report import cells, drawing, latex
from nmt_neighbors.report.study import RUN, Study

PANELS = "panels"  # among the figures: a folder with each panel on its own
_DPI = 200


class Item(NamedTuple):
    file: str
    title: str
    make: Callable[[Study], pd.DataFrame | drawing.Sheet | None]  # nothing, or an empty frame, if it does not apply
    caption: str
    is_open: bool = False  # or else the page shows only its title at first
    # Of a table. Its TSV file has what `make` gives, and readers get what `shown` makes of that.
    shown: Callable[[pd.DataFrame], pd.DataFrame] = pd.DataFrame
    heads: tuple[str, ...] = tuple(RUN)
    fine: tuple[str, ...] = ()


def _write_table(item: Item, frame: pd.DataFrame, folder: Path) -> cells.Table:
    table = cells.lay_out(item.shown(frame), item.heads, item.fine)
    formats.write_tsv(folder / f"{item.file}.tsv", frame)
    atomic.write_text(folder / f"{item.file}.tex", latex.of(table))
    return table


def _save(figure: Any, path: Path) -> None:
    with atomic.replacing(path) as scratch:
        figure.savefig(scratch, dpi=_DPI)


def _write_figure(item: Item, sheet: drawing.Sheet, folder: Path) -> list[dict[str, Any]]:
    """Write the figure's files, and return each page's name, width and picture."""
    images = []
    with matplotlib.rc_context(drawing.STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        for number, figure in enumerate(drawing.pages(sheet), 1):
            name = item.file if number == 1 else f"{item.file}.{number}"
            _save(figure, png := folder / f"{name}.png")
            figure.set_layout_engine("none")  # the layout is done
            _save(figure, folder / f"{name}.pdf")
            images.append(
                {"name": name, "inches": figure.get_figwidth(), "png": base64.b64encode(png.read_bytes()).decode()}
            )
        for name, figure in drawing.single_panels(sheet):
            _save(figure, folder / PANELS / f"{item.file}.{name}.pdf")
    return images


def write(item: Item, study: Study, folder: Path) -> dict[str, Any]:
    """Write the item's files, and return what the page shows of it."""
    made = item.make(study)
    if isinstance(made, drawing.Sheet):
        return {"images": _write_figure(item, made, folder / "figures")}
    return {} if made is None or made.empty else {"table": _write_table(item, made, folder / "tables")}
