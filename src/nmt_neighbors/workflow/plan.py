"""Turns an experiment into the directives of Snakemake's rules. Each takes the kind of job that the rule runs."""

import json
import os
import shlex
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from nmt_neighbors import devices
from nmt_neighbors.analysis import layout
from nmt_neighbors.config.load import resolve
from nmt_neighbors.errors import raise_all
from nmt_neighbors.files.checksums import Checksums
from nmt_neighbors.files.locations import COMMAND_VARIABLE, WORKFLOW
from nmt_neighbors.toolkit import install
from nmt_neighbors.workflow import check, internals, machine, needs
from nmt_neighbors.workflow.experiment import Experiment
from nmt_neighbors.workflow.inputs import Inputs
from nmt_neighbors.workflow.jobs.base import Job, paths_in
from nmt_neighbors.workflow.jobs.train import Train
from nmt_neighbors.workflow.judge import Judge

_REMEMBERED_CHECKSUMS = Path(".snakemake/nmt-neighbors/checksums.json")
_LAUNCHER = Path(__file__).with_name("launch.py")
Files = dict[str, list[str]]


def _read_experiment(session: internals.Session, config: dict[str, Any]) -> Experiment:
    if session.is_module:
        resolved, problems, remarks = resolve([dict(config)] if config else [])
    else:  # the files are read again, since Snakemake's merge cannot delete
        resolved, problems, remarks = resolve(session.config_files, session.config_overrides)
    checksums = Checksums(_REMEMBERED_CHECKSUMS)
    if session.is_main:
        for remark in remarks:
            print(remark, file=sys.stderr)
        experiment, problems = check.planned(resolved, problems, checksums)
    else:
        experiment = Experiment(resolved, checksums) if resolved else None
    raise_all("the config or its inputs have problems", problems)
    assert experiment is not None
    for reason in check.why_trained_again(experiment) if session.is_main else ():  # in a dry run too
        print(f"Note: {reason}", file=sys.stderr)
    return experiment


class Plan:
    """`workflow` is Snakemake's object of that name, and `config` what Snakemake made of files and --config."""

    def __init__(self, workflow: Any, config: dict[str, Any]) -> None:
        self._session, self._started = internals.Session(workflow), time.time()
        self.experiment = _read_experiment(self._session, config)
        self.inputs = Inputs(self.experiment)
        self._judge = Judge(self.experiment, self._session)
        if self._session.is_main:
            internals.take_over()
            os.environ.setdefault(COMMAND_VARIABLE, shlex.join(["snakemake", *sys.argv[1:]]))

    def start(self) -> None:
        """On the submitting host, before any job."""
        cluster, conda = self._session.on_a_cluster, self._session.uses_conda
        software = [] if conda else machine.missing_software(self.experiment)
        raise_all("this machine has problems", software + machine.problems(self.experiment, cluster))
        for note in check.notes(self.experiment, cluster):
            print(f"Note: {note}", file=sys.stderr)
        if machine.uses_fairseq(self.experiment) and not conda:
            install.install()

    def repeat_errors(self) -> None:
        """Show the failed jobs' own messages last: Snakemake buries them, and on a cluster never prints them."""
        for log in sorted((self.experiment.folder / "logs").rglob("*.log")):
            if log.stat().st_mtime >= self._started and not log.with_suffix(".usage.json").exists():
                _, has_error, message = ("\n" + log.read_text("utf-8", "replace")).rpartition("\nError: ")
                if has_error:
                    print(f"Error ({log}): {message.strip()}", file=sys.stderr)

    def _job(self, kind: type[Job], wildcards: Any) -> Job:
        return self._judge.describe(kind, dict(wildcards.items()))

    @property
    def _has_gpus(self) -> bool:
        device = self.experiment.config["device"]
        return device != "cpu" if self._session.on_a_cluster else devices.wanted(device)

    def _gpus(self, job: Job) -> int:
        can_use_them = self._session.uses_conda or devices.has_gpu_build(job.gpu_library())
        return job.gpus() if self._has_gpus and can_use_them else 0

    def environment(self, wildcards: Any) -> str:
        return str(WORKFLOW / "envs" / ("gpu.yaml" if self._has_gpus else "cpu.yaml"))

    def downloads(self, kind: type[Job]) -> Callable[[Any], list[str]]:
        return lambda wildcards: self.inputs.downloads(self._job(kind, wildcards))

    def _command(
        self, kind: type[Job], wildcards: dict[str, str], inputs: Files, outputs: Files, threads: int, resources: Any
    ) -> str:
        job = self._judge.describe(kind, wildcards)
        order = {
            "script": kind.script,
            "job": job.as_json(),
            "recipe": self._judge.freshness.recipe(job),
            "wildcards": wildcards,
            "folder": str(self.experiment.folder),
            "inputs": inputs,
            "outputs": outputs,
            "threads": threads,
            "runtime": resources.get("runtime", 0),
            "cards": {
                "setting": self.experiment.config["device"],
                "count": resources.get("gpu", 0),
                "scheduled": self._session.on_a_cluster,
                "library": job.gpu_library(),
            },
        }
        python = ["python", "-I"] if self._session.uses_conda else [sys.executable, "-P"]
        # Through a pipe, the order has no limit on its length.
        sender = ["printf", "%s", json.dumps(order, default=str)]
        return f"{shlex.join(sender)} | {shlex.join([*python, str(_LAUNCHER)])}"

    def launch(self, kind: type[Job]) -> internals.Launch:
        """The start of the rule's command. The script and the log follow it."""
        return internals.Launch(self._judge, kind, self._command)

    def _amount(self, job: Job, resource: str, inputs: list[str], attempt: int) -> int:
        paths = [*map(Path, inputs), *paths_in(job)]
        for run, layers in self.experiment.bundles.items():  # among the results there is only a pointer to these
            if self.experiment.folder / layout.bundles(run) in paths:
                paths += [file for bundle in layers for file in bundle.files]
        if isinstance(job, Train) and resource == "mem_mb":  # or every time limit would double it, past any node's
            attempt -= self._judge.resubmissions.free_attempts(job.run)
        needed = needs.amount(job, resource, needs.megabytes(paths), attempt, self._gpus(job))
        return min(needed, self.experiment.config["limits"][resource])

    def threads(self, kind: type[Job]) -> Callable[..., int]:
        return lambda wildcards, input: self._amount(self._job(kind, wildcards), "threads", input, attempt=1)

    def resources(self, kind: type[Job]) -> dict[str, Any]:
        def scaled(resource: str) -> Callable[..., int]:
            return lambda wildcards, input, attempt: self._amount(self._job(kind, wildcards), resource, input, attempt)

        def gpus(wildcards: Any) -> int:
            return self._gpus(self._job(kind, wildcards))

        def either(with_gpus: str | None, without: str | None) -> Callable[..., str | None]:
            return lambda wildcards: with_gpus if gpus(wildcards) else without

        resources: dict[str, Any] = {"mem_mb": scaled("mem_mb"), "runtime": scaled("runtime"), "gpu": gpus}
        # Left to itself, Slurm may spread a job's cards over several nodes.
        resources["nodes"] = lambda wildcards: 1 if gpus(wildcards) > 1 else None
        # What the config leaves unset is left to the profile and the scheduler.
        site = self.experiment.config["cluster"]
        partition = site.get("partition")
        if "account" in site:
            resources["slurm_account"] = site["account"]
        if partition or "gpu_partition" in site:
            resources["slurm_partition"] = either(site.get("gpu_partition", partition), partition)
        if "gpu_model" in site:
            resources["gpu_model"] = either(site["gpu_model"], None)
        return resources
