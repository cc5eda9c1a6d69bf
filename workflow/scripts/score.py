"""Score every line of a suite with one model."""

from nmt_neighbors.contrastive.scoring import write_scores
from nmt_neighbors.workflow.call import Call
from nmt_neighbors.workflow.jobs.contrastive import Score


def run(job: Score, call: Call) -> None:
    model = job.model(call.inputs["model"]).open(job.run.direction, call.device)
    normalize = job.normalization == "length"
    write_scores(model, call.input("suite"), normalize, call.output("scores"), bool(job.allow_bad_input))
