"""Take a model from the store, training as much of it as is missing."""

from nmt_neighbors.files.locations import STORE
from nmt_neighbors.train import progress
from nmt_neighbors.train.model import obtain
from nmt_neighbors.train.store import Training
from nmt_neighbors.workflow.call import Call
from nmt_neighbors.workflow.jobs.train import Train
from nmt_neighbors.workflow.resubmit import checkpoint_seconds, heartbeat


def run(job: Train, call: Call) -> None:
    assert job.run.seed is not None
    for earlier in (heartbeat(call.log), progress.file_beside(call.log)):
        earlier.unlink(missing_ok=True)
    training = Training(
        call.input("data").absolute(),
        job.run.direction,
        job.run.seed,
        job.whole_system,
        call.device,
        call.threads,
        save_seconds=checkpoint_seconds(call.runtime),
        heartbeat=heartbeat(call.log),
        progress=progress.file_beside(call.log),
    )
    obtain(training, STORE, call.input("codes"), job.lowercase, call.output("model"), tuple(job.spare))
    progress.file_beside(call.log).unlink(missing_ok=True)
