"""Write a run's bundles of words."""

from nmt_neighbors.analysis.layers import open_layers
from nmt_neighbors.analysis.steps.pool import pool
from nmt_neighbors.workflow.call import Call
from nmt_neighbors.workflow.jobs.analyze import Pool


def run(job: Pool, call: Call) -> None:
    pool(open_layers(call.input("bundles")), job.language, job.pool, call.output("words"))
