"""Counting what a model is really fed. Text unlike its training text gives numbers too, and wrong ones."""

import logging
from collections import Counter
from collections.abc import Iterable
from typing import Any

from nmt_neighbors.errors import InputError
from nmt_neighbors.models.abilities import Batching, Encoder, Reader, Scorer
from nmt_neighbors.models.batches import safe_batching
from nmt_neighbors.models.reading import Reading, Sentence

_LOG = logging.getLogger(__name__)
WARNING = "Warning: "  # a note that starts so is shown before any number
_WARN_ABOVE, _STOP_ABOVE = 0.05, 0.5
_SAMPLE = 500  # lines of a test set or a suite


class InputCounts:
    def __init__(self, reader: Reader, text_name: str) -> None:
        self._reader, self._text_name = reader, text_name
        self.counts: Counter[str] = Counter()
        self._unknown_words: Counter[str] = Counter()
        self._misspelled = ""  # the first such sentence, with its pieces

    def add(self, sentence: Sentence, reading: Reading) -> None:
        unknown = [sentence.words[token.word_index] for token in reading.tokens if token.is_unknown]
        self._unknown_words.update(unknown)
        self.counts.update(sentences=1, pieces=len(reading.tokens), unknown=len(unknown))
        self.counts.update(misspelled=int(not reading.spells_the_text), split_further=reading.split_further)
        if not (reading.spells_the_text or self._misspelled):
            self._misspelled = f"'{sentence.plain}' became '{' '.join(token.piece for token in reading.tokens)}'"

    def _share(self, part: str, whole: str) -> float:
        return self.counts[part] / max(1, self.counts[whole])

    def _faults(self) -> Iterable[tuple[float, str]]:
        """Each with the share of the text that it concerns."""
        unknown, misspelled = self._share("unknown", "pieces"), self._share("misspelled", "sentences")
        examples = ", ".join(f"'{word}'" for word, _ in self._unknown_words.most_common(5))
        yield unknown, f"{unknown:.0%} of the pieces of {self._text_name} are unknown to the model, as in {examples}"
        lacking = f"in {misspelled:.0%} of the sentences of {self._text_name}, the model's pieces do not spell the text"
        yield misspelled, f"{lacking}: {self._misspelled}"

    def check(self, allow_bad_input: bool) -> list[str]:
        """The notes for the report. It raises if the result could only be wrong."""
        cause, notes = f"The likely cause is {self._reader.likely_cause}.", []
        for share, fault in self._faults():
            if share > _STOP_ABOVE and not allow_bad_input:
                raise InputError(f"{fault}. {cause} To go on all the same, give the system `allow_bad_input: true`")
            if share > _WARN_ABOVE:
                notes.append(f"{WARNING}{fault}. Its numbers may say little about the model. {cause}")
        if (share := self._share("split_further", "pieces")) > _WARN_ABOVE:
            notes.append(
                f"{WARNING}for {share:.0%} of the pieces of {self._text_name}, the dictionary lacked a longer piece "
                "that was split further. Make sure that the subword model is the one that the model was trained with."
            )
        for note in notes:
            _LOG.warning("%s", note)
        return notes


def _sample(lines: list[str]) -> list[str]:
    return list(filter(None, lines[:: len(lines) // _SAMPLE + 1]))


def _decoder_ignores_padding(model: Any, lines: list[str]) -> bool:
    """Score the longest and the shortest line as their own translations, together and alone."""
    pairs = list(filter(all, ((model.source_ids(line), model.target_ids(line)) for line in lines)))
    if not pairs:
        return True
    sources, targets = zip(*(pick(pairs, key=lambda pair: len(pair[0])) for pick in (max, min)), strict=True)
    together = model.losses(model.read_sources(list(sources)), [0, 1], list(targets))
    (alone,) = model.losses(model.read_sources([sources[1]]), [0], [targets[1]])
    return abs(together[1] - alone) <= model.rounding * max(alone, 1)


def batching_for(translator: Encoder, lines: list[str]) -> Batching:
    """Return how plain lines that are translated or scored may be batched."""
    reader, sample = translator.reader, _sample(lines)
    batching = safe_batching(translator, list(filter(None, map(reader.read, map(reader.sentence_of, sample)))))
    is_safe = batching != "padded" or not isinstance(translator, Scorer) or _decoder_ignores_padding(translator, sample)
    return batching if is_safe else "alone"


def check_lines(reader: Reader, lines: list[str], text_name: str, allow_bad_input: bool) -> list[str]:
    """Count an even sample of the plain lines that are translated or scored, and return the notes."""
    fed = InputCounts(reader, text_name)
    for line in _sample(lines):
        sentence = reader.sentence_of(line)
        if reading := reader.read(sentence):
            fed.add(sentence, reading)
    return fed.check(allow_bad_input)


def of_unknown(system: str, sentence: Sentence, reading: Reading) -> list[str]:
    """Return a warning if one typed sentence has unknown pieces."""
    unknown = {sentence.words[token.word_index]: None for token in reading.tokens if token.is_unknown}
    return [f"{WARNING}{system} does not know all the pieces of: {' '.join(unknown)}"] if unknown else []
