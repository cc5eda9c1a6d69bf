"""The slower part of `check`: it tries each text, wordnet, file of trees and model that needs no download."""

import itertools
from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np
import pandas as pd

from nmt_neighbors.across import gold
from nmt_neighbors.bundle import dump
from nmt_neighbors.bundle.contents import Bundle
from nmt_neighbors.corpus import labels
from nmt_neighbors.corpus.prepare import read_heldout
from nmt_neighbors.corpus.sources import read_rows
from nmt_neighbors.errors import InputError
from nmt_neighbors.identity import Run, source_of
from nmt_neighbors.languages import lower
from nmt_neighbors.lexicon.relations import open_lexicon
from nmt_neighbors.metrics.makeup import require_words
from nmt_neighbors.models.batches import safe_batching
from nmt_neighbors.models.guard import InputCounts
from nmt_neighbors.models.opening import open_analysed, open_for_target_side
from nmt_neighbors.models.reading import Sentence
from nmt_neighbors.models.sources import FairseqFiles
from nmt_neighbors.toolkit import install
from nmt_neighbors.workflow.check import is_at_hand
from nmt_neighbors.workflow.experiment import Experiment
from nmt_neighbors.workflow.job import paths_in
from nmt_neighbors.workflow.needs import megabytes

_MOST_LINES = 20_000  # of a longer text, only so many are tried
_LARGEST_MODEL_MB = 4000  # a larger one might not fit a submitting host


class Trial:
    def __init__(self, experiment: Experiment) -> None:
        self._experiment, self._corpus = experiment, experiment.corpus
        self._text = cache(self._read_text)
        self.notes: list[str] = []

    def _read_text(self, language: str) -> list[Sentence]:
        """Return the start of the held-out text, or nothing if it is drawn or has still to be downloaded."""
        languages = self._corpus.read_with(language)
        sources = self._corpus.sources("heldout", languages)
        if not is_at_hand(self._experiment, sources) or language not in languages:
            return []
        pairs = (pair for source in sources for pair in read_heldout(source, languages))
        most = min(_MOST_LINES, self._experiment.config.corpus.max_heldout or _MOST_LINES)
        start, side = itertools.islice(pairs, most), languages.index(language)
        return [Sentence(pair.tokenized[side].split(), (pair.plain or pair.tokenized)[side]) for pair in start]

    def _is_whole(self, text: list[Sentence]) -> bool:
        return 0 < len(text) < _MOST_LINES

    def _require_queries(self, tokens: list[tuple[str, str]]) -> None:
        table = pd.DataFrame(tokens, columns=["token", "word"])
        if table.empty:
            raise InputError("the text has nothing to analyse: it has no word that the model can read")
        require_words(Bundle(np.empty((len(table), 0)), table), self._experiment.search)

    def _set(self, name: str) -> None:
        """Read it to its end, where two sides of different lengths show."""
        for source in filter(partial(is_at_hand, self._experiment), self._corpus.sources(name)):
            for _ in read_rows(source, self._corpus.languages_of(name)):
                pass

    def _heldout(self, language: str) -> None:
        text, corpus = self._text(language), self._experiment.config.corpus
        if text and language in self._experiment.gold_languages:
            languages = self._corpus.languages_of("heldout")
            labels.table(self._corpus.sources("heldout"), languages, language, corpus.labels, corpus.max_heldout)
        if self._is_whole(text) and self._experiment.unit == "word":
            self._require_queries([(lower(word, language), word) for sentence in text for word in sentence.words])

    def _wordnet(self, language: str) -> None:
        wordnet = self._experiment.wordnet(language)
        if wordnet and is_at_hand(self._experiment, wordnet) and not self._experiment.cache.asset_of(wordnet.path):
            self.notes += open_lexicon(wordnet, language).notes

    def _trees(self, language: str) -> None:
        parser = self._experiment.parser(language)
        if parser and parser.kind == "file" and self._is_whole(text := self._text(language)):
            parser.open(language, {line: sentence.words for line, sentence in enumerate(text)})

    def _links(self, direction: str) -> None:
        gold.of_corpus(**self._experiment.gold_links(direction))

    def _model(self, run: Run, is_target_side: bool) -> None:
        experiment, source = self._experiment, self._experiment.pretrained(run.system)
        if not source or not is_at_hand(experiment, source):
            return
        if megabytes(paths_in(source)) > _LARGEST_MODEL_MB:
            return self.notes.append(f"{run.system} is not tried here, since it has over {_LARGEST_MODEL_MB:,} MB.")
        if isinstance(source, FairseqFiles) and not install.is_installed():
            return self.notes.append(f"{run.system} is not tried here: run `nmt-neighbors setup` first.")
        model, text = (open_for_target_side if is_target_side else open_analysed)(source, run), self._text(run.language)
        dump.choose_layers(experiment.config.systems[run.system].layers, model.depth)
        if run.is_decoder:
            originals = self._text(source_of(run.direction))
            text = [target._replace(source=original) for target, original in zip(text, originals, strict=False)]
        fed = InputCounts(model.reader, "the held-out text")
        readings, _ = dump.read_all(model, text, fed)
        fed.check(any(system.allow_bad_input for system in experiment.config.lineage(run.system)))
        safe_batching(model, list(readings.values()))
        if self._is_whole(text) and experiment.unit == "token" and not is_target_side:
            tokens = ((line, token) for line, reading in readings.items() for token in reading.tokens)
            self._require_queries([(token.piece, text[line].words[token.word_index]) for line, token in tokens])

    def _steps(self) -> Iterator[tuple[str, Callable[[], object]]]:
        is_cut = self._experiment.config.corpus.max_heldout  # then the run does not read the rest either
        for name in (name for name in self._corpus.given if not (name == "heldout" and is_cut)):
            yield f"corpus.{name}", partial(self._set, name)
        for language in self._experiment.analysed_languages:
            yield "corpus.heldout", partial(self._heldout, language)
            yield f"lexicons.{language}", partial(self._wordnet, language)
            yield f"annotation.{language}", partial(self._trees, language)
        for name, place in self._experiment.own_metrics.items():
            yield f"metrics.{name}", place.load
        for direction in self._experiment.alignments:
            yield "across.alignments", partial(self._links, direction)
        for encoding in self._experiment.encodings.values():
            yield f"systems.{encoding.run.system}", partial(self._model, encoding.run, encoding.is_target_side)

    def problems(self) -> list[str]:
        """Return each fault once, under the key of the first step that met it."""
        keys: dict[str, str] = {}
        for key, step in self._steps():
            try:
                step()
            except InputError as error:
                keys.setdefault(str(error), key)
        return [f"{key}: {fault}" for fault, key in keys.items()]
