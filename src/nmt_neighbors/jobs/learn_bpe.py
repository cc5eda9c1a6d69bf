from nmt_neighbors import subwords
from nmt_neighbors.jobs.job import Job


def run(job: Job) -> None:
    subwords.learn(job.sources("train"), job.settings["merges"], job.settings["lowercase"], job.target("codes"))
