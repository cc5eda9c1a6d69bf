from nmt_neighbors import atomic
from nmt_neighbors.contrastive import scoring, suite
from nmt_neighbors.encode.models import open_model
from nmt_neighbors.jobs.job import Job


def run(job: Job) -> None:
    model, path = open_model(job.system, job.run["direction"], job.device), job.source("suite") / "suite.json"
    scores = []
    if model.translates and path.exists():
        scores = scoring.score(model, suite.read(path), job.settings["normalization"] == "length")
    atomic.write_text(job.target("scores"), "".join(f"{score!r}\n" for score in scores))
