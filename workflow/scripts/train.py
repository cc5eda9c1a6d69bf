"""Take a model from the store, training as much of it as is missing."""

from typing import Any

from nmt_neighbors.files.locations import STORE
from nmt_neighbors.identity import Run
from nmt_neighbors.train import progress
from nmt_neighbors.train.model import obtain
from nmt_neighbors.train.store import Training
from nmt_neighbors.workflow.call import Call
from nmt_neighbors.workflow.resubmit import checkpoint_seconds, heartbeat


def run(
    call: Call,
    model_run: Run,
    system: dict[str, Any],
    hardware: dict[str, Any],
    lowercase: bool,
    control_updates: list[int],
) -> None:
    assert model_run.seed is not None
    whole = system | {"training": system["training"] | hardware}
    for earlier in (heartbeat(call.log), progress.file_beside(call.log)):
        earlier.unlink(missing_ok=True)
    training = Training(
        call.input("data").absolute(),
        model_run.direction,
        model_run.seed,
        whole,
        call.device,
        call.threads,
        save_seconds=checkpoint_seconds(call.runtime),
        heartbeat=heartbeat(call.log),
        progress=progress.file_beside(call.log),
    )
    obtain(training, STORE, call.input("codes"), lowercase, call.output("model"), tuple(control_updates))
    progress.file_beside(call.log).unlink(missing_ok=True)
