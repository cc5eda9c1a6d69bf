"""What `nmt_neighbors.load` returns. docs/python.md describes it."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from nmt_neighbors.across.sides import SPACES
from nmt_neighbors.analysis import choose, layout
from nmt_neighbors.analysis.across import measured_across
from nmt_neighbors.analysis.index import read_index
from nmt_neighbors.analysis.layout import INDEX
from nmt_neighbors.analysis.selection import Selection
from nmt_neighbors.analysis.steps.measure import of_function
from nmt_neighbors.analysis.stored import Analysis, Measured
from nmt_neighbors.compare import across, layers, tables
from nmt_neighbors.errors import InputError
from nmt_neighbors.files import formats
from nmt_neighbors.files.records import Records
from nmt_neighbors.metrics.columns import COLUMNS
from nmt_neighbors.metrics.own_file import Function
from nmt_neighbors.search.settings import VIEWS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Names = str | Sequence[str] | None  # one, several, or None for all
Numbers = int | Sequence[int] | None


class Results:
    """A finished analysis. Nothing is read until it is asked for.

    `neighbors`, `tokens`, `states` and `alignments` are about one layer of one model. There `system`, `direction` and
    `seed` may be left out where they have one possible value, and `layer` is by default the highest. `view`, `part`
    and `space` are as in the metrics. `word` keeps only what is in that word, whatever its case.
    """

    def __init__(self, folder: Path) -> None:
        if not any((folder / name).is_file() for name in ("metrics.tsv", INDEX)):
            raise InputError(
                f"{folder} holds no analysis: name the folder of a finished run, results/<name>, or the --out of "
                "`nmt-neighbors analyze`"
            )
        self._folder = folder.absolute()

    def __repr__(self) -> str:
        return f"nmt_neighbors.load({str(self._folder)!r})"

    def _repr_html_(self) -> str:
        from nmt_neighbors.report import notebook  # which loads matplotlib

        return notebook.summary(str(self._folder), self.metrics)

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """The rows of metrics.tsv."""
        path = self._folder / "metrics.tsv"
        if not path.is_file():
            raise InputError(f"{path} is missing: run the workflow, or `analyze`, again")
        metrics = formats.read_tsv(path, COLUMNS)
        if not self._is_whole(metrics):
            raise InputError(
                f"{path} is cut short, or is not of the results beside it: delete it, and run the workflow, or "
                "`analyze`, again"
            )
        return metrics

    def _is_whole(self, metrics: pd.DataFrame) -> bool:
        """Compare the rows with those that were measured. If only the table is there, look at how it ends."""
        record = Records(self._folder).read("metrics.tsv")
        measured = list(record.inputs) if record else []
        if not measured and (self._folder / INDEX).is_file():
            measured = [layout.measured(files.run) for files in read_index(self._folder).runs]
        counts = [formats.about_table(self._folder / name).get("rows", 0) for name in measured]
        if not (self._folder / "metrics.tsv").read_bytes().endswith(b"\n"):
            return False
        return len(metrics) == sum(counts) if counts and all(counts) else set(metrics["view"]) == set(VIEWS)

    @cached_property
    def across(self) -> pd.DataFrame:
        """The rows of across.tsv."""
        if not (measured := measured_across(Analysis(self._folder))):
            raise InputError(f"{self._folder} has nothing across languages: set `across: true`, or give `--across`")
        return measured.published

    def neighbors(
        self,
        system: str | None = None,
        direction: str | None = None,
        seed: int | None = None,
        layer: int | None = None,
        view: str = "all",
        *,
        part: str = "full",
        space: str = "raw",
        word: str | None = None,
    ) -> pd.DataFrame:
        """A row for each pair of a query and a neighbour. In the view `across`, those are in the other language.

        The columns are `query rank neighbor cosine`, those of `tokens` for the query and with `neighbor_` for the
        neighbour, and one for each metric, which is NaN where the metric leaves the pair out.
        """
        return Selection(Analysis(self._folder), system, direction, seed, layer, view, part, space).pairs(word)

    def tokens(
        self,
        system: str | None = None,
        direction: str | None = None,
        seed: int | None = None,
        layer: int | None = None,
        view: str = "all",
        *,
        part: str = "full",
        space: str = "raw",
        word: str | None = None,
    ) -> pd.DataFrame:
        """A row for each state, under the number by which `query` and `neighbor` name it."""
        return Selection(Analysis(self._folder), system, direction, seed, layer, view, part, space).tokens(word)

    def states(
        self,
        system: str | None = None,
        direction: str | None = None,
        seed: int | None = None,
        layer: int | None = None,
        view: str = "all",
        *,
        part: str = "full",
        space: str = "raw",
        word: str | None = None,
    ) -> np.ndarray:
        """The states of the rows of `tokens`, as [tokens, dimensions]."""
        return Selection(Analysis(self._folder), system, direction, seed, layer, view, part, space).states(word)

    def alignments(
        self,
        system: str | None = None,
        direction: str | None = None,
        seed: int | None = None,
        layer: int | None = None,
        *,
        space: str = SPACES[0],
    ) -> pd.DataFrame:
        """A row for each link between two words: `sentence source target source_word target_word`, all from 0."""
        return Selection(Analysis(self._folder), system, direction, seed, layer, "across", "full", space).links()

    def _measured(self, function: Function, name: str | None, only_the_highest: bool = False, **asked: Any) -> Measured:
        name = name or getattr(function, "__name__", "metric").replace("<lambda>", "metric")
        return of_function(Analysis(self._folder), name, function, asked, only_the_highest)

    def measure(
        self,
        function: Function,
        system: Names = None,
        direction: Names = None,
        seed: Numbers = None,
        layer: Numbers = None,
        view: Names = None,
        *,
        part: Names = None,
        space: Names = None,
        name: str | None = None,
    ) -> pd.DataFrame:
        """The rows of metrics.tsv for a function that takes a frame of pairs, and returns a number or NaN for each."""
        runs = {"system": system, "direction": direction, "seed": seed}
        return self._measured(function, name, **runs, layer=layer, view=view, part=part, space=space).published  # type: ignore[arg-type]

    def compare(
        self,
        function: Function,
        system: Names = None,
        direction: Names = None,
        seed: Numbers = None,
        layer: Numbers = None,
        view: Names = None,
        *,
        space: Names = None,
        name: str | None = None,
        between: str = "systems",
    ) -> pd.DataFrame:
        """The function's rows of differences.tsv, in each system's highest layer of those that are asked for.

        With `between="layers"`, they are its rows of layer_differences.tsv.
        """
        of_systems = choose.one_of("between", between, ("systems", "layers")) == "systems"
        runs = {"system": system, "direction": direction, "seed": seed, "part": "full" if of_systems else None}
        rows = self._measured(function, name, of_systems, **runs, layer=layer, view=view, space=space).metrics
        return (tables.differences if of_systems else layers.differences)(rows).reset_index(drop=True)

    def _pooled(self, metric: str | Function | pd.DataFrame, asked: dict[str, Any]) -> pd.DataFrame:
        if isinstance(metric, pd.DataFrame):
            return metric
        if callable(metric):
            return tables.summary(self._measured(metric, None, **asked).metrics)
        analysis = Analysis(self._folder)
        pooled: dict[str, Any] = {}
        for measured, summary in ((analysis.measured(), tables.summary), (measured_across(analysis), across.summary)):
            pooled |= {name: (rows, summary) for name, rows in (measured.metrics.groupby("metric") if measured else ())}
        rows, summary = pooled[choose.one_of("metric", metric, pooled)]
        return summary(choose.rows(rows, {"seed": asked["seed"]}))

    def plot(
        self,
        metric: str | Function | pd.DataFrame,
        system: Names = None,
        direction: Names = None,
        seed: Numbers = None,
        view: Names = None,
        *,
        pos: str = "ALL",
        part: str = "full",
        space: str = "raw",
    ) -> "Figure":
        """A metric by layer, with its intervals and chance levels. It is a name, a function, or rows of `measure`."""
        from nmt_neighbors.report import notebook

        asked = {"system": system, "direction": direction, "seed": seed, "view": view, "part": part, "space": space}
        return notebook.by_layer(choose.rows(self._pooled(metric, asked), asked | {"pos": pos, "group": "all"}))
