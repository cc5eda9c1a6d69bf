from nmt_neighbors.corpus.prepare import Rules, split_train
from nmt_neighbors.jobs.job import Job


def run(job: Job) -> None:
    settings, folder = job.settings, job.target("counts").parents[1]
    sizes, rules = dict(settings["sizes"]), Rules(**settings["rules"])
    split_train(settings["sources"], settings["languages"], sizes, job.sources("others"), rules, folder, job.threads)
