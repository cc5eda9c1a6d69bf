"""A valid config, read as runs, models, parsers and suites."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from nmt_neighbors.analysis.brought import Brought
from nmt_neighbors.analysis.index import Role
from nmt_neighbors.analysis.layout import RunFiles
from nmt_neighbors.annotate.parsers import Parser
from nmt_neighbors.config import suites
from nmt_neighbors.config.layers import Config
from nmt_neighbors.contrastive.origin import Origin
from nmt_neighbors.download.assets import Cache, has_spacy_model
from nmt_neighbors.errors import InputError
from nmt_neighbors.files.checksums import Checksums
from nmt_neighbors.files.locations import RESULTS
from nmt_neighbors.identity import Run, seed_in_path, source_of, target_of
from nmt_neighbors.lexicon.choice import Wordnet, choose
from nmt_neighbors.models.sources import FEEDING_VERSION, BroughtModel, FairseqFiles, HuggingFaceFolder
from nmt_neighbors.search.settings import Settings
from nmt_neighbors.workflow import own_bundles
from nmt_neighbors.workflow.corpus_sets import CorpusSets
from nmt_neighbors.workflow.jobs.base import Wildcards, paths_in


def _path(setting: str) -> Path:
    return Path(setting).expanduser()


class Experiment:
    def __init__(self, config: Config, checksums: Checksums | None = None) -> None:
        self.config = config
        self.checksums = checksums or Checksums()
        self.folder = RESULTS / config["name"]
        self.cache = Cache(config["downloads"])
        self.corpus = CorpusSets(config, self.cache)
        self.problems: list[str] = []  # met in reading the config; each starts with its key
        self.outside: dict[str, Any] = {}  # by config key: the description of what it names outside the results

        self.bundles: dict[Run, list[Brought]] = {}
        self.runs = [run for name in config["systems"] for run in self._runs_of(name)]
        self.encoded = [run for run in self.runs if run not in self.bundles]
        self.trained = [run for run in self.runs if "arch" in config["systems"][run.system]]
        self.controls = [run for run in self.runs if self.is_trained_here(run.system) and self._is_control(run)]
        self.analysed_languages = sorted({run.language for run in self.runs})
        self.gold_languages = list(filter(self.corpus.has_gold, self.corpus.languages))

        described = {name: suites.describe(name, config) for name in config["contrastive"]["suites"]}
        self.suites = {name: self._origin(suite) for name, (suite, problem) in described.items() if not problem}
        translators = [run for run in self.encoded if target_of(run.direction) and not run.is_decoder]
        self.scorings = [
            (run, name)
            for name, origin in self.suites.items()
            for run in translators
            if run.direction == origin.direction
        ]
        self.translations = [(run, name) for run in translators for name in config["corpus"]["test"]]
        self._describe_outside()
        if config["corpus"].get("labels") and not set(self.gold_languages) & set(self.analysed_languages):
            self.problems.append("corpus.labels: the held-out text has none; give it in CoNLL-U, or use semcor")

    def _try(self, key: str, read: Callable[[], Any]) -> Any:
        """So that one pass lists every problem."""
        try:
            return read()
        except InputError as error:
            self.problems.append(f"{key}: {str(error).removeprefix(f'{key}: ')}")
            return None

    def _runs_of(self, name: str) -> list[Run]:
        system = self.config["systems"][name]
        if "bundle" in system:
            runs = self._try(f"systems.{name}", partial(own_bundles.runs_of, name, self.config)) or {}
            self.bundles |= runs
            return list(runs)
        seeds = suites.inherited(name, "seeds", self.config) if self.is_trained_here(name) else [None]
        directions = suites.directions_of(name, self.config)
        return [self._run(name, direction, seed) for direction in directions for seed in seeds]

    def _run(self, name: str, direction: str, seed: int | None) -> Run:
        reads_target = "decoder" in self.config["systems"][name] and target_of(direction)
        return Run(name, direction, seed, reads_target or source_of(direction))

    def _is_control(self, run: Run) -> bool:
        return "control" in self.config["systems"][run.system]

    def _describe_outside(self) -> None:
        """This also tells the cache what is to be downloaded."""
        for name in self.corpus.names:
            self.outside[f"corpus.{name}"] = self.corpus.sources(name)
        for name in self.config["systems"]:
            files = [bundle.files for run, layers in self.bundles.items() if run.system == name for bundle in layers]
            self.outside[f"systems.{name}"] = self.brought_model(name) or files
        for name, origin in self.suites.items():
            self.outside[f"contrastive.suites.{name}"] = origin
        for language in self.analysed_languages:
            for key, read in ((f"annotation.{language}", self.parser), (f"lexicons.{language}", self.wordnet)):
                self.outside[key] = self._try(key, partial(read, language))

    def provenance(self) -> dict[str, str]:
        """The checksums of the user's own files, and of downloads as the catalog states them."""
        checksums = {}
        for path in paths_in(self.outside):
            if asset := self.cache.asset_of(path):
                checksums[asset] = self.cache.recipes[asset].get("checksum", "")
            else:
                checksums[str(path)] = self.checksums.of(path)
        return checksums

    def run(self, wildcards: Wildcards) -> Run:
        name, direction, seed = wildcards["system"], wildcards["direction"], seed_in_path(wildcards["seed"])
        brought = (run for run in self.bundles if (run.system, run.direction, run.seed) == (name, direction, seed))
        return next(brought, None) or self._run(name, direction, seed)

    def _lineage(self, name: str) -> list[dict[str, Any]]:
        return [self.config["systems"][each] for each in suites.lineage(name, self.config)]

    def base(self, name: str) -> dict[str, Any]:
        """The system, or for a control or a decoder the one whose model it is of."""
        return self._lineage(name)[-1]

    def with_own_model(self, run: Run) -> Run:
        """The run itself, or for a decoder that of its translator."""
        translator = self.config["systems"][run.system].get("decoder", {}).get("of", run.system)
        return Run.of_encoder(translator, run.direction, run.seed)

    def allows_bad_input(self, name: str) -> bool:
        return any(system.get("allow_bad_input") for system in self._lineage(name))

    def is_trained_here(self, name: str) -> bool:
        return "arch" in self.base(name)

    @property
    def roles(self) -> dict[str, Role]:
        return {
            name: Role(
                arch=system.get("arch"),
                control_of=system.get("control", {}).get("of"),
                untrained=0 in (system.get("training", {}).get("max_updates"), system.get("control", {}).get("update")),
                decoder_of=system.get("decoder", {}).get("of"),
            )
            for name, system in self.config["systems"].items()
        }

    def brought_model(self, name: str) -> BroughtModel | None:
        system, untrained = self.base(name), any("control" in each for each in self._lineage(name))
        if "fairseq" in system:
            files = {key: _path(value) for key, value in system["fairseq"].items() if isinstance(value, str)}
            return FairseqFiles(**system["fairseq"] | files, untrained=untrained, feeding_version=FEEDING_VERSION)
        if "huggingface" not in system:
            return None
        settings = dict(system["huggingface"])
        model, revision = settings.pop("model"), settings.pop("revision", None)
        is_folder = _path(model).is_dir() or model.startswith((".", "/", "~")) or model.count("/") > 1
        folder = _path(model) if is_folder else self.cache.huggingface(model, revision)
        return HuggingFaceFolder(folder, **settings, untrained=untrained, feeding_version=FEEDING_VERSION)

    def recorded_model(self, run: Run) -> dict[str, Any]:
        """For runs.json. A model that was trained here is named by its place among the results."""
        if not (model := self.brought_model(run.system)):
            return {"trained": f"models/{self.with_own_model(run).path}"}
        settings = {
            key: str(value.absolute()) if isinstance(value, Path) else value for key, value in vars(model).items()
        }
        return {"fairseq" if isinstance(model, FairseqFiles) else "huggingface": settings}

    def _origin(self, suite: dict[str, Any]) -> Origin:
        if suite.get("known") == "agreement":
            return Origin(suite["direction"], model=self.cache.spacy("de"))
        if "known" in suite:
            return Origin(suite["direction"], file=self.cache.suite(suite["known"]))
        files: dict[str, Any] = {key: _path(suite[key]) for key in suites.FILE_KEYS if key in suite}
        return Origin(**suite | files)

    def _annotation(self, language: str) -> dict[str, Any]:
        default = {"parser": "spacy" if has_spacy_model(language) else "none", "lemmatizer": "auto", "shards": 1}
        return default | self.config["annotation"].get(language, {})

    def parse_shards(self, language: str) -> int:
        settings = self._annotation(language)
        return 0 if settings["parser"] == "none" else settings["shards"]

    def parser(self, language: str) -> Parser | None:
        settings = self._annotation(language)
        kind, has_spacy = settings["parser"], has_spacy_model(language)
        if kind == "none":
            return None
        if "path" in settings:
            path = _path(settings["path"])
        elif kind == "stanza":
            path = self.cache.stanza(language)
        elif has_spacy:
            path = self.cache.spacy(language)
        else:
            raise InputError("set `path` to the folder of a spaCy model for this language")
        needs_lemmas = kind in ("corenlp", "file") and settings["lemmatizer"] == "auto"
        lemma_model = self.cache.spacy(language) if needs_lemmas and has_spacy else None
        options = {key: settings[key] for key in ("max_words", "tagger_model", "parser_model") if key in settings}
        return Parser(kind, path, lemma_model=lemma_model, **options)

    def wordnet(self, language: str) -> Wordnet | None:
        return choose(self.config["lexicons"].get(language), language, self.cache)

    @property
    def search(self) -> Settings:
        neighbors = self.config["neighbors"]
        return Settings(**{key: value for key, value in neighbors.items() if key not in ("shards", "standardize")})

    def files(self, run: Run, annotated: bool = True) -> RunFiles:
        standardize, shards = self.config["neighbors"]["standardize"], self.config["neighbors"]["shards"]
        searched = run, self.config["states"]["unit"] == "word", standardize, shards
        if not annotated:
            return RunFiles.of(*searched)
        has_wordnet = self.outside[f"lexicons.{run.language}"] is not None
        return RunFiles.of(*searched, self.parse_shards(run.language), has_wordnet, run.language in self.gold_languages)
