"""A valid config, read as runs, models, parsers and suites."""

from collections.abc import Callable, Mapping
from dataclasses import fields
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from nmt_neighbors.analysis.index import Index, Role
from nmt_neighbors.analysis.layout import AcrossFiles, RunFiles
from nmt_neighbors.analysis.own_bundles import OwnBundle
from nmt_neighbors.annotate.parsers import Parser
from nmt_neighbors.bundle.folder import read_tokens
from nmt_neighbors.bundle.words import automatic_unit
from nmt_neighbors.config import across, suites
from nmt_neighbors.config.settings import Annotation, Config
from nmt_neighbors.config.systems import System
from nmt_neighbors.contrastive.origin import Origin
from nmt_neighbors.download.assets import Cache, has_spacy_model
from nmt_neighbors.errors import InputError
from nmt_neighbors.files.checksums import Checksums
from nmt_neighbors.files.locations import RESULTS
from nmt_neighbors.identity import Run, languages_of, seed_in_path, source_of, target_of
from nmt_neighbors.lexicon.choice import Wordnet, choose, has_wordnet
from nmt_neighbors.metrics.own_file import InFile
from nmt_neighbors.models.huggingface_files import base_of_adapter, is_folder
from nmt_neighbors.models.sources import FairseqFiles, HuggingFaceFolder, Pretrained
from nmt_neighbors.search.settings import Settings
from nmt_neighbors.workflow import own_bundles, sharing
from nmt_neighbors.workflow.corpus_sets import CorpusSets
from nmt_neighbors.workflow.job import paths_in

Wildcards = Mapping[str, str]
_HARDWARE = ("processes", "precision")  # under `training`


def _path(setting: str) -> Path:
    return Path(setting).expanduser()


