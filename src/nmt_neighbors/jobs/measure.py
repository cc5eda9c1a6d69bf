import pandas as pd

from nmt_neighbors import bundle, formats
from nmt_neighbors.annotate.table import join
from nmt_neighbors.jobs.job import Job
from nmt_neighbors.metrics import measure
from nmt_neighbors.metrics.context import Context
from nmt_neighbors.search import lists
from nmt_neighbors.search.problem import Settings


def run(job: Job) -> None:
    settings, provenance, relations = Settings(**job.settings), measure.Provenance(), None
    layers = sorted(job.source("bundles").glob("layer-*"), key=lambda path: int(path.name.split("-")[1]))
    annotated = bundle.read(layers[-1])
    if shards := list(map(formats.read_table, job.sources("annotations"))):
        annotated = join(annotated, pd.concat(table for table, _ in shards))
        provenance.parser = shards[0][1]["name"]
        provenance.notes += shards[0][1]["notes"]
    if job.sources("relations"):
        relations, about = formats.read_table(job.sources("relations")[0])
        provenance.lexicon = about["name"]
        provenance.notes += about["notes"]
    context, tables = Context(annotated, relations, settings.k), []
    for layer in layers:
        states = annotated if layer == layers[-1] else bundle.read(layer)
        found = lists.read(states, [folder / layer.name for folder in job.sources("lists")])
        tables.append(measure.table(context, found, settings, provenance, job.run | {"layer": states.meta["layer"]}))
        provenance.notes += measure.audits(found, settings, states.meta["layer"])
    notes = provenance.notes + list(measure.caveats(context, settings))
    examples = measure.illustrate(context, annotated, found)
    formats.write_table(job.target("table"), pd.concat(tables), **job.run, notes=notes, examples=examples)
