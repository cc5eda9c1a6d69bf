"""The jobs from bundles to the stored analysis."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Self

from nmt_neighbors.analysis.brought import Brought
from nmt_neighbors.analysis.index import Index
from nmt_neighbors.analysis.layout import RunFiles
from nmt_neighbors.search.engines import ENGINES
from nmt_neighbors.search.settings import Settings
from nmt_neighbors.workflow.jobs.base import Job, Need, Wildcards

if TYPE_CHECKING:
    from nmt_neighbors.workflow.experiment import Experiment


@dataclass(frozen=True)
class Bring(Job):
    script = "bring"
    version = 1
    need = Need(threads=(1, 0.5), mem_mb=(2000, 100), runtime=(15, 2))

    layers: list[Brought] = field(compare=False)
    # A bundle's folder may hold other files too, so these are tracked in its place.
    folders: list[str]
    files: list[Path]

    @classmethod
    def describe(cls, experiment: "Experiment", wildcards: Wildcards) -> Self:
        layers = experiment.bundles[experiment.run(wildcards)]
        return cls(layers, [str(layer.folder) for layer in layers], [file for layer in layers for file in layer.files])


@dataclass(frozen=True)
class Pool(Job):
    script = "pool"
    version = 1
    need = Need(threads=(1, 0), mem_mb=(2000, 100), runtime=(15, 3))

    language: str
    pool: str

    @classmethod
    def describe(cls, experiment: "Experiment", wildcards: Wildcards) -> Self:
        return cls(experiment.run(wildcards).language, experiment.config["states"]["pool"])


@dataclass(frozen=True)
class Survey(Job):
    script = "survey"
    version = 1
    need = Need(threads=(1, 0.5), mem_mb=(2000, 100), runtime=(15, 2))


@dataclass(frozen=True)
class Search(Job):
    script = "search"
    version = 2
    need = Need(threads=(1, 4), mem_mb=(1500, 0), runtime=(20, 100))
    need_on_a_gpu = Need(threads=(1, 0.5), mem_mb=(1500, 0), runtime=(20, 4))

    settings: Settings
    space: str
    shard: int
    shards: int
    states_dtype: str = field(compare=False)

    @classmethod
    def describe(cls, experiment: "Experiment", wildcards: Wildcards) -> Self:
        shards, dtype = experiment.config["neighbors"]["shards"], experiment.config["states"]["dtype"]
        return cls(experiment.search, wildcards["space"], int(wildcards["shard"]), shards, dtype)

    def gpus(self) -> int:
        return int(self.gpu_library() is not None)

    def gpu_library(self) -> str | None:
        return ENGINES[self.settings.search].gpu_library

    def least_memory(self, input_megabytes: float) -> int:
        vectors = input_megabytes * (2.4 if self.states_dtype == "float16" else 1.2)  # all of them, in float32
        if not ENGINES[self.settings.search].holds_all_states:
            vectors = min(2 * vectors, self.settings.memory_mb)
        lists_and_libraries = input_megabytes / 5 + 1500
        return int(vectors + lists_and_libraries)


@dataclass(frozen=True)
class Measure(Job):
    script = "measure"
    need = Need(threads=(1, 0), mem_mb=(2000, 500), runtime=(20, 10))

    files: RunFiles
    settings: Settings

    @classmethod
    def describe(cls, experiment: "Experiment", wildcards: Wildcards) -> Self:
        return cls(experiment.files(experiment.run(wildcards)), experiment.search)


@dataclass(frozen=True)
class Overlap(Job):
    script = "overlap"
    need = Need(threads=(1, 0), mem_mb=(2000, 50), runtime=(15, 2))

    runs: list[RunFiles]
    settings: Settings

    @classmethod
    def describe(cls, experiment: "Experiment", wildcards: Wildcards) -> Self:
        return cls([experiment.files(run, annotated=False) for run in experiment.runs], experiment.search)


@dataclass(frozen=True)
class WriteIndex(Job):
    script = "index"
    need = Need(threads=(1, 0), mem_mb=(1000, 0), runtime=(10, 0))

    index: Index

    @classmethod
    def describe(cls, experiment: "Experiment", wildcards: Wildcards) -> Self:
        runs = [experiment.files(run) for run in experiment.runs]
        models = {run.path: experiment.recorded_model(run) for run in experiment.encoded}
        name, tokenized = experiment.config["name"], experiment.corpus.heldout_came_tokenized
        return cls(Index(name, runs, experiment.search, experiment.roles, models, tokenized))


JOBS: list[type[Job]] = [Bring, Pool, Survey, Search, Measure, Overlap, WriteIndex]
