"""Every metric of one run, with chance levels, intervals, geometry, examples and notes."""

import itertools
from functools import partial
from typing import Any

import pandas as pd

from nmt_neighbors.analysis import choose, layout
from nmt_neighbors.analysis.stored import Analysis, Measured, StoredRun
from nmt_neighbors.bundle.words import tokenization
from nmt_neighbors.files import digest, formats
from nmt_neighbors.metrics.columns import plain
from nmt_neighbors.metrics.families import FAMILIES
from nmt_neighbors.metrics.measure import Measurement, Provenance
from nmt_neighbors.metrics.own import Own
from nmt_neighbors.metrics.own_file import Function
from nmt_neighbors.metrics.pairs import Family
from nmt_neighbors.search import lists
from nmt_neighbors.search.settings import VIEWS


def _provenance(stored: StoredRun) -> Provenance:
    """A bundle's own annotations go before the parser's."""
    provenance, bundle = Provenance(is_gold=bool(stored.files.gold)), stored.text
    is_own = stored.layers.notes is not None
    provenance.notes += stored.layers.notes or []
    if bundle.trees is not None:
        provenance.parser = f"bundle-{digest.of_value(bundle.trees)[:8]}"
    if bundle.missing_annotations and (parser := stored.annotations):
        if is_own:
            missing = ", ".join(bundle.missing_annotations)
            provenance.notes.append(f"The bundle has no {missing}: computed with {parser.name}.")
        if bundle.trees is None:
            provenance.parser = parser.name
            provenance.notes += parser.notes
    if stored.wordnet:
        provenance.lexicon = stored.wordnet.name
        provenance.notes += stored.wordnet.notes
    return provenance


def _measurement(stored: StoredRun, families: list[Family]) -> Measurement:
    return Measurement(stored.run, stored.annotated, stored.relations, stored.settings, _provenance(stored), families)


def measure(stored: StoredRun, own: dict[str, Function] | None = None) -> None:
    """Write the run's measurements. `own` are the user's metrics, by name."""
    measurement = _measurement(stored, [*FAMILIES, *itertools.starmap(Own, (own or {}).items())])
    for layer in stored.layers.numbers:
        for space in stored.files.neighbors:
            bundle = stored.states(layer, space)
            deep = partial(lists.read_one, stored.shards(layer, space), settings=stored.settings, deep=True)
            measurement.add(
                bundle, deep, lists.stored_recall(stored.shards(layer, space)[0]), layer, highest=layer == stored.top
            )
    about = measurement.about() | {"own_metrics": list(own or {})}
    formats.write_table(stored.folder / layout.measured(stored.run), measurement.table(), **about)


def _cells(analysis: Analysis) -> pd.DataFrame:
    """Return a row for each of the stored lists, with its run's number."""
    rows = [
        stored.run.columns | {"run": number, "layer": layer, "space": space, "part": part, "view": view}
        for number, stored in enumerate(analysis.runs)
        for layer in stored.layers.numbers
        for space, part, view in itertools.product(stored.files.neighbors, stored.parts(layer), VIEWS)
    ]
    return pd.DataFrame(rows).astype({"seed": "Int64", "layer": "Int64"})


def of_function(
    analysis: Analysis, name: str, function: Function, asked: dict[str, Any], only_the_highest: bool
) -> Measured:
    """Measure one function on the stored lists that are `asked` for, as `choose.rows` takes that."""
    cells, tables = choose.rows(_cells(analysis), asked), []
    for number, of_run in cells.groupby("run"):
        stored = analysis.runs[number]
        measurement = _measurement(stored, [Own(plain(name), function)])
        of_run = of_run[of_run["layer"].fillna(0) == of_run["layer"].fillna(0).max()] if only_the_highest else of_run
        for (layer, space), own in of_run.groupby(["layer", "space"], sort=False, dropna=False):
            layer = None if pd.isna(layer) else int(layer)
            bundle, recall = stored.states(layer, space), lists.stored_recall(stored.shards(layer, space)[0])
            for part, view in own[["part", "view"]].itertuples(index=False):
                measurement.add_rows(
                    bundle, stored.lists(layer, view, None, space, part, deep=True), recall, layer, part, view
                )
        tables.append(measurement.table().assign(language=stored.run.language, tokenization=tokenization(stored.text)))
    return Measured(pd.concat(tables, ignore_index=True), [])
