"""What a model can do. Every model is an `Encoder`; ask `isinstance` for the others."""

from collections.abc import Iterator
from typing import Any, Literal, Protocol, runtime_checkable

import numpy as np

from nmt_neighbors.models.reading import Ids, Reading, Sentence

Batching = Literal["padded", "of one length", "alone"]
FLOAT32_ROUNDING = 3e-5


class Unfinished(str):
    """A translation that was stopped by the limit on its length."""


class Reader(Protocol):
    """Turns the text of one language into a model's input."""

    likely_cause: str  # of many unknown pieces

    def sentence_of(self, line: str) -> Sentence:
        """A cleaned line of plain text that has no words of ours yet."""

    def read(self, sentence: Sentence) -> Reading | None:
        """Return the model's input and its tokens, or None if the sentence is too long for the model."""


class Encoder(Protocol):
    """A model whose states are analysed: an encoder, a translator's decoder, or a language model."""

    reader: Reader
    depth: int  # the top layer; layer 0 is what the first layer is given
    rounding: float  # the share of a state's length by which its precision lets two runs differ
    notes: list[str]  # what readers of its numbers must know
    is_told_the_target: bool  # whether its input, and so its states, depend on the direction's target language
    may_read_several_languages: bool  # this direction's source among them. A translator of one pair does not

    def parts(self, layer: int) -> dict[str, list[int]]:
        """Column ranges of a layer's states that can be searched on their own."""

    def encode(self, readings: list[Reading], layers: list[int]) -> list[list[np.ndarray]]:
        """For each layer and sentence, [tokens, dimensions]."""

    def embeddings(self, occurring: set[str]) -> tuple[list[str], np.ndarray]:
        """Types and their input embeddings, without special symbols."""


@runtime_checkable
class Translator(Protocol):
    """A model that translates, so that it gets a BLEU score and its decoder can be analysed."""

    lowercase: bool  # whether it writes only lower case

    def translate(self, lines: list[str], beam: int, batching: Batching = "padded") -> list[str | None]:
        """Plain text to plain text; None for a line that is too long for the model."""

    def decoder(self) -> Encoder:
        """Return the decoder. Its sentences are translations, each with its `source`."""


@runtime_checkable
class Scorer(Protocol):
    """A model that gives the probability of a translation, for the contrastive suites."""

    target_reader: Reader

    def source_ids(self, line: str) -> Ids:
        """Plain text as the encoder is fed it for translating; empty if it is too long."""

    def target_ids(self, line: str) -> Ids:
        """Plain text as the decoder has to predict it, with its end; empty if it is too long."""

    def read_sources(self, sources: list[Ids]) -> Any:
        """The encoder's output for `losses`. The sources come longest first."""

    def losses(self, encoded: Any, owners: list[int], targets: list[Ids]) -> list[float]:
        """Each target's negative log probability in nats, given the source at its place in `owners`."""


@runtime_checkable
class PairScorer(Protocol):
    """The same for a model that reads a source and its translation as one string."""

    target_reader: Reader

    def pair_ids(self, source: str, target: str) -> tuple[Ids, Ids]:
        """The context, and the target with its end. Both are empty if they are too long."""

    def pair_losses(self, targets: dict[Ids, list[Ids]]) -> Iterator[tuple[Ids, Ids, float]]:
        """Each context and each of its targets, with the target's negative log probability in nats."""


def rows_of(states: list[Any], readings: list[Reading], layers: list[int]) -> list[list[np.ndarray]]:
    """What `Encoder.encode` returns, from each layer's tensor [sentences, time, dimensions], padded on the right."""
    places = [[token.place for token in reading.tokens] for reading in readings]
    encoded = []
    for layer in layers:
        padded = states[layer].float().cpu().numpy()
        encoded.append([sentence[own] for sentence, own in zip(padded, places, strict=True)])
    return encoded
