from nmt_neighbors.corpus.prepare import Rules, prepare_set
from nmt_neighbors.jobs.job import Job


def run(job: Job) -> None:
    settings, counts = job.settings, job.target("counts")
    rules = Rules(**settings["rules"])
    prepare_set(counts.stem, settings["sources"], settings["languages"], rules, counts.parents[1], job.threads)
