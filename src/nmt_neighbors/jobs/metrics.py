import pandas as pd

from nmt_neighbors import formats
from nmt_neighbors.compare import tables
from nmt_neighbors.jobs.job import Job
from nmt_neighbors.metrics import geometry


def run(job: Job) -> None:
    measured = list(map(formats.read_table, job.sources("measured")))
    metrics = pd.concat([table for table, _ in measured], ignore_index=True)
    formats.write_tsv(job.target("table"), metrics.drop(columns="deviations"))
    formats.write_tsv(job.target("summary"), tables.summary(metrics))
    formats.write_tsv(job.target("differences"), tables.differences(metrics))
    formats.write_tsv(job.target("geometry"), geometry.table([about for _, about in measured]))
