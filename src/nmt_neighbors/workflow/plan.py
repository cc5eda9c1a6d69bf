"""What the Snakefile needs: the experiment, and the directives of each rule's jobs."""

import os
import shlex
import sys
import time
from typing import Any

from nmt_neighbors import devices
from nmt_neighbors.errors import raise_all
from nmt_neighbors.files.checksums import Checksums
from nmt_neighbors.files.locations import COMMAND_VARIABLE, SCRATCH, WORKFLOW
from nmt_neighbors.toolkit import install
from nmt_neighbors.workflow import check, machine, resubmit, slurm
from nmt_neighbors.workflow.call import error_in
from nmt_neighbors.workflow.directives import Directives
from nmt_neighbors.workflow.experiment import Experiment
from nmt_neighbors.workflow.invocation import Invocation
from nmt_neighbors.workflow.job import JobKind


def _read_experiment(invocation: Invocation, config: dict[str, Any]) -> Experiment:
    resolved, problems, remarks = invocation.read_config(config)
    checksums = Checksums(SCRATCH / "checksums.json")
    if invocation.is_main:
        for remark in remarks:
            print(remark, file=sys.stderr)
        experiment, problems = check.planned(resolved, problems, checksums)
    else:
        experiment = Experiment(resolved, checksums) if resolved else None
    raise_all("the config or its inputs have problems", problems)
    assert experiment is not None
    return experiment


class Plan:
    """The experiment and its jobs. `snakefile` is our own, and the other arguments are its objects of those names."""

    def __init__(self, workflow: Any, snakefile: str, config: dict[str, Any], rules: Any) -> None:
        self._invocation, self._rules, self._started = Invocation(workflow, snakefile), rules, time.time()
        self.experiment = _read_experiment(self._invocation, config)
        self._directives: list[Directives] = []
        if self._invocation.is_main:
            slurm.mend_plugin()
            os.environ.setdefault(COMMAND_VARIABLE, shlex.join(["snakemake", *sys.argv[1:]]))
        else:
            slurm.mend_job_step()

    def jobs(self, rule: str, **description: Any) -> Directives:
        """Return the directives of a rule. `JobKind` explains the arguments."""
        kind = JobKind(rule, **description)
        self._directives.append(Directives(kind, self._rules, self.experiment, self._invocation))
        return self._directives[-1]

    def environment(self, wildcards: Any) -> str:
        has_gpus = devices.planned(self.experiment.config.device, self._invocation.on_a_cluster)
        return str(WORKFLOW / "envs" / ("gpu.yaml" if has_gpus else "cpu.yaml"))

    @property
    def training_retries(self) -> int | None:
        """None leaves it to --retries."""
        return resubmit.RETRIES if self._invocation.may_submit else None

    def start(self) -> None:
        """Check the machine and the files that are in the way, on the submitting host and before any job."""
        if self._invocation.only_touches:
            return
        cluster, conda = self._invocation.on_a_cluster, self._invocation.uses_conda
        due = [need for rule in self._directives for need in rule.check_due_jobs()]
        software = [] if conda else machine.missing_software(self.experiment)
        needs_gpus_here = not cluster and any(need.gpus for need in due)
        raise_all("this machine has problems", software + machine.problems(self.experiment, needs_gpus_here))
        for note in check.notes(self.experiment, cluster):
            print(f"Note: {note}", file=sys.stderr)
        if machine.uses_fairseq(self.experiment) and not conda:
            install.install()

    def repeat_errors(self) -> None:
        """Show the failed jobs' own messages last: Snakemake buries them, and on a cluster never prints them."""
        for log in sorted((self.experiment.folder / "logs").rglob("*.log")):
            has_failed = log.stat().st_mtime >= self._started and not log.with_suffix(".usage.json").exists()
            if has_failed and (message := error_in(log)):
                print(f"Error ({log}): {message}", file=sys.stderr)
