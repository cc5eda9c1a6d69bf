"""Three repairs to Snakemake's Slurm plugins, which have no settings for them."""

import asyncio
import functools
import logging
import os
import re
import shlex
import subprocess
import sys
from types import SimpleNamespace
from typing import Any

# States after which Slurm may or may not start the job again by itself, as the site has chosen.
_INTERRUPTED = ("PREEMPTED", "NODE_FAIL")
_GOING_ON = re.compile("PENDING|RUNNING|COMPLETING|CONFIGURING|REQUEUE|SUSPENDED")


def _still_queued(job_id: str) -> bool:
    """Ask squeue. If the controller does not answer, the job counts as queued until the next poll."""
    command = ["squeue", "--noheader", "--format=%T", f"--jobs={job_id}"]
    try:
        answer = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    except subprocess.TimeoutExpired:
        return True
    if answer.returncode:
        return "Invalid job id" not in answer.stderr
    return bool(_GOING_ON.search(answer.stdout))


class States:
    """Translates Slurm's job states into those that the plugin acts on.

    It waits for ever on sacct's `CANCELLED by 123`, which it does not know, and on `PREEMPTED`, which it takes to mean
    that Slurm will start the job again. After `NODE_FAIL` it submits the job even if Slurm has requeued it.
    """

    def __init__(self) -> None:
        self._ended: set[str] = set()  # every poll lists all the run's jobs

    def translate(self, job_id: str, reported: str) -> str:
        state = reported.split(" ")[0]
        if state in _INTERRUPTED and job_id not in self._ended:
            if _still_queued(job_id):
                return "PENDING"
            self._ended.add(job_id)
            logging.getLogger("snakemake.logging").warning(
                f"Slurm job {job_id} ended as {state}, and Slurm will not start it again."
            )
        return "CANCELLED" if state == "PREEMPTED" else state


def gpu_options(resources: Any) -> str | None:
    """Return sbatch's options for a model such as `a100-80gb`, which the plugin refuses; otherwise None."""
    model = resources.get("gpu_model")
    if not model or re.fullmatch(r"[\w.]+", model):
        return None
    options = [f"--gpus={model}:{resources.get('gpu', 1)}"]
    if other_resources := resources.get("gres"):
        options.append(f"--gres={other_resources}")
    return f" {shlex.join(options)}"


@functools.cache
def mend_plugin() -> None:
    """Wrap the two functions, if the plugin has them. Snakemake has imported it by the time it reads the Snakefile."""
    plugin: Any = sys.modules.get("snakemake_executor_plugin_slurm")
    if not (hasattr(plugin, "query_job_status") and hasattr(plugin, "set_gres_string")):
        return
    query, stock_options, states = plugin.query_job_status, plugin.set_gres_string, States()

    async def query_job_status(*arguments: Any, **named: Any) -> Any:
        answer = await query(*arguments, **named)
        if isinstance(answer, tuple) and isinstance(states_by_job := answer[0], dict):
            for job_id, state in states_by_job.items():
                states_by_job[job_id] = await asyncio.to_thread(states.translate, job_id, state)
        return answer

    plugin.query_job_status = query_job_status
    plugin.set_gres_string = lambda job: gpu_options(job.resources) or stock_options(job)


@functools.cache
def mend_job_step() -> None:
    """Inside a submitted job, give srun back the SLURM_CONF that the plugin drops. Some sites' srun needs it."""
    plugin: Any = sys.modules.get("snakemake_executor_plugin_slurm_jobstep")
    if not (hasattr(plugin, "subprocess") and "SLURM_CONF" in os.environ):
        return

    def start(command: Any, **options: Any) -> Any:
        options["env"] = {**(options.get("env") or os.environ), "SLURM_CONF": os.environ["SLURM_CONF"]}
        return subprocess.Popen(command, **options)

    plugin.subprocess = SimpleNamespace(**vars(subprocess) | {"Popen": start})