class Experiment:
    def __init__(self, config: Config, checksums: Checksums | None = None) -> None:
        self.config = config
        self.checksums = checksums or Checksums()
        self.folder = RESULTS / config.name
        self.cache = Cache(config.downloads.as_dict())
        self.corpus = CorpusSets(config, self.cache)
        self.problems: list[str] = []  # met in reading the config; each starts with its key
        self.outside: dict[str, Any] = {}  # by config key: the description of what it names outside the results

        self.bundles: dict[Run, list[OwnBundle]] = {}
        self.runs = [run for name in config.systems for run in self._runs_of(name)]
        self.encoded = [run for run in self.runs if run not in self.bundles]
        self.trained = [run for run in self.runs if config.systems[run.system].arch]
        self.controls = [
            run for run in self.runs if self.is_trained_here(run.system) and config.systems[run.system].control
        ]
        self.across = [
            run
            for run in self.encoded
            if run.direction in across.directions(config) and not across.why_left_out(run.system, config)
        ]
        self.alignments = {direction: _path(path) for direction, path in across.alignments(config).items()}
        places = {name: place.rpartition(":") for name, place in config.metrics.items()}
        self.own_metrics = {name: InFile(_path(file), function) for name, (file, _, function) in places.items()}
        self.encodings = sharing.encodings(self.encoded, self.across, config)
        annotated = [*self.runs, *(run.on_the_target_side for run in self.across if self._has_two_wordnets(run))]
        self.analysed_languages = sorted({run.language for run in annotated})
        self.gold_languages = list(filter(self.corpus.has_gold, self.corpus.languages))

        self.suites = {
            name: self._origin(name) for name in config.contrastive.suites if not suites.problem_of(name, config)
        }
        translators = [run for run in self.encoded if target_of(run.direction) and not run.is_decoder]
        self.scorings = [
            (run, name)
            for name, origin in self.suites.items()
            for run in translators
            if run.direction == origin.direction
        ]
        self.translations = [(run, name) for run in translators for name in config.corpus.test]
        self._describe_outside()
        self._try("systems", lambda: self.unit)
        if config.corpus.labels and not set(self.gold_languages) & set(self.analysed_languages):
            self.problems.append("corpus.labels: the held-out text has none; give it in CoNLL-U, or use semcor")

    def _try(self, key: str, read: Callable[[], Any]) -> Any:
        """Call `read`, and note its error under `key`, so that one pass lists every problem."""
        try:
            return read()
        except InputError as error:
            self.problems.append(f"{key}: {str(error).removeprefix(f'{key}: ')}")
            return None

    def _runs_of(self, name: str) -> list[Run]:
        if self.config.systems[name].bundle:
            runs = self._try(f"systems.{name}", partial(own_bundles.runs_of, name, self.config)) or {}
            self.bundles |= runs
            return list(runs)
        seeds = self.config.inherited(name, "seeds") if self.is_trained_here(name) else [None]
        directions = self.config.inherited(name, "directions")
        return [self._run(name, direction, seed) for direction in directions for seed in seeds]

    def _run(self, name: str, direction: str, seed: int | None) -> Run:
        reads_target = self.config.systems[name].decoder and target_of(direction)
        return Run(name, direction, seed, reads_target or source_of(direction))

    def _has_two_wordnets(self, run: Run) -> bool:
        """Only `same_concept` needs the target side's lemmas and tags."""
        return all(
            has_wordnet(self.config.lexicons.get(language), language) for language in languages_of(run.direction)
        )

    def _describe_outside(self) -> None:
        """Fill `outside`, which also tells the cache what is to be downloaded."""
        for name in self.corpus.names:
            self.outside[f"corpus.{name}"] = self.corpus.sources(name)
        for name in self.config.systems:
            files = [bundle.files for run, layers in self.bundles.items() if run.system == name for bundle in layers]
            self.outside[f"systems.{name}"] = self._try(f"systems.{name}", partial(self.pretrained, name)) or files
        for name, origin in self.suites.items():
            self.outside[f"contrastive.suites.{name}"] = origin
        for name, place in self.own_metrics.items():
            self.outside[f"metrics.{name}"] = place
        for direction, path in self.alignments.items():
            self.outside[f"across.alignments.{direction}"] = path
        for language in self.analysed_languages:
            for key, read in ((f"annotation.{language}", self.parser), (f"lexicons.{language}", self.wordnet)):
                self.outside[key] = self._try(key, partial(read, language))

    def provenance(self) -> dict[str, Any]:
        """Return the checksums of the outside files, and the folders of the downloads that no catalog has one for."""
        checksums = {}
        for path in paths_in(self.outside):
            if asset := self.cache.asset_of(path):
                checksums[asset] = self.cache.recipes[asset].get("checksum", "")
            else:
                checksums[str(path)] = self.checksums.of(path)
        unpinned = {name: str(self.cache.folder / name) for name, checksum in checksums.items() if not checksum}
        return {"checksums": checksums, "unpinned": unpinned}

    def run(self, wildcards: Wildcards) -> Run:
        name, direction, seed = wildcards["system"], wildcards["direction"], seed_in_path(wildcards["seed"])
        own = (run for run in self.bundles if (run.system, run.direction, run.seed) == (name, direction, seed))
        return next(own, None) or self._run(name, direction, seed)

    def base(self, name: str) -> System:
        """Return the system, or for a control or a decoder the one whose model it is of."""
        return self.config.lineage(name)[-1]

    def with_own_model(self, run: Run) -> Run:
        """Return the run itself, or for a decoder that of its translator."""
        decoder = self.config.systems[run.system].decoder
        return Run.of_encoder(decoder.of if decoder else run.system, run.direction, run.seed)

    def is_trained_here(self, name: str) -> bool:
        return bool(self.base(name).arch)

    def own_bundles(self, runs: list[Run], states: bool) -> dict[str, Any]:
        """Return the folders and files of these runs' bundles. Without `states`, only those of each one's text."""
        layers = [bundle for run in runs for bundle in self.bundles[run][0 if states else -1 :]]
        files = [file for bundle in layers for file in bundle.files if states or file.suffix != ".npy"]
        return {"folders": [str(bundle.folder) for bundle in layers], "files": files}

    def training(self, wildcards: Wildcards) -> dict[str, Any]:
        """Return the settings that decide a trained model. The hardware is none of them."""
        system = self.base(wildcards["system"]).to_train()
        return {
            "model_run": self.run(wildcards),
            "system": system | {"training": system["training"] | dict.fromkeys(_HARDWARE)},
        }

    def hardware(self, wildcards: Wildcards) -> dict[str, Any]:
        return {key: getattr(self.base(wildcards["system"]).training, key) for key in _HARDWARE}

    def control_updates(self, name: str) -> list[int]:
        return [
            each.control.update for each in self.config.systems.values() if each.control and each.control.of == name
        ]

    def model(self, wildcards: Wildcards) -> dict[str, Any]:
        """Return the settings of a job that runs a model. One that is trained here is among the job's inputs."""
        name = wildcards["system"]
        allowed = any(each.allow_bad_input for each in self.config.lineage(name))
        return {"model_run": self.run(wildcards), "pretrained": self.pretrained(name), "allow_bad_input": allowed}

    def pretrained(self, name: str) -> Pretrained | None:
        system, untrained = self.base(name), any(each.control for each in self.config.lineage(name))
        if system.fairseq:
            given: dict[str, Any] = {
                key: _path(value) if isinstance(value, str) else value for key, value in system.fairseq
            }
            return FairseqFiles(**given, untrained=untrained)
        if not system.huggingface:
            return None
        model, adapter = system.huggingface.model, system.huggingface.adapter
        if not adapter and (base := base_of_adapter(_path(model))):
            model, adapter = base, model
        options = system.huggingface.model_dump(exclude={"model", "revision", "adapter"}, exclude_none=True)
        return HuggingFaceFolder(
            self._folder_of(model, system.huggingface.revision),
            **options,
            untrained=untrained,
            adapter=self._folder_of(adapter) if adapter else None,
            name=None if is_folder(model) else model,
        )

    def _folder_of(self, model: str, revision: str | None = None) -> Path:
        return _path(model) if is_folder(model) else self.cache.huggingface(model, revision)

    def _recorded_model(self, run: Run) -> dict[str, Any]:
        """A model that was trained here is named by its place among the results."""
        if not (model := self.pretrained(run.system)):
            return {"trained": f"models/{self.with_own_model(run).path}"}
        settings = {
            key: str(value.absolute()) if isinstance(value, Path) else value for key, value in vars(model).items()
        }
        return {"fairseq" if isinstance(model, FairseqFiles) else "huggingface": settings}

    def index(self, unit: str) -> Index:
        roles = {}
        for name, system in self.config.systems.items():
            control, decoder, training = system.control, system.decoder, system.training
            untrained = 0 in (training and training.max_updates, control and control.update)
            roles[name] = Role(system.arch, control.of if control else None, untrained, decoder.of if decoder else None)
        runs = [self.files(run, unit) for run in self.runs]
        models = {run.path: self._recorded_model(run) for run in self.encoded}
        paired = [self.files_across(run, unit) for run in self.across]
        return Index(self.config.name, runs, self.search, roles, models, self.corpus.heldout_came_tokenized, paired)

    def _origin(self, name: str) -> Origin:
        suite, direction = self.config.contrastive.suites[name], suites.direction_of(name, self.config)
        if suite == "agreement":
            return Origin(direction, model=self.cache.spacy("de"))
        if isinstance(suite, str):
            return Origin(direction, file=self.cache.suite(suite))
        files = {key: _path(path) for key, path in suite.as_dict().items() if key in suites.FILE_KEYS}
        return Origin(direction, **files, type=suite.type)

    def _annotation(self, language: str) -> Annotation:
        return self.config.annotation.get(language) or Annotation(
            parser="spacy" if has_spacy_model(language) else "none"
        )

    def parse_shards(self, language: str) -> int:
        settings = self._annotation(language)
        return 0 if settings.parser == "none" else settings.shards

    def parser(self, language: str) -> Parser | None:
        settings, has_spacy = self._annotation(language), has_spacy_model(language)
        if settings.parser == "none":
            return None
        if settings.path:
            path = _path(settings.path)
        elif settings.parser == "stanza":
            path = self.cache.stanza(language)
        elif has_spacy:
            path = self.cache.spacy(language)
        else:
            raise InputError("set `path` to the folder of a spaCy model for this language")
        needs_lemmas = settings.parser in ("corenlp", "file") and settings.lemmatizer == "auto"
        lemma_model = self.cache.spacy(language) if needs_lemmas and has_spacy else None
        return Parser(
            settings.parser, path, settings.max_words, lemma_model, settings.tagger_model, settings.parser_model
        )

    def wordnet(self, language: str) -> Wordnet | None:
        return choose(self.config.lexicons.get(language), language, self.cache)

    @property
    def search(self) -> Settings:
        return Settings(**{field.name: getattr(self.config.neighbors, field.name) for field in fields(Settings)})

    @cached_property
    def mixed_texts(self) -> list[list[Run]]:
        """For each text that is read with several tokenisers, one run of each. Our own models share theirs."""
        texts: dict[tuple[str, str], dict[object, Run]] = {}
        for run in self.runs:
            base = self.base(run.system)
            tokenizer = run if run in self.bundles else "ours" if base.arch else str(base.huggingface or base.fairseq)
            texts.setdefault((run.direction, run.language), {}).setdefault(tokenizer, run)
        return [list(runs.values()) for runs in texts.values() if len(runs) > 1]

    @cached_property
    def unit(self) -> str | None:
        """The unit, or None if it is `auto` and depends on tokens that have yet to be encoded."""
        if self.config.states.unit != "auto":
            return self.config.states.unit
        if not all(run in self.bundles for runs in self.mixed_texts for run in runs):
            return None
        return automatic_unit((read_tokens(self.bundles[run][-1].folder) for run in runs) for runs in self.mixed_texts)

    def files(self, run: Run, unit: str, annotated: bool = True) -> RunFiles:
        searched = run, unit == "word", self.config.neighbors.standardize, self.config.neighbors.shards
        if not annotated:
            return RunFiles.of(*searched)
        is_looked_up = self.outside[f"lexicons.{run.language}"] is not None
        return RunFiles.of(
            *searched, self.parse_shards(run.language), is_looked_up, run.language in self.gold_languages
        )

    def gold_links(self, direction: str) -> dict[str, Any]:
        """Return the arguments of `gold.of_corpus`."""
        assert self.config.across
        languages = languages_of(direction)
        text = {"sources": self.corpus.sources("heldout", languages), "languages": languages}
        links = {"path": self.alignments[direction], "first_index": self.config.across.first_index}
        return links | text | {"limit": self.config.corpus.max_heldout}

    def sides(self, run: Run, unit: str) -> AcrossFiles:
        return AcrossFiles.of_sides(
            *(self.files(side, unit, annotated=False) for side in (run, run.on_the_target_side))
        )

    def files_across(self, run: Run, unit: str) -> AcrossFiles:
        source, target = self.files(run, unit), self.files(run.on_the_target_side, unit, self._has_two_wordnets(run))
        return AcrossFiles.of(source, target, self.config.neighbors.shards, run.direction in self.alignments)
