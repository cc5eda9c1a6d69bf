"""The jobs that lead to the training data."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

from nmt_neighbors.corpus.filters import Rules
from nmt_neighbors.corpus.sources import Source
from nmt_neighbors.languages import has_dotless_i
from nmt_neighbors.workflow.jobs.base import Job, Need, Wildcards

if TYPE_CHECKING:
    from nmt_neighbors.workflow.experiment import Experiment


@dataclass(frozen=True)
class Download(Job):
    script = "download"
    version = 1
    need = Need(threads=(1, 0), mem_mb=(1000, 0), runtime=(120, 0))

    asset: str
    recipe: dict[str, Any] = field(compare=False)
    settings: dict[str, Any] = field(compare=False)  # the config's `downloads`

    @classmethod
    def describe(cls, experiment: "Experiment", wildcards: Wildcards) -> Self:
        return cls(wildcards["asset"], experiment.cache.recipes[wildcards["asset"]], experiment.config["downloads"])


@dataclass(frozen=True)
class SplitCorpus(Job):
    script = "split_corpus"
    version = 1
    need = Need(threads=(2, 10), mem_mb=(1500, 1500), runtime=(20, 90))

    sources: list[Source]
    languages: list[str]
    rules: Rules
    sizes: list[tuple[str, int]]  # of the sets that are drawn, in the order of drawing

    @classmethod
    def describe(cls, experiment: "Experiment", wildcards: Wildcards) -> Self:
        corpus = experiment.corpus
        return cls(corpus.sources("train"), corpus.languages_of("train"), corpus.rules, sorted(corpus.drawn.items()))


@dataclass(frozen=True)
class PrepareSet(Job):
    script = "prepare_set"
    version = 1
    need = Need(threads=(1, 10), mem_mb=(1000, 500), runtime=(15, 90))

    name: str
    sources: list[Source]
    languages: list[str]
    rules: Rules

    @classmethod
    def describe(cls, experiment: "Experiment", wildcards: Wildcards) -> Self:
        name, corpus = wildcards.get("set", "heldout"), experiment.corpus
        limit = experiment.config["corpus"].get("max_heldout") if name == "heldout" else None
        # Only the validation set is filtered, so a change of the training filters leaves the others alone.
        rules = Rules(max_words=corpus.rules.max_words if name == "valid" else 0, max_pairs=limit)
        return cls(name, corpus.sources(name), corpus.languages_of(name), rules)


def lowers_dotless_i(experiment: "Experiment") -> bool | None:
    """Earlier releases did that wrongly. It is None elsewhere, so that no other language's jobs are repeated."""
    return (experiment.config["subwords"]["lowercase"] and any(map(has_dotless_i, experiment.corpus.languages))) or None


@dataclass(frozen=True)
class LearnBpe(Job):
    script = "learn_bpe"
    version = 1
    need = Need(threads=(1, 0), mem_mb=(1500, 8000), runtime=(15, 120))

    merges: int
    lowercase: bool
    dotless_i: bool | None = None

    @classmethod
    def describe(cls, experiment: "Experiment", wildcards: Wildcards) -> Self:
        return cls(**experiment.config["subwords"], dotless_i=lowers_dotless_i(experiment))


@dataclass(frozen=True)
class Binarize(Job):
    script = "binarize"
    version = 1
    need = Need(threads=(1, 0), mem_mb=(1500, 2000), runtime=(15, 60))

    languages: list[str]
    lowercase: bool
    dotless_i: bool | None = None

    @classmethod
    def describe(cls, experiment: "Experiment", wildcards: Wildcards) -> Self:
        return cls(
            experiment.corpus.languages, experiment.config["subwords"]["lowercase"], lowers_dotless_i(experiment)
        )


JOBS: list[type[Job]] = [Download, SplitCorpus, PrepareSet, LearnBpe, Binarize]
