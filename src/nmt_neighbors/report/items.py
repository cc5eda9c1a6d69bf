"""A table or figure of the report, and its files."""

import base64
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import matplotlib
import pandas as pd

from nmt_neighbors.files import atomic, formats
from nmt_neighbors.report import cells, drawing, latex
from nmt_neighbors.report.study import RUN, Study

PANELS = "panels"  # among the figures: a folder with each panel on its own
_DPI = 200
Made: TypeAlias = pd.DataFrame | drawing.Sheet | None  # nothing, or an empty frame, if it does not apply


class Paper(NamedTuple):
    """What is said of an item only in a run with the paper's two architectures."""

    number: str  # of its table or figure
    caption: str = ""


class Item(NamedTuple):
    file: str
    title: str
    make: Callable[[Study], Made | tuple[drawing.Sheet, pd.DataFrame]]
    caption: str
    is_open: bool = False  # or else the page shows only its title at first
    paper: Paper | None = None
    # Of a table. Its TSV file has what `make` gives, and readers get what `shown` makes of that.
    shown: Callable[[pd.DataFrame], pd.DataFrame] = pd.DataFrame
    heads: tuple[str, ...] = tuple(RUN)
    decimals: int = 1
    fine: tuple[str, ...] = ()  # the columns with two
    whole: tuple[str, ...] = ()  # the files beside the report that have all the rows


def _numbered(file: str, number: int) -> str:
    return file if number == 1 else f"{file}.{number}"


def _write_table(item: Item, frame: pd.DataFrame, folder: Path) -> dict[str, Any]:
    shown = item.shown(frame).reset_index(drop=True)
    table = cells.lay_out(shown, item.heads, item.fine, item.decimals)
    formats.write_tsv(folder / f"{item.file}.tsv", frame)
    pages = {_numbered(item.file, number): page for number, page in enumerate(latex.of(table), 1)}
    for name, page in pages.items():
        atomic.write_text(folder / f"{name}.tex", page)
    return {"table": table, "rows": shown, "latex": list(pages)}


def _save(figure: Any, path: Path) -> None:
    with atomic.replacing(path) as scratch:
        figure.savefig(scratch, dpi=_DPI)


def _write_figure(item: Item, sheet: drawing.Sheet, folder: Path, fonts: list[str]) -> dict[str, Any]:
    """Write the figure's files, and return each page's name, width and picture, and the names of its panels."""
    images, panels = [], []
    with matplotlib.rc_context(drawing.STYLE | {"font.family": fonts}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the page says so
        for number, figure in enumerate(drawing.pages(sheet), 1):
            name = _numbered(item.file, number)
            _save(figure, png := folder / f"{name}.png")
            figure.set_layout_engine("none")  # the layout is done
            _save(figure, folder / f"{name}.pdf")
            images.append(
                {"name": name, "inches": figure.get_figwidth(), "png": base64.b64encode(png.read_bytes()).decode()}
            )
        for name, figure in drawing.single_panels(sheet):
            panels.append(f"{PANELS}/{item.file}.{name}.pdf")
            _save(figure, folder / panels[-1])
    return {"images": images, "panels": panels}


def write(item: Item, study: Study, folder: Path, fonts: list[str]) -> dict[str, Any]:
    """Write the item's files, and return what the page shows of it: nothing, if it does not apply."""
    made = item.make(study)
    parts: dict[str, Any] = {}
    for part in made if type(made) is tuple else [made]:
        if isinstance(part, drawing.Sheet):
            parts |= _write_figure(item, part, folder / "figures", fonts)
        elif isinstance(part, pd.DataFrame) and not part.empty:
            parts |= _write_table(item, part, folder / "tables")
    if parts and item.paper and study.is_like_the_paper:
        has_its_figures = "rows" in parts and any(
            "paper" in str(each) for each in [*parts["rows"], *parts["rows"].get("view", [])]
        )
        said = [item.caption, item.paper.caption, study.against_the_paper * has_its_figures]
        item = item._replace(title=f"{item.title} ({item.paper.number})", caption=" ".join(filter(None, said)))
    return parts and item._asdict() | parts
