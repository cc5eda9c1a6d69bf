from pathlib import Path

from nmt_neighbors.jobs.job import Job
from nmt_neighbors.train.model import obtain
from nmt_neighbors.train.store import Training
from nmt_neighbors.workflow.resubmit import heartbeat


def run(job: Job) -> None:
    system = job.settings["system"]
    system["training"] |= job.context["hardware"]
    heartbeat(job.log).unlink(missing_ok=True)
    training = Training(
        job.source("data").absolute(),
        job.run["direction"],
        job.run["seed"],
        system,
        job.device,
        job.threads,
        save_seconds=min(900, job.runtime * 60 / 6) or 900,
        heartbeat=heartbeat(job.log),
    )
    store, spare = Path(job.context["store"]), tuple(job.context["spare"])
    obtain(training, store, job.source("codes"), job.settings["lowercase"], job.target("model"), spare)
