"""A valid config, read as models, sets and files."""

from pathlib import Path
from typing import Any, NamedTuple

from nmt_neighbors.config import consistency, suites
from nmt_neighbors.config.layers import Config
from nmt_neighbors.corpus.sources import Source, paths_of
from nmt_neighbors.download import catalog
from nmt_neighbors.download.assets import Cache
from nmt_neighbors.errors import InputError
from nmt_neighbors.lexicon.choice import choose

STORE = "results/_models"
BROUGHT = "pretrained"  # stands for the seed in the paths of a model that was not trained here


class Run(NamedTuple):
    system: str
    direction: str
    seed: str

    @property
    def language(self) -> str:
        return self.direction.split("-")[0]


class Stage(NamedTuple):
    """What a job is told, and the files outside `results/` that it reads."""

    settings: dict[str, Any]
    paths: list[str]


def _home(path: str) -> str:
    return str(Path(path).expanduser())


class Experiment:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.folder = f"results/{config['name']}"
        self.cache = Cache(config["downloads"])
        self.languages = consistency.languages(config)
        self.sets = consistency.corpus_sets(config)
        self.drawn = {name: size for name, size in self.sets.items() if isinstance(size, int)}
        self.given = [name for name in self.sets if name != "train" and name not in self.drawn]
        self.runs = [
            Run(name, direction, str(seed))
            for name, system in config["systems"].items()
            for direction in suites.directions_of(name, config)
            for base in [self.base(name)]
            for seed in (system.get("seeds") or base.get("seeds") or config["seeds"] if "arch" in base else [BROUGHT])
        ]
        self.trained = [run for run in self.runs if "arch" in config["systems"][run.system]]
        self.controls = [run for run in self.runs if run.seed != BROUGHT and run not in self.trained]
        described = {name: suites.describe(name, config) for name in config["contrastive"]["suites"]}
        self.suites = {name: suite for name, (suite, problem) in described.items() if not problem}
        self.scorings = [
            (run, name)
            for name, suite in self.suites.items()
            for run in self.runs
            if run.direction == suite["direction"]
        ]
        self.analysed_languages = sorted({run.language for run in self.runs})
        self.translations = [
            (run, name) for run in self.runs if "-" in run.direction for name in config["corpus"]["test"]
        ]

    def base(self, name: str) -> dict[str, Any]:
        """The system, or for a control the one that it is of."""
        systems = self.config["systems"]
        return systems.get(systems[name].get("control", {}).get("of"), systems[name])

    def languages_of(self, name: str) -> list[str]:
        """The held-out text may be monolingual."""
        own = [
            source.get("files") or source.get("columns", {})
            for source in self._listed(name)
            if isinstance(source, dict)
        ]
        return [language for language in self.languages if all(language in sides for sides in own)]

    def _listed(self, name: str) -> list[Any]:
        return [] if name in self.drawn else self.sets.get(name, [])

    def _expand(self, source: Any) -> list[Source]:
        if isinstance(source, dict):
            if "table" in source:
                return [source | {"table": _home(source["table"])}]
            return [source | {"files": {language: _home(path) for language, path in source.get("files", {}).items()}}]
        if source == catalog.EUROPARL_SAMPLE:
            return [{"comtrans": str(self.cache.nltk(catalog.NLTK_EUROPARL)), "tokenized": True}]
        return [
            {
                "files": {
                    side: str(self.cache.archive(path) / name) for side, name in catalog.ARCHIVES[path].members.items()
                },
                "encoding": "utf-8",
                "tokenized": False,
            }
            for path in catalog.CORPORA.get(source, [])
        ]

    def corpus(self, name: str) -> Stage:
        sources = [source for listed in self._listed(name) for source in self._expand(listed)]
        languages = self.languages_of(name)
        rules = {
            key: value
            for key, value in self.config["corpus"].items()
            if key not in ("train", "valid", "heldout", "test")
        }
        if name != "train":  # so that a change of the training filters leaves these sets alone
            rules = {"max_words": rules["max_words"] if name == "valid" else 0}
        settings = {"sources": sources, "languages": languages, "rules": rules}
        if name == "train":
            settings["sizes"] = sorted(self.drawn.items())
        return Stage(settings, [path for source in sources for path in paths_of(source, languages)])

    def model(self, name: str) -> Stage:
        """How to load a system. A trained one is loaded from its rule's output."""
        system = self.base(name)
        untrained = {"untrained": True} if "control" in self.config["systems"][name] else {}
        if "fairseq" in system:
            files = {key: _home(value) for key, value in system["fairseq"].items() if isinstance(value, str)}
            return Stage({"fairseq": system["fairseq"] | files | untrained}, list(files.values()))
        if "huggingface" in system:
            model = system["huggingface"]["model"]
            local = Path(_home(model)).is_dir() or model.startswith((".", "/", "~")) or model.count("/") > 1
            folder = (
                _home(model) if local else str(self.cache.huggingface(model, system["huggingface"].get("revision")))
            )
            return Stage({"huggingface": system["huggingface"] | {"folder": folder} | untrained}, [folder])
        return Stage({}, [])

    def suite(self, name: str) -> Stage:
        suite = self.suites[name]
        if suite.get("known") == "agreement":
            files = {"model": str(self.cache.spacy("de"))}
        elif "known" in suite:
            files = {"file": str(self.cache.suite(suite["known"]))}
        else:
            files = {key: _home(suite[key]) for key in suites.FILE_KEYS if key in suite}
        return Stage(suite | files, list(files.values()))

    def parser(self, language: str) -> str:
        default = "spacy" if language in catalog.SPACY_MODELS else "none"
        return self.config["annotation"].get(language, {}).get("parser", default)

    def parse_shards(self, language: str) -> int:
        return 0 if self.parser(language) == "none" else self.config["annotation"].get(language, {}).get("shards", 1)

    def annotation(self, language: str) -> Stage:
        settings = {"parser": self.parser(language), "lemmatizer": "auto", "max_words": 250, "shards": 1}
        settings |= self.config["annotation"].get(language, {})
        if settings["parser"] == "none":
            return Stage(settings, [])
        if "path" in settings:
            settings["path"] = _home(str(settings["path"]))
        elif settings["parser"] == "stanza":
            settings["path"] = str(self.cache.stanza(language))
        elif language in catalog.SPACY_MODELS:
            settings["path"] = str(self.cache.spacy(language))
        else:
            raise InputError(f"annotation.{language}: set `path` to the folder of a spaCy model for this language")
        paths = [str(settings["path"])]
        gives_no_lemmas = settings["parser"] in ("corenlp", "file")
        if gives_no_lemmas and settings["lemmatizer"] == "auto" and language in catalog.SPACY_MODELS:
            settings["lemma_model"] = str(self.cache.spacy(language))
            paths.append(str(settings["lemma_model"]))
        return Stage(settings, paths)

    def lexicon(self, language: str) -> Stage:
        choice = choose(self.config["lexicons"].get(language), language, self.cache) or {}
        return Stage(choice, [path for key, path in choice.items() if key != "kind"])

    def search(self) -> dict[str, Any]:
        return {
            key: value
            for key, value in self.config["neighbors"].items()
            if key not in ("shards", "memory_mb", "standardize")
        }

    def stages(self) -> tuple[dict[str, Stage], list[str]]:
        """Every stage that reads outside files, by its config key, and the problems met in resolving them."""
        makers: dict[str, Any] = {f"corpus.{name}": (self.corpus, name) for name in self.sets if name not in self.drawn}
        makers |= {f"systems.{name}": (self.model, name) for name in self.config["systems"]}
        makers |= {f"contrastive.suites.{name}": (self.suite, name) for name in self.suites}
        for language in self.analysed_languages:
            makers |= {
                f"annotation.{language}": (self.annotation, language),
                f"lexicons.{language}": (self.lexicon, language),
            }
        stages, problems = {}, []
        for key, (make, name) in makers.items():
            try:
                stages[key] = make(name)
            except InputError as error:
                problems.append(f"{key}: {str(error).removeprefix(key + ': ')}")
        return stages, problems
