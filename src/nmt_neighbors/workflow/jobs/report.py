"""The jobs that write what people read."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

from nmt_neighbors.identity import Run
from nmt_neighbors.workflow.jobs.base import Job, Need, Wildcards

if TYPE_CHECKING:
    from nmt_neighbors.workflow.experiment import Experiment

_WHERE_JOBS_RAN = ("device", "limits", "cluster", "downloads", "neighbors")  # the index has the search's settings


@dataclass(frozen=True)
class Metrics(Job):
    script = "metrics"
    need = Need(threads=(1, 0), mem_mb=(1000, 20000), runtime=(10, 60))

    runs: list[Run]  # their order is that of the tables

    @classmethod
    def describe(cls, experiment: "Experiment", wildcards: Wildcards) -> Self:
        return cls(experiment.runs)


@dataclass(frozen=True)
class Bleu(Job):
    script = "bleu"
    need = Need(threads=(1, 0), mem_mb=(1000, 0), runtime=(10, 0))

    translations: list[tuple[Run, str]]  # likewise

    @classmethod
    def describe(cls, experiment: "Experiment", wildcards: Wildcards) -> Self:
        return cls(experiment.translations)


@dataclass(frozen=True)
class Explorer(Job):
    script = "explorer"
    need = Need(threads=(1, 0), mem_mb=(2500, 100), runtime=(20, 5))


@dataclass(frozen=True)
class Report(Job):
    script = "report"
    need = Need(threads=(1, 0), mem_mb=(1500, 20000), runtime=(15, 60))

    models: list[Run]  # those among its inputs
    settings: dict[str, Any]
    # The report shows the whole config, but where and on what the jobs ran is no reason to write it again.
    config: dict[str, Any] = field(compare=False)
    checksums: dict[str, str] = field(compare=False)
    unpinned: dict[str, str] = field(compare=False)  # the folder of each download whose content no catalog fixes

    @classmethod
    def describe(cls, experiment: "Experiment", wildcards: Wildcards) -> Self:
        settings = {key: value for key, value in experiment.config.items() if key not in _WHERE_JOBS_RAN}
        checksums = experiment.provenance()
        unpinned = {name: str(experiment.cache.folder / name) for name, checksum in checksums.items() if not checksum}
        return cls(experiment.trained + experiment.controls, settings, experiment.config, checksums, unpinned)


JOBS: list[type[Job]] = [Metrics, Bleu, Explorer, Report]
