"""Every metric of one run, with chance levels, intervals, geometry, examples and notes."""

from functools import partial

from nmt_neighbors.analysis import layout
from nmt_neighbors.analysis.stored import StoredRun
from nmt_neighbors.files import digest, formats
from nmt_neighbors.metrics.measure import Measurement, Provenance
from nmt_neighbors.search import lists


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


def measure(stored: StoredRun) -> None:
    measurement = Measurement(stored.run, stored.annotated, stored.relations, stored.settings, _provenance(stored))
    for layer in stored.layers.numbers:
        for space in stored.files.neighbors:
            bundle = stored.states(layer, space)
            deep = partial(lists.read_one, stored.shards(layer, space), settings=stored.settings, deep=True)
            measurement.add(
                bundle, deep, lists.stored_recall(stored.shards(layer, space)[0]), layer, highest=layer == stored.top
            )
    formats.write_table(stored.folder / layout.measured(stored.run), measurement.table(), **measurement.about())
