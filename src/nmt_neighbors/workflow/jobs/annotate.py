"""The jobs about the analysed text, which all systems of a language share."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from nmt_neighbors.annotate.parsers import Parser
from nmt_neighbors.corpus.sources import Source
from nmt_neighbors.lexicon.choice import Wordnet
from nmt_neighbors.workflow.jobs.base import Job, Need, Wildcards

if TYPE_CHECKING:
    from nmt_neighbors.workflow.experiment import Experiment

_NEURAL_PARSER_MB = 8000


@dataclass(frozen=True)
class GatherText(Job):
    script = "gather_text"
    version = 1
    need = Need(threads=(1, 0), mem_mb=(2000, 20000), runtime=(15, 60))

    bundles: list[str]  # the highest layer of each run
    files: list[Path]  # those of them that are read

    @classmethod
    def describe(cls, experiment: "Experiment", wildcards: Wildcards) -> Self:
        language = wildcards["language"]
        highest = [layers[-1] for run, layers in experiment.bundles.items() if run.language == language]
        files = [file for bundle in highest for file in bundle.files if file.suffix != ".npy"]
        return cls([str(bundle.folder) for bundle in highest], files)


@dataclass(frozen=True)
class Annotate(Job):
    script = "annotate"
    version = 2
    need = Need(threads=(1, 2), mem_mb=(2500, 4000), runtime=(30, 400))

    language: str
    parser: Parser
    shard: int
    shards: int
    projection_version: int | None  # set only for spaCy, so that a better projection reruns no other parser

    @classmethod
    def describe(cls, experiment: "Experiment", wildcards: Wildcards) -> Self:
        language = wildcards["language"]
        parser = experiment.parser(language)
        assert parser is not None
        projection_version = 2 if parser.kind == "spacy" else None
        return cls(language, parser, int(wildcards["shard"]), experiment.parse_shards(language), projection_version)

    def gpus(self) -> int:
        return int(self.parser.kind == "stanza")

    def least_memory(self, input_megabytes: float) -> int:
        return _NEURAL_PARSER_MB if self.parser.kind in ("stanza", "corenlp") else 0


@dataclass(frozen=True)
class Gold(Job):
    script = "gold"
    need = Need(threads=(1, 0), mem_mb=(2000, 20000), runtime=(15, 90))

    language: str
    sources: list[Source]
    languages: list[str]
    labels: list[str] | None
    limit: int | None

    @classmethod
    def describe(cls, experiment: "Experiment", wildcards: Wildcards) -> Self:
        sources, languages = experiment.corpus.sources("heldout"), experiment.corpus.languages_of("heldout")
        settings = experiment.config["corpus"]
        return cls(wildcards["language"], sources, languages, settings.get("labels"), settings.get("max_heldout"))


@dataclass(frozen=True)
class Relations(Job):
    script = "relations"
    need = Need(threads=(1, 0), mem_mb=(2000, 10000), runtime=(15, 60))

    language: str
    wordnet: Wordnet

    @classmethod
    def describe(cls, experiment: "Experiment", wildcards: Wildcards) -> Self:
        wordnet = experiment.wordnet(wildcards["language"])
        assert wordnet is not None
        return cls(wildcards["language"], wordnet)


JOBS: list[type[Job]] = [GatherText, Annotate, Gold, Relations]
