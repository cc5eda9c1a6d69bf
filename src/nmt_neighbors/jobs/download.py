from nmt_neighbors.download.assets import Cache
from nmt_neighbors.download.fetch import fetch
from nmt_neighbors.jobs.job import Job


def run(job: Job) -> None:
    name = job.wildcards["asset"]
    fetch(Cache(job.context["downloads"], {name: job.context["recipe"]}), name)
