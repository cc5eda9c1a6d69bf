"""Score every line of a suite with one model."""

from nmt_neighbors.contrastive.scoring import write_scores
from nmt_neighbors.identity import Run
from nmt_neighbors.models.opening import open_model
from nmt_neighbors.models.sources import Pretrained, TrainedFolder
from nmt_neighbors.workflow.call import Call


def run(call: Call, model_run: Run, pretrained: Pretrained | None, allow_bad_input: bool, normalization: str) -> None:
    model = open_model(pretrained or TrainedFolder(call.input("model")), model_run.direction, call.device)
    normalize = normalization == "length"
    write_scores(model, call.input("suite"), normalize, call.output("scores"), allow_bad_input)
