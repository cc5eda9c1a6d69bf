"""The config's `corpus`, read as sets of text and their sources."""

from dataclasses import fields
from pathlib import Path

from nmt_neighbors.config.settings import Config, OwnText
from nmt_neighbors.corpus.filters import Rules
from nmt_neighbors.corpus.sources import Source, gold_sentences
from nmt_neighbors.download import catalog
from nmt_neighbors.download.assets import Cache
from nmt_neighbors.errors import InputError
from nmt_neighbors.identity import languages_of


class CorpusSets:
    """A set is named by the stem of its files: train, valid, heldout or test.<name>."""

    def __init__(self, config: Config, cache: Cache) -> None:
        self._corpus, self._cache, self._sets = config.corpus, cache, config.corpus.sets
        self.names, self.languages = list(self._sets), config.languages
        in_order = dict.fromkeys(language for each in config.directions for language in languages_of(each))
        heldout = list(filter(config.corpus.heldout_has, in_order))
        # A held-out text's further languages are prepared apart, so that adding one encodes no other again.
        self.first_languages, self.further_languages = heldout[:2], heldout[2:]
        self.rules = Rules(**{field.name: getattr(config.corpus, field.name) for field in fields(Rules)})
        self.drawn = {name: size for name, size in self._sets.items() if isinstance(size, int)}  # from train
        self.given = [name for name in self.names if name != "train" and name not in self.drawn]

    def _listed(self, name: str) -> list[str | OwnText]:
        given = self._sets.get(name)
        return given if isinstance(given, list) else []

    def languages_of(self, name: str) -> list[str]:
        """The held-out text may be monolingual."""
        if name == "heldout":
            return list(filter(self._corpus.heldout_has, self.languages))
        own = [source.languages for source in self._listed(name) if isinstance(source, OwnText)]
        return [language for language in self.languages if all(language in named for named in own)]

    def read_with(self, language: str) -> list[str]:
        """Return the languages of the held-out text that are read together with this one."""
        return (
            [self.first_languages[0], language] if language in self.further_languages else sorted(self.first_languages)
        )

    def has_gold(self, language: str) -> bool:
        """Return whether the held-out text brings its own words and annotations."""
        try:
            return any(gold_sentences(source, language) is not None for source in self.sources("heldout"))
        except InputError:  # the check of the inputs reports it
            return False

    @property
    def heldout_came_tokenized(self) -> bool:
        """Whether the user gave it tokenised, and so not as a known corpus."""
        listed = self._listed("train" if "heldout" in self.drawn else "heldout")
        return bool(listed) and all(isinstance(source, OwnText) and source.tokenized for source in listed)

    def _own(self, source: OwnText, languages: list[str]) -> Source:
        files = {side: Path(path).expanduser() for side, path in (source.files or {}).items() if side in languages}
        place = {"table": Path(source.table).expanduser(), "files": None} if source.table else {"files": files}
        return Source(**source.as_dict() | place)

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

    def sources(self, name: str, languages: list[str] | None = None) -> list[Source]:
        languages = languages or self.languages_of(name)
        sources = []
        for listed in self._listed(name):
            sources += self._known(listed, languages) if isinstance(listed, str) else [self._own(listed, languages)]
        return sources
