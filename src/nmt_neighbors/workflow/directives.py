"""A rule's inputs, parameters, threads and resources, as functions that Snakemake calls with a job's wildcards."""

import json
import shlex
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from snakemake.io import ancient

from nmt_neighbors import devices
from nmt_neighbors.analysis import layout
from nmt_neighbors.download.assets import READY
from nmt_neighbors.errors import InputError
from nmt_neighbors.files.locations import SCRATCH
from nmt_neighbors.files.records import Recipe, Records
from nmt_neighbors.workflow import needs, protect, settings_file
from nmt_neighbors.workflow.call import error_in
from nmt_neighbors.workflow.experiment import Experiment
from nmt_neighbors.workflow.invocation import Invocation
from nmt_neighbors.workflow.job import JobKind, Values, paths_in
from nmt_neighbors.workflow.resubmit import Attempts

_LAUNCHER = Path(__file__).with_name("launch.py")


@dataclass
class _Planned:
    settings: Values
    untracked: Values
    need: needs.Need
    wildcards: dict[str, str]
    recipe: Recipe
    outputs: list[str]  # within the results, where downloads are not
    log: Path
    settings_file: Path
    is_out_of_date: bool
    attempts: Attempts


class Directives:
    def __init__(self, kind: JobKind, rules: Any, experiment: Experiment, invocation: Invocation) -> None:
        self._kind, self._rules, self._script = kind, rules, kind.script or kind.rule
        self._experiment, self._invocation = experiment, invocation
        self._records = Records(experiment.folder, experiment.checksums)
        self._jobs: dict[tuple[str, ...], _Planned] = {}

    def _planned(self, wildcards: Any) -> _Planned:
        """Describe the job and write its settings file, once."""
        named = dict(sorted(wildcards.items()))
        if (key := tuple(named.values())) not in self._jobs:
            kind, rule = self._kind, getattr(self._rules, self._kind.rule)
            given: Any = (kind.settings or {}, kind.untracked or {}, kind.need)
            settings, untracked, need = (each(wildcards) if callable(each) else each for each in given)
            recipe = settings_file.recipe_of(self._script, kind.version, settings, self._experiment)
            outputs = self._records.names_of([str(pattern).format(**named) for pattern in rule.output])
            log = Path(str(rule.log[0]).format(**named))
            path = SCRATCH.joinpath("settings", self._experiment.config.name, kind.rule, *key, "settings.json")
            is_new = not all(settings_file.is_made_with(recipe, output, self._records) for output in outputs)
            if self._invocation.is_main or not path.exists():
                settings_file.write(path, recipe, is_new)
                self._experiment.checksums.save()
            self._jobs[key] = _Planned(
                settings, untracked, need, dict(wildcards.items()), recipe, outputs, log, path, is_new, Attempts(log)
            )
        return self._jobs[key]

    def files(self, wildcards: Any) -> dict[str, Any]:
        """Return the inputs that come from the settings: their file, and the user's files and downloads in them.

        The settings hold the checksums of the latter, so their times do not count. One exception is a download
        without a known checksum, which may be another one each time. The other is a missing one: Snakemake looks
        for no changes below a job that is due, and an ancient input would not make the jobs below it due either.
        """
        planned, cache = self._planned(wildcards), self._experiment.cache
        outside = {}
        for path in paths_in(planned.settings):
            asset = cache.asset_of(path)
            file = cache.folder / asset / READY if asset else path
            may_change = asset and not (file.exists() and cache.recipes[asset].get("checksum"))
            outside[file] = str(file) if may_change else ancient(str(file))
        return {"settings": str(planned.settings_file), "outside": list(outside.values())}

    def settings(self, wildcards: Any) -> str:
        return json.dumps(self._planned(wildcards).recipe, sort_keys=True)

    def launch(self, wildcards: Any, input: Any, output: Any) -> str:
        """Return the start of the shell command, which names a file with all that the script is told."""
        planned, config = self._planned(wildcards), self._experiment.config

        def by_name(files: Any) -> dict[str, list[str]]:
            return {name: some if isinstance(some, list) else [some] for name, some in files.items()}

        order = {
            "arguments": planned.settings | planned.untracked,
            "recipe": planned.recipe,
            "wildcards": planned.wildcards,
            "folder": self._experiment.folder,
            "inputs": {name: some for name, some in by_name(input).items() if name not in ("settings", "outside")},
            "outputs": by_name(output),
            "device": {"setting": config.device, "scheduled": self._invocation.on_a_cluster},
            "gpu_library": planned.need.gpu_library,
        }
        python = ["python", "-I"] if self._invocation.uses_conda else [sys.executable, "-P"]
        return shlex.join([*python, str(_LAUNCHER), str(settings_file.write_once(SCRATCH / "jobs", order))])

    def check_due_jobs(self) -> list[needs.Need]:
        """Return what the jobs with changed settings need, after checking that they would delete nothing of the user's.

        The jobs without wildcards write the tables and pages, which follow any change, so they are checked too.
        """
        for planned in self._jobs.values():
            if planned.is_out_of_date or not planned.wildcards:
                protect.require_replaceable(planned.settings, planned.outputs, planned.log, self._records)
        return [planned.need for planned in self._jobs.values() if planned.is_out_of_date]

    def _before_attempt(self, planned: _Planned, attempt: int) -> None:
        """Guard a job's outputs. Snakemake asks for a job's resources just before it deletes them."""
        if self._invocation.only_touches:  # the user vouches for the outputs as they are
            for output in filter(self._records.exists, planned.outputs):
                self._records.vouch_for(output, self._script, planned.wildcards, planned.recipe)
            return
        protect.require_replaceable(planned.settings, planned.outputs, planned.log, self._records)
        if not self._invocation.is_dry_run:
            protect.keep_what_is_needed(planned.outputs, self._records, self._invocation.forces("train"))
        planned.attempts.note_start(attempt)
        is_resubmitted = self._script == "train" and self._invocation.may_submit
        if is_resubmitted and planned.attempts.stalled > self._invocation.retries:
            raise InputError(
                f"the training of {planned.settings['model_run']} failed {planned.attempts.stalled} time(s) without "
                f"a new checkpoint, so the run stops ({planned.log}). {error_in(planned.log)}"
            )

    def _waits(self, wildcards: Any) -> bool:
        """Return whether the job's settings depend on a checkpoint that has not run. A dry run lists such jobs too."""
        return tuple(value for _, value in sorted(wildcards.items())) not in self._jobs

    def _gpus(self, wildcards: Any) -> int:
        if self._waits(wildcards):
            return 0
        need, invocation = self._planned(wildcards).need, self._invocation
        can_use_them = invocation.uses_conda or devices.has_gpu_build(need.gpu_library)
        has_them = devices.planned(self._experiment.config.device, invocation.on_a_cluster)
        return need.gpus if can_use_them and has_them else 0

    def _amount(self, resource: str, wildcards: Any, inputs: list[str], attempt: int = 1) -> int:
        if self._waits(wildcards):
            return 1
        planned, experiment = self._planned(wildcards), self._experiment
        if resource == "mem_mb":  # an attempt that advanced had enough, or each time limit would double it
            planned.attempts.note_start(attempt)
            attempt -= planned.attempts.advancing
        paths = {*map(Path, inputs), *paths_in(planned.settings)}
        for run, layers in experiment.bundles.items():  # among the results there is only a pointer to these
            if experiment.folder / layout.bundles(run) in paths:
                paths.update(file for bundle in layers for file in bundle.files)
        needed = planned.need.amount(resource, needs.megabytes(paths), attempt, self._gpus(wildcards))
        return min(needed, getattr(experiment.config.limits, resource))

    def threads(self, wildcards: Any, input: Any) -> int:
        return self._amount("threads", wildcards, input)

    @property
    def resources(self) -> dict[str, Any]:
        def checked(wildcards: Any, attempt: int) -> int:
            """A resource of its own, so that --set-resources cannot switch the checks off."""
            if self._invocation.is_main and not self._waits(wildcards):
                self._before_attempt(self._planned(wildcards), attempt)
            return 1

        def either(with_gpus: str | None, without: str | None = None) -> Callable[[Any], str | None]:
            return lambda wildcards: with_gpus if self._gpus(wildcards) else without

        resources: dict[str, Any] = {
            "checked": checked,
            "mem_mb": lambda wildcards, input, attempt: self._amount("mem_mb", wildcards, input, attempt),
            "runtime": lambda wildcards, input, attempt: self._amount("runtime", wildcards, input, attempt),
            "gpu": self._gpus,
            "nodes": lambda wildcards: 1 if self._gpus(wildcards) > 1 else None,  # or Slurm may spread the GPUs
        }
        # What the config leaves unset is left to the profile and the scheduler.
        site = self._experiment.config.cluster
        if site.account:
            resources["slurm_account"] = site.account
        if site.partition or site.gpu_partition:
            resources["slurm_partition"] = either(site.gpu_partition or site.partition, site.partition)
        if site.gpu_model:
            resources["gpu_model"] = either(site.gpu_model)
        return resources
