from pathlib import Path

from nmt_neighbors import formats
from nmt_neighbors.jobs.job import Job
from nmt_neighbors.metrics import overlap
from nmt_neighbors.search.problem import Settings
from nmt_neighbors.stored import StoredRun


def run(job: Job) -> None:
    runs = [StoredRun(Path(job.settings["folder"]), **run) for run in job.settings["runs"]]
    table = overlap.table(runs, Settings(**job.settings["search"]))
    formats.write_tsv(job.target("table"), table)
    formats.write_table(job.target("stored"), table)
