"""The jobs that run a model on a text."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from nmt_neighbors.identity import Run
from nmt_neighbors.models.sources import BroughtModel, Model, TrainedFolder
from nmt_neighbors.workflow.jobs.base import Job, Need, Wildcards

if TYPE_CHECKING:
    from nmt_neighbors.workflow.experiment import Experiment


@dataclass(frozen=True)
class UsesModel(Job):
    run: Run
    brought: BroughtModel | None  # None for a model that was trained here, which is among the job's inputs
    allow_bad_input: bool | None = field(default=None, kw_only=True)

    def gpus(self) -> int:
        return 1

    def model(self, trained: list[Path]) -> Model:
        return self.brought or TrainedFolder(*trained)

    @classmethod
    def of(cls, experiment: "Experiment", run: Run, *settings: Any) -> Self:
        """`settings` are the subclass's own fields."""
        allowed = experiment.allows_bad_input(run.system) or None
        return cls(run, experiment.brought_model(run.system), *settings, allow_bad_input=allowed)


@dataclass(frozen=True)
class Encode(UsesModel):
    script = "encode"
    version = 1
    need = Need(threads=(1, 8), mem_mb=(2500, 8000), runtime=(30, 600))

    layers: list[int | str]
    dtype: str

    @classmethod
    def describe(cls, experiment: "Experiment", wildcards: Wildcards) -> Self:
        run, config = experiment.run(wildcards), experiment.config
        layers = config["systems"][run.system]["layers"]
        return cls.of(experiment, run, layers, config["states"]["dtype"])


@dataclass(frozen=True)
class Translate(UsesModel):
    script = "translate"
    version = 1
    need = Need(threads=(1, 8), mem_mb=(2500, 6000), runtime=(30, 300))

    test_set: str
    beam: int

    @classmethod
    def describe(cls, experiment: "Experiment", wildcards: Wildcards) -> Self:
        run, beam = experiment.run(wildcards), experiment.config["translation"]["beam"]
        return cls.of(experiment, run, wildcards["test"], beam)


JOBS: list[type[Job]] = [Encode, Translate]
