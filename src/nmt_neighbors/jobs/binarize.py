from nmt_neighbors.jobs.job import Job
from nmt_neighbors.subwords import Segmenter
from nmt_neighbors.toolkit.binarize import binarize


def run(job: Job) -> None:
    segmenter = Segmenter(job.source("codes"), job.settings["lowercase"])
    binarize(job.sources("text")[0].parent, job.settings["languages"], segmenter, job.target("data"))
