from pathlib import Path

from nmt_neighbors import formats
from nmt_neighbors.jobs.job import Job
from nmt_neighbors.metrics.measure import Measurement, Provenance
from nmt_neighbors.search import lists
from nmt_neighbors.search.problem import Settings
from nmt_neighbors.stored import StoredRun


def run(job: Job) -> None:
    stored = StoredRun(Path(job.settings["folder"]), **job.settings["runs"][0])
    annotated, parser = stored.annotated(stored.bundle(stored.layers[-1]))
    relations, lexicon = stored.lexicon()
    notes = parser.get("notes", []) + lexicon.get("notes", [])
    provenance = Provenance(lexicon.get("name", "none"), parser.get("name", "none"), notes)
    measurement = Measurement(annotated, relations, Settings(**job.settings["search"]), provenance, job.run)
    for layer in stored.layers:
        for space in stored.neighbors:
            states = stored.bundle(layer, space)
            measurement.add(states, lists.read(states, stored.shards(layer, space)), layer, layer == stored.layers[-1])
    formats.write_table(job.target("table"), measurement.table(), **measurement.about())
