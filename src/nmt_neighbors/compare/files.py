"""The tables at the top of an analysis: every run's numbers, their means over seeds, and their differences."""

from pathlib import Path

from nmt_neighbors.analysis.stored import Measured
from nmt_neighbors.compare import across, layers, tables
from nmt_neighbors.files import formats
from nmt_neighbors.metrics import geometry


def write(measured: Measured, folder: Path) -> None:
    formats.write_tsv(folder / "metrics.tsv", measured.published)
    formats.write_tsv(folder / "summary.tsv", tables.summary(measured.metrics))
    formats.write_tsv(folder / "differences.tsv", tables.differences(measured.metrics))
    formats.write_tsv(folder / "layer_differences.tsv", layers.differences(measured.metrics))
    formats.write_tsv(folder / "best_layers.tsv", layers.best(measured.metrics))
    formats.write_tsv(folder / "geometry.tsv", geometry.table(measured.runs))


def write_across(measured: Measured, folder: Path) -> None:
    formats.write_tsv(folder / "across.tsv", measured.published)
    formats.write_tsv(folder / "across_differences.tsv", across.differences(measured.metrics))
    formats.write_tsv(folder / "across_best_layers.tsv", across.best_layers(measured.metrics))
