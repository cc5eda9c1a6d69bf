"""The config's `corpus`, read as sets of text and their sources."""

from pathlib import Path
from typing import Any

from nmt_neighbors.config import consistency, suites
from nmt_neighbors.config.layers import Config
from nmt_neighbors.corpus import conllu_text, moses, xml_text
from nmt_neighbors.corpus.filters import Rules
from nmt_neighbors.corpus.sources import Source
from nmt_neighbors.download import catalog
from nmt_neighbors.download.assets import Cache
from nmt_neighbors.errors import InputError

_NOT_RULES = ("train", "valid", "heldout", "test", "max_heldout", "labels")
MENDED_TOKENIZER = 3  # the `reader_version` of text that an earlier release may have tokenised wrongly


def _kind(path: Path, encoding: str) -> str | None:
    """xml, conllu, or None for lines of text."""
    try:
        return "xml" if xml_text.kind_of(path) else "conllu" if conllu_text.is_conllu(path, encoding) else None
    except InputError:  # the check of the inputs reports it
        return None


class CorpusSets:
    """A set is named by the stem of its files: train, valid, heldout or test.<name>."""

    def __init__(self, config: Config, cache: Cache) -> None:
        self._config, self._cache = config, cache
        self._sets = consistency.corpus_sets(config)
        self.names = list(self._sets)
        self.languages = consistency.languages(config)
        self.rules = Rules(**{key: value for key, value in config["corpus"].items() if key not in _NOT_RULES})
        self.drawn = {name: size for name, size in self._sets.items() if isinstance(size, int)}  # from train
        self.given = [name for name in self.names if name != "train" and name not in self.drawn]

    def _listed(self, name: str) -> list[Any]:
        return [] if name in self.drawn else self._sets.get(name, [])

    def languages_of(self, name: str) -> list[str]:
        """The held-out text may be monolingual."""
        if name == "heldout":
            return [language for language in self.languages if suites.heldout_has(language, self._config)]
        own = [source for source in self._listed(name) if isinstance(source, dict)]
        sides = [source.get("files") or source.get("columns", {}) for source in own]
        return [language for language in self.languages if all(language in named for named in sides)]

    def has_gold(self, language: str) -> bool:
        """Whether the held-out text brings its own words and annotations."""
        return any(
            source.semcor or (source.files and language in source.files and self._is_conllu(source, language))
            for source in self.sources("heldout")
        )

    @staticmethod
    def _is_conllu(source: Source, language: str) -> bool:
        assert source.files is not None
        return _kind(source.files[language], source.encoding) == "conllu"

    @property
    def heldout_came_tokenized(self) -> bool:
        """From the user, and so not as a known corpus."""
        listed = self._listed("train" if "heldout" in self.drawn else "heldout")
        return bool(listed) and all(isinstance(source, dict) and source["tokenized"] for source in listed)

    def _own(self, source: dict[str, Any], languages: list[str]) -> Source:
        given = dict(source)
        if "table" in given:
            given["table"] = Path(given["table"]).expanduser()
        else:
            files = given.get("files", {})
            given["files"] = {side: Path(files[side]).expanduser() for side in languages if side in files}
        has_markup = any(_kind(path, given["encoding"]) for path in given.get("files", {}).values())
        if has_markup or ("table" in given and "quoted" not in given):
            given["reader_version"] = 2
        if not given["tokenized"] and not set(languages) <= set(moses.UNMENDED):
            given["reader_version"] = MENDED_TOKENIZER
        return Source(**given)

    def _known(self, corpus: str, languages: list[str]) -> list[Source]:
        if corpus == catalog.EUROPARL_SAMPLE:
            return [Source(comtrans=self._cache.nltk(catalog.NLTK_EUROPARL), tokenized=True)]
        if corpus == catalog.SEMCOR:
            return [Source(semcor=self._cache.nltk(catalog.NLTK_SEMCOR), tokenized=True)]
        sources = []
        for archive in catalog.CORPORA.get(corpus, []):
            folder, members = self._cache.archive(archive), catalog.ARCHIVES[archive].members
            sources.append(Source(files={side: folder / name for side, name in members.items() if side in languages}))
        return sources

    def sources(self, name: str) -> list[Source]:
        languages = self.languages_of(name)
        sources = []
        for listed in self._listed(name):
            sources += [self._own(listed, languages)] if isinstance(listed, dict) else self._known(listed, languages)
        return sources
