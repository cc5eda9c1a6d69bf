"""Every key of a config, with its type and its default. docs/configuration.md explains them."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag

from nmt_neighbors.annotate.parsers import Parser
from nmt_neighbors.choices import POOLS, UNITS
from nmt_neighbors.config import values
from nmt_neighbors.config.systems import System
from nmt_neighbors.config.values import NOT_EMPTY, Count, Language, Name, PathName, Section, matching, one_of
from nmt_neighbors.corpus.filters import Rules
from nmt_neighbors.corpus.sources import Source
from nmt_neighbors.download.catalog import SEMCOR
from nmt_neighbors.identity import languages_of
from nmt_neighbors.search.engines import ENGINES
from nmt_neighbors.search.settings import Settings


class OwnText(Section):
    files: dict[Language, PathName] | None = None
    table: PathName | None = None
    columns: dict[Language, str] | None = None
    delimiter: Annotated[str, matching("(?s).", "one character")] | None = None
    quoted: bool | None = None
    encoding: str = Source.encoding
    tokenized: bool = Source.tokenized

    @property
    def languages(self) -> list[str]:
        return list(self.files or self.columns or {})


class OwnSuite(Section):
    direction: Annotated[str, matching("[a-z]{2,3}-[a-z]{2,3}", "a direction such as en-de")] | None = None
    file: PathName | None = None
    source: PathName | None = None
    reference: PathName | None = None
    contrastive: PathName | None = None
    key: PathName | None = None
    type: Name | None = None


# Where a setting has two forms, its value chooses one, so that an error is about that form alone.
_NAME_OR_MAP = Discriminator(lambda given: "<map>" if isinstance(given, dict | Section) else "<name>")
_PAIRS_OR_SOURCES = Discriminator(lambda given: "<pairs>" if isinstance(values.whole_number(given), int) else "<list>")
_Name = Annotated[str, Tag("<name>")]
Sources = values.Many[Annotated[_Name | Annotated[OwnText, Tag("<map>")], _NAME_OR_MAP]]
TextSet = Annotated[Annotated[Count, Tag("<pairs>")] | Annotated[Sources, NOT_EMPTY, Tag("<list>")], _PAIRS_OR_SOURCES]


class Corpus(Section):
    train: Sources = []
    valid: TextSet | None = None
    heldout: TextSet | None = None
    test: dict[Name, TextSet] = {}
    max_heldout: Count | None = None
    labels: values.Distinct[Annotated[str, matching(r'[^\s|"]+', "a name such as deprel")]] | None = None
    max_words: Count = 250
    max_ratio: Annotated[float, Field(ge=1)] | None = None
    max_pairs: Count | None = None
    drop_duplicates: bool = Rules.drop_duplicates
    seed: values.Seed = Rules.seed

    @property
    def sets(self) -> dict[str, int | list[str | OwnText]]:
        """Each set by its file stem: a number of pairs to draw from train, or its sources."""
        tests = {f"test.{name}": given for name, given in self.test.items()}
        named: dict[str, Any] = {"train": self.train, "valid": self.valid, "heldout": self.heldout} | tests
        return {name: given for name, given in named.items() if given}

    def heldout_has(self, language: str) -> bool:
        sources = self.heldout if isinstance(self.heldout, list) else []
        own = (source.languages for source in sources if isinstance(source, OwnText))
        return all(language in named for named in own) and (language == "en" or SEMCOR not in sources)


class Subwords(Section):
    merges: Count = 32000
    lowercase: bool = False


class Translation(Section):
    beam: Count = 5


class Contrastive(Section):
    normalization: Annotated[str, one_of("length", "none")] = "length"
    suites: dict[Name, Annotated[_Name | Annotated[OwnSuite, Tag("<map>")], _NAME_OR_MAP]] = {}


class Annotation(Section):
    parser: Annotated[str, one_of("spacy", "stanza", "corenlp", "file", "none")]
    path: PathName | None = None
    tagger_model: str | None = None
    parser_model: str | None = None
    lemmatizer: Annotated[str, one_of("auto", "none")] = "auto"
    max_words: Count = Parser.max_words
    shards: Count = 1


class Neighbors(Section):
    k: Count = Settings.k
    min_count: Count = Settings.min_count
    max_count: Count = Settings.max_count
    search: Annotated[str, one_of(*ENGINES)] = Settings.search
    recall: values.UpToOne = Settings.recall
    sample: Count | None = None
    memory_mb: Annotated[Count, Field(ge=50)] = Settings.memory_mb
    standardize: bool = False
    shards: Count = 1


class States(Section):
    dtype: Annotated[str, one_of("float32", "float16")] = "float32"
    unit: Annotated[str, one_of(*UNITS)] = UNITS[0]
    pool: Annotated[str, one_of(*POOLS)] = POOLS[0]


class Across(Section):
    alignments: Annotated[_Name | Annotated[dict[values.Direction, PathName], Tag("<map>")], _NAME_OR_MAP] | None = None
    first_index: Annotated[values.Whole, Field(le=1)] = 0


def _map_or_switch(given: Any) -> Any:
    """Read `true` as a section with its defaults, and `false` as none."""
    if given is None or isinstance(given, dict | Section):
        return given
    if str(given).lower() not in ("true", "false"):
        raise ValueError(f"'{given}' should be true, false, or a map such as {{alignments: FILE}}")
    return {} if str(given).lower() == "true" else None


def _not_built_in(name: str) -> str:
    from nmt_neighbors.metrics.families import BUILT_IN  # which loads the compiled code

    if name in BUILT_IN or name.startswith("label_"):
        raise ValueError(f"'{name}' is the name of a built-in metric: choose another")
    return name


_MetricName = Annotated[Name, AfterValidator(_not_built_in)]


class Downloads(Section):
    cache: PathName | None = None
    mirror: Annotated[str, matching("https?://.*", "an http or https address")] | None = None
    folder: PathName | None = None
    checksums: dict[str, Annotated[str, matching("[0-9a-f]{32}|[0-9a-f]{64}", "an md5 or sha256 digest in hex")]] = {}


class Limits(Section):
    threads: Count = 16
    mem_mb: Annotated[Count, Field(ge=500)] = 64000
    runtime: Count = 1440  # minutes


class Cluster(Section):
    account: str | None = None
    partition: str | None = None
    gpu_partition: str | None = None
    gpu_model: str | None = None


class Config(Section):
    name: Name
    directions: values.Directions
    seeds: values.Seeds = [1]
    corpus: Corpus = Corpus()
    subwords: Subwords = Subwords()
    systems: Annotated[dict[Name, System], NOT_EMPTY]
    translation: Translation = Translation()
    contrastive: Contrastive = Contrastive()
    annotation: dict[Language, Annotation] = {}
    lexicons: dict[Language, PathName] = {}
    neighbors: Neighbors = Neighbors()
    metrics: dict[
        _MetricName, Annotated[str, matching(r".+:[^\W\d]\w*", "a file and its function, as in mine.py:length")]
    ] = {}
    states: States = States()
    across: Annotated[Across | None, BeforeValidator(_map_or_switch)] = None
    downloads: Downloads = Downloads()
    device: Annotated[str, one_of("auto", "cpu", "gpu")] = "auto"
    limits: Limits = Limits()
    cluster: Cluster = Cluster()

    @property
    def languages(self) -> list[str]:
        return sorted({language for direction in self.directions for language in languages_of(direction)})

    def lineage(self, name: str) -> list[System]:
        """Return the system and those that it is a decoder or a control of. The last one has the model."""
        systems = [self.systems[name]]
        for kind in ("decoder", "control"):
            if (link := getattr(systems[-1], kind)) and link.of in self.systems:
                systems.append(self.systems[link.of])
        return systems

    def is_prompted(self, name: str) -> bool:
        model = self.lineage(name)[-1].huggingface
        return bool(model and model.prompt)

    def inherited(self, name: str, key: str) -> list[Any]:
        """Return a system's `directions` or `seeds`. A control or a decoder follows the system that it is of."""
        return next(filter(None, (getattr(system, key) for system in self.lineage(name))), getattr(self, key))
