from pathlib import Path

from nmt_neighbors.jobs.job import Job
from nmt_neighbors.train.model import obtain_earlier
from nmt_neighbors.train.store import Training


def run(job: Job) -> None:
    system = job.settings["system"]
    system["training"] |= job.context["hardware"]
    data, about = job.source("data").absolute(), job.run
    training = Training(data, about["direction"], about["seed"], system, job.device, job.threads)
    obtain_earlier(
        training, Path(job.context["store"]), job.source("base"), job.settings["update"], job.target("model")
    )
