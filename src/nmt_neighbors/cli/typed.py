"""Encoding a typed sentence with the models of a stored analysis."""

import re
from pathlib import Path

from pydantic import TypeAdapter

from nmt_neighbors.analysis.stored import Analysis, StoredRun
from nmt_neighbors.bundle.words import pooled_word
from nmt_neighbors.corpus.words import to_analyse
from nmt_neighbors.errors import InputError
from nmt_neighbors.explore.listing import Typed
from nmt_neighbors.files.text import MAX_LINE_CHARACTERS, clean
from nmt_neighbors.identity import Run, source_of
from nmt_neighbors.languages import lower
from nmt_neighbors.models import guard, offsets
from nmt_neighbors.models.abilities import Encoder
from nmt_neighbors.models.opening import open_analysed
from nmt_neighbors.models.reading import Sentence
from nmt_neighbors.models.sources import FairseqFiles, HuggingFaceFolder, Model, TrainedFolder

_MARKS = (re.compile(r"\[\[([^][]+)\]\]"), re.compile(r"\[([^][]+)\]"))  # the first lets a sentence hold brackets
_KINDS = {"fairseq": FairseqFiles, "huggingface": HuggingFaceFolder}


def _around_the_mark(text: str) -> tuple[str, str, str]:
    if len(text) > MAX_LINE_CHARACTERS:
        raise InputError(f"the sentence has over {MAX_LINE_CHARACTERS:,} characters")
    parts = next((parts for mark in _MARKS if len(parts := mark.split(clean(text))) > 1), [])
    if len(parts) != 3 or len(parts[1].split()) != 1:
        raise InputError(
            "mark exactly one word of the sentence, as in 'The [bank] of the river'. If it has brackets of its own, "
            "write [[bank]]"
        )
    before, word, after = parts
    return before, word, after


class SentenceEncoder:
    def __init__(self, analysis: Analysis) -> None:
        self._folder, self._index = analysis.folder, analysis.index
        self._models: dict[Run, Encoder] = {}

    def has_model(self, run: Run) -> bool:
        return run.path in self._index.models

    def _source(self, run: Run) -> Model:
        if not self.has_model(run):
            raise InputError(
                f"{run.system} has no model that could encode a new sentence: it was analysed from bundles. If it does "
                "have one, run the workflow again, which records it"
            )
        ((kind, settings),) = self._index.models[run.path].items()
        if kind == "trained":
            return TrainedFolder(self._folder / settings)
        return TypeAdapter(_KINDS[kind]).validate_python(settings)

    def _model(self, stored: StoredRun) -> Encoder:
        if stored.run not in self._models:
            source = self._source(stored.run)
            places = [path for path in vars(source).values() if isinstance(path, Path)]
            recorded = stored.text.meta.get("model_checksum")
            if not all(map(Path.exists, places)) or recorded not in (None, source.checksum()):
                raise InputError(
                    f"the model {places[0]} has been changed, moved or deleted since the text was encoded, so its "
                    "states could not be compared: put it back, or run the workflow again"
                )
            self._models[stored.run] = open_analysed(source, stored.run)
        return self._models[stored.run]

    def _sentence(self, parts: tuple[str, ...], language: str) -> Sentence:
        """Split a typed sentence into words, as the analysed text was split."""
        plain = " ".join("".join(parts).split())
        return Sentence(" ".join(parts).split() if self._index.tokenized else to_analyse(plain, language), plain)

    def encode(self, stored: StoredRun, text: str, source_text: str | None = None, index: int | None = None) -> Typed:
        """Encode `text`, which has one word in brackets. A decoder needs `source_text`, which `text` translates.

        With an `index`, the word at that place is taken instead, and the sentence is read just as before.
        """
        run, (before, marked, after) = stored.run, _around_the_mark(text)
        model, sentence = self._model(stored), self._sentence((before, marked, after), run.language)
        _, word_index = offsets.owners([before, marked + after], sentence.words)
        word_index = word_index if index is None else index
        if not 0 <= word_index < len(sentence.words):
            raise InputError(f"the sentence has only {len(sentence.words)} words")
        if run.is_decoder:
            if not clean(source_text or ""):
                raise InputError(f"{run.system} is a decoder: give the sentence that this one translates (--source)")
            sentence = sentence._replace(source=self._sentence((clean(str(source_text)),), source_of(run.direction)))

        word = sentence.words[word_index]
        if (reading := model.reader.read(sentence)) is None:
            raise InputError(f"the sentence is too long for {run.system}")
        own = [place for place, token in enumerate(reading.tokens) if token.word_index == word_index]
        if not own:
            raise InputError(f"{run.system} has no state for '{word}', which lies within another word's piece")
        notes = guard.of_unknown(run.system, sentence, reading)
        layers = [layer for layer in stored.layers.numbers if layer is not None]
        states = [sentences[0][own] for sentences in model.encode([reading], layers)]
        tokens = [reading.tokens[place].piece for place in own]
        if pool := stored.text.pool:
            tokens, states = [lower(word, run.language)], [pooled_word(pieces, pool)[None] for pieces in states]
        return Typed(sentence.words, word_index, tokens, dict(zip(stored.layers.numbers, states, strict=True)), notes)
