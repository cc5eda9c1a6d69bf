"""A translator's decoder, teacher-forced on the reference, as a model whose states can be analysed."""

from typing import Any, Protocol

import numpy as np

from nmt_neighbors.models.abilities import Reader, rows_of
from nmt_neighbors.models.reading import Ids, Reading, Sentence

NOTE = (
    "These are a decoder's states, teacher-forced on the reference. Each belongs to the token that was just read, and "
    "sees the source but no later word."
)


class _Translator(Protocol):
    reader: Reader
    target_reader: Reader
    rounding: float

    def decoder_layers(self, sources: list[Ids], fed: list[Ids]) -> list[Any]:
        """Each as a tensor [sentences, time, dimensions], padded on the right. The sources come longest first."""

    def decoder_embeddings(self, occurring: set[str]) -> tuple[list[str], np.ndarray]: ...


class _PairReader:
    """Reads a translation together with its source."""

    def __init__(self, translator: _Translator, start: int) -> None:
        self._source, self._target, self._start = translator.reader, translator.target_reader, start
        self.likely_cause = self._target.likely_cause

    def sentence_of(self, line: str) -> Sentence:
        return self._target.sentence_of(line)

    def read(self, sentence: Sentence) -> Reading | None:
        assert sentence.source is not None
        if not sentence.source.words:
            return Reading((), [])
        source, target = self._source.read(sentence.source), self._target.read(sentence)
        if source is None or target is None:
            return None
        # After the start symbol the decoder reads each piece one step later than it predicts it. A state belongs to
        # the piece that was just read, so what follows the last piece is not needed.
        tokens = [token._replace(place=token.place + 1) for token in target.tokens]
        fed = (self._start, *target.ids)[: tokens[-1].place + 1] if tokens else ()
        return target._replace(ids=fed, tokens=tokens, source_ids=source.ids)


class Decoder:
    """A translator's decoder, under teacher forcing. `start` is the id that it is fed first."""

    is_told_the_target, may_read_several_languages = True, False

    def __init__(self, translator: _Translator, start: int) -> None:
        self._translator, self.rounding = translator, translator.rounding
        self.reader: Reader = _PairReader(translator, start)
        self.depth = len(translator.decoder_layers([(start,)], [(start,)])) - 1
        self.notes = [NOTE]

    def parts(self, layer: int) -> dict[str, list[int]]:
        return {}

    def encode(self, readings: list[Reading], layers: list[int]) -> list[list[np.ndarray]]:
        order = sorted(range(len(readings)), key=lambda index: -len(readings[index].source_ids))
        ordered = [readings[index] for index in order]
        states = self._translator.decoder_layers([each.source_ids for each in ordered], [each.ids for each in ordered])
        back = np.argsort(order)
        return [[sentences[place] for place in back] for sentences in rows_of(states, ordered, layers)]

    def embeddings(self, occurring: set[str]) -> tuple[list[str], np.ndarray]:
        return self._translator.decoder_embeddings(occurring)
