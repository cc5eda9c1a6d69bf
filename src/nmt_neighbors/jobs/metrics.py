import pandas as pd

from nmt_neighbors import formats
from nmt_neighbors.jobs.job import Job


def run(job: Job) -> None:
    formats.write_tsv(job.target("table"), pd.concat(formats.read_table(path)[0] for path in job.sources("measured")))
