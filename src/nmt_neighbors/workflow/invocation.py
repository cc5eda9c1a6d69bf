"""How Snakemake was called. This is all that we read of the Snakefile's `workflow` object, and we change none of it."""

import sys
from pathlib import Path
from typing import Any

from nmt_neighbors.config.layers import Layer, own_config
from nmt_neighbors.config.load import Resolved, resolve
from nmt_neighbors.errors import InputError


class Invocation:
    def __init__(self, workflow: Any, snakefile: str) -> None:
        self._workflow = workflow
        self._is_module = Path(snakefile).resolve() != Path(workflow.main_snakefile).resolve()
        self.is_main: bool = workflow.is_main_process  # and not the Snakemake inside a submitted job
        # Only a run that submits its jobs has a limit on their number.
        self.may_submit: bool = self.is_main and workflow.resource_settings.nodes is not None

    def read_config(self, config: Layer) -> Resolved:
        """Resolve the config. Snakemake's merge cannot delete a key, so outside a module the files are read again."""
        if self._is_module:
            return resolve([dict(config)] if config else [])
        for spellings in (("--config", "-C"), ("--configfile", "--configfiles")):
            if sum(word.partition("=")[0] in spellings for word in sys.argv) > 1 and self.is_main:
                raise InputError(f"Snakemake would drop all but the last {spellings[0]}: put all its values after one")
        given = self._workflow.config_settings
        return resolve(list(map(Path, given.configfiles)) or own_config(), dict(given.config))

    # The following are not yet known while the Snakefile is read.

    @property
    def on_a_cluster(self) -> bool:
        return self._workflow.non_local_exec or self._workflow.remote_exec

    @property
    def retries(self) -> int:
        return self._workflow.execution_settings.retries

    @property
    def is_dry_run(self) -> bool:
        return self._workflow.dryrun

    @property
    def only_touches(self) -> bool:
        return self._workflow.touch

    @property
    def uses_conda(self) -> bool:
        return any(method.name == "CONDA" for method in self._workflow.deployment_settings.deployment_method)

    def forces(self, rule: str) -> bool:
        return rule in self._workflow.dag_settings.forcerun
