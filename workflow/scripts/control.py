"""Take a model from the store as it was at an earlier update."""

from typing import Any

from nmt_neighbors.files.locations import STORE
from nmt_neighbors.identity import Run
from nmt_neighbors.train.model import obtain_earlier
from nmt_neighbors.train.store import Training
from nmt_neighbors.workflow.call import Call


def run(call: Call, model_run: Run, system: dict[str, Any], hardware: dict[str, Any], update: int) -> None:
    assert model_run.seed is not None
    whole = system | {"training": system["training"] | hardware}
    data = call.input("data").absolute()
    training = Training(data, model_run.direction, model_run.seed, whole, call.device, call.threads)
    obtain_earlier(training, STORE, call.input("base"), update, call.output("model"))
