"""The jobs of contrastive evaluation."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from nmt_neighbors.contrastive.origin import Origin
from nmt_neighbors.identity import Run
from nmt_neighbors.workflow.jobs.base import Job, Need, Wildcards
from nmt_neighbors.workflow.jobs.encode import UsesModel

if TYPE_CHECKING:
    from nmt_neighbors.workflow.experiment import Experiment


@dataclass(frozen=True)
class Suite(Job):
    script = "suite"
    version = 1
    need = Need(threads=(1, 0), mem_mb=(3000, 0), runtime=(20, 0))

    origin: Origin

    @classmethod
    def describe(cls, experiment: "Experiment", wildcards: Wildcards) -> Self:
        return cls(experiment.suites[wildcards["suite"]])


@dataclass(frozen=True)
class Score(UsesModel):
    script = "score"
    version = 1
    need = Need(threads=(1, 8), mem_mb=(3000, 6000), runtime=(60, 600))

    normalization: str

    @classmethod
    def describe(cls, experiment: "Experiment", wildcards: Wildcards) -> Self:
        run = experiment.run(wildcards)
        return cls.of(experiment, run, experiment.config["contrastive"]["normalization"])


@dataclass(frozen=True)
class Accuracy(Job):
    script = "accuracy"
    need = Need(threads=(1, 0), mem_mb=(2000, 0), runtime=(15, 10))

    scorings: list[tuple[Run, str]]  # the run and the suite of each file of scores
    normalization: str

    @classmethod
    def describe(cls, experiment: "Experiment", wildcards: Wildcards) -> Self:
        return cls(experiment.scorings, experiment.config["contrastive"]["normalization"])


JOBS: list[type[Job]] = [Suite, Score, Accuracy]
