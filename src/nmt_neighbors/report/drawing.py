"""What the figures share. Lines differ in marker, dashes and lightness, so that they survive a greyscale print."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

STYLES = [("#0b3d6e", "o"), ("#e08214", "s"), ("#2e7d5b", "^"), ("#9a9a9a", "D"), ("#7b3294", "v"), ("#000000", "x")]
_DASHES = ["-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1))]


def grid(rows: int, columns: int, height: float = 2.6, **options: Any) -> tuple[Figure, Any]:
    figure = Figure(figsize=(10, height * rows + 0.4), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **options)


def line(
    axes: Any, x: Any, rows: pd.DataFrame, label: str, style: int, scale: float = 100, solid: bool = False
) -> None:
    """The rows' `mean`, in the band from `ci_low` to `ci_high`."""
    (colour, marker), x = STYLES[style % len(STYLES)], list(x)
    mean, low, high = (rows[name].to_numpy(float) * scale for name in ("mean", "ci_low", "ci_high"))
    dashes = "-" if solid else _DASHES[style % len(_DASHES)]
    axes.plot(x, mean, color=colour, marker=marker, markersize=3.5, linestyle=dashes, label=label)
    if len(x) == 1:
        axes.vlines(x, low, high, color=colour)
    else:
        axes.fill_between(x, low, high, color=colour, alpha=0.18, linewidth=0)


def finish(figure: Figure, from_zero: bool = True) -> Figure:
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        if from_zero:
            axes.set_ylim(bottom=0)
        axes.grid(alpha=0.25)
        entries |= {label: handle for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)}
    above: Any = "outside upper center"
    figure.legend(list(entries.values()), list(entries), loc=above, ncols=5, frameon=False, handlelength=3)
    return figure
