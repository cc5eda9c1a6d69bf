from dataclasses import replace

from nmt_neighbors import atomic, bundle
from nmt_neighbors.jobs.job import Job
from nmt_neighbors.search import lists
from nmt_neighbors.search.problem import Settings


def run(job: Job) -> None:
    shards, shard = job.settings.pop("shards"), int(job.wildcards["shard"])
    settings = Settings(**job.settings, **job.context)
    with atomic.replacing(job.target("lists"), folder=True) as folder:
        for layer in job.source("bundles").glob("layer-*"):
            states = replace(bundle.read(layer), space=job.wildcards["space"])
            lists.write(lists.find(states, settings, shard, shards, job.device), settings, folder / layer.name)
