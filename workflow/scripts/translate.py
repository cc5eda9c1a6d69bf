"""Translate a test set, and score the translation."""

from nmt_neighbors.files import atomic
from nmt_neighbors.identity import languages_of
from nmt_neighbors.models.bleu import translate_and_score
from nmt_neighbors.workflow.call import Call
from nmt_neighbors.workflow.jobs.encode import Translate


def run(job: Translate, call: Call) -> None:
    model = job.model(call.inputs["model"]).open(job.run.direction, call.device)
    _, language = languages_of(job.run.direction)
    source, reference = call.input("source"), call.input("reference")
    allowed = bool(job.allow_bad_input)
    scores = translate_and_score(model, source, reference, language, job.beam, call.output("text"), allowed)
    atomic.write_json(call.output("scores"), job.run.columns | {"test_set": job.test_set} | scores)
