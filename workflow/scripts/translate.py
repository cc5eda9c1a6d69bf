"""Translate a test set, and score the translation."""

from nmt_neighbors.files import atomic
from nmt_neighbors.identity import Run, languages_of
from nmt_neighbors.models.bleu import translate_and_score
from nmt_neighbors.models.opening import open_model
from nmt_neighbors.models.sources import Pretrained, TrainedFolder
from nmt_neighbors.workflow.call import Call


def run(
    call: Call, model_run: Run, pretrained: Pretrained | None, allow_bad_input: bool, test_set: str, beam: int
) -> None:
    model = open_model(pretrained or TrainedFolder(call.input("model")), model_run.direction, call.device)
    _, language = languages_of(model_run.direction)
    source, reference = call.input("source"), call.input("reference")
    allowed = allow_bad_input
    scores = translate_and_score(model, source, reference, language, beam, call.output("text"), allowed)
    atomic.write_json(call.output("scores"), model_run.columns | {"test_set": test_set} | scores)
