from nmt_neighbors.encode.dump import dump
from nmt_neighbors.encode.models import open_model
from nmt_neighbors.jobs.job import Job


def run(job: Job) -> None:
    model = open_model(job.system, job.run["direction"], job.device)
    dump(model, job.source("text"), job.settings["layers"], job.run, job.target("bundles"), job.settings["dtype"])
