from nmt_neighbors import atomic
from nmt_neighbors.bleu import translate_and_score
from nmt_neighbors.encode.models import open_model
from nmt_neighbors.jobs.job import Job


def run(job: Job) -> None:
    model, scores = open_model(job.system, job.run["direction"], job.device), {}
    if model.translates:
        source, reference = job.source("source"), job.source("reference")
        scores = translate_and_score(model, source, reference, job.settings["beam"], job.target("text"))
    else:
        atomic.write_text(job.target("text"), "")
    atomic.write_json(job.target("scores"), job.run | {"test_set": job.wildcards["test"]} | scores)
