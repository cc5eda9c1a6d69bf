"""The text of one language as a fairseq model got it in training. A user's dictionary shows how that was."""

import functools
from pathlib import Path
from typing import Any, NamedTuple, Self

from sacremoses import MosesPunctNormalizer

from nmt_neighbors.corpus import moses, subwords
from nmt_neighbors.errors import InputError
from nmt_neighbors.files.text import MOSES_ESCAPES, clean
from nmt_neighbors.languages import lower
from nmt_neighbors.models import offsets
from nmt_neighbors.models.reading import BARE_MARKERS, Ids, Reading, Sentence, Token

_ESCAPE = str.maketrans(MOSES_ESCAPES)
_TYPOGRAPHIC = "„“”«»‚‘’´`–—…"


class Preprocessing(NamedTuple):
    """What was done to the training text beside tokenising. Models that are trained here have only the first."""

    lowercase: bool
    escapes: bool = False
    splits_hyphens: bool = False
    plain_marks: tuple[tuple[str, str], ...] = ()  # each typographic mark that it never held, and what stood for it

    @classmethod
    def shown_by(cls, symbols: list[str], other_side: list[str], lowercase: bool | None, escapes: bool | None) -> Self:
        """Infer the preprocessing from a dictionary. The user's `lowercase` and `escapes` override it."""
        own, both = "".join(symbols), "".join(symbols + other_side)
        normalizer = MosesPunctNormalizer()
        plain = {mark: normalizer.normalize(f"x{mark}x")[1:-1] for mark in _TYPOGRAPHIC if mark not in own}
        return cls(
            lowercase=own.islower() if lowercase is None else lowercase,
            escapes=any(escape in both for escape in MOSES_ESCAPES.values()) if escapes is None else escapes,
            splits_hyphens="@-@" in symbols + other_side,
            plain_marks=tuple(plain.items()),
        )


class _Piece(NamedTuple):
    text: str
    word_index: int


class _DictionaryReader:
    likely_cause = (
        "a text in another language than the model's, swapped dictionaries, or a subword model, case or other "
        "preprocessing than that of its training"
    )
    _markers: tuple[str, ...] = ()  # pieces that are fed, and get no row

    def __init__(self, dictionary: Any, language: str, preprocessing: Preprocessing, max_pieces: int) -> None:
        self._dictionary, self._language = dictionary, language
        self._preprocessing, self._max_pieces = preprocessing, max_pieces
        self._plain_marks = str.maketrans(dict(preprocessing.plain_marks))
        self.lowercase = preprocessing.lowercase

    def sentence_of(self, line: str) -> Sentence:
        return Sentence(moses.tokenize(line, self._language), line)

    def _pieces(self, sentence: Sentence) -> tuple[list[_Piece], int]:
        """Return the pieces, and how many longer ones were split further because the dictionary lacks them."""
        raise NotImplementedError

    def line_of(self, pieces: list[str]) -> str:
        """A translation as plain text."""
        raise NotImplementedError

    def read(self, sentence: Sentence) -> Reading | None:
        pieces, split_further = self._pieces(sentence)
        if len(pieces) > self._max_pieces:
            return None
        ids = [self._dictionary.index(piece.text) for piece in pieces]
        tokens = [
            Token(place, piece.text, piece.word_index, is_unknown=ids[place] == self._dictionary.unk())
            for place, piece in enumerate(pieces)
            if piece.text not in self._markers
        ]
        return Reading((*ids, self._dictionary.eos()), tokens, split_further=split_further)

    def ids(self, line: str) -> Ids:
        """Return the line's ids, or none if it is too long."""
        reading = self.read(self.sentence_of(line))
        return reading.ids if reading else ()


class MosesReader(_DictionaryReader):
    """The Moses tokeniser, and then BPE if there are codes."""

    def __init__(
        self,
        dictionary: Any,
        language: str,
        preprocessing: Preprocessing,
        max_pieces: int,
        codes: Path | None,
        trained_here: bool,
    ) -> None:
        super().__init__(dictionary, language, preprocessing, max_pieces)
        self._by_codes = subwords.Segmenter(codes)
        # Our own trainings never split further, so neither does their analysis.
        self._within_dictionary = None if trained_here else subwords.Segmenter(codes, set(dictionary.symbols))
        self._split = functools.cache(self._split_token)

    def _split_token(self, token: str) -> tuple[list[str], int]:
        preprocessing, pieces, split_further = self._preprocessing, [], 0
        token = token.translate(self._plain_marks)
        token = lower(token, self._language) if preprocessing.lowercase else token
        for part in moses.split_hyphens(token, self._language) if preprocessing.splits_hyphens else token.split():
            part = part.translate(_ESCAPE) if preprocessing.escapes else part
            by_codes = self._by_codes.split(part)
            own = self._within_dictionary.split(part) if self._within_dictionary else by_codes
            split_further += len(set(by_codes) - set(own))
            pieces += own
        return pieces, split_further

    def _pieces(self, sentence: Sentence) -> tuple[list[_Piece], int]:
        tokens, owners = sentence.words, list(range(len(sentence.words)))
        if sentence.plain != " ".join(tokens):  # else it came tokenised, and tokenising it again would spoil it
            tokens = moses.tokenize(sentence.plain.translate(self._plain_marks), self._language)
            owners = owners if tokens == sentence.words else offsets.owners(tokens, sentence.words)
        split = list(map(self._split, tokens))
        pieces = [_Piece(piece, owner) for (some, _), owner in zip(split, owners, strict=True) for piece in some]
        return pieces, sum(further for _, further in split)

    def line_of(self, pieces: list[str]) -> str:
        words = subwords.join(pieces)
        return moses.detokenize(list(map(clean, words)) if self._preprocessing.escapes else words, self._language)


class SentencePieceReader(_DictionaryReader):
    _markers = BARE_MARKERS

    def __init__(
        self, dictionary: Any, language: str, preprocessing: Preprocessing, max_pieces: int, model: Path
    ) -> None:
        import sentencepiece

        super().__init__(dictionary, language, preprocessing, max_pieces)
        try:
            self._processor = sentencepiece.SentencePieceProcessor(str(model))
        except (OSError, RuntimeError) as error:
            raise InputError(f"{model} is not a SentencePiece model: give the .model file ({error})") from error

    def _within_dictionary(self, piece: str) -> list[str]:
        """The longest known start of a piece, and so on. A piece that cannot be spelled so stays unknown."""
        parts, rest = [], piece
        while rest:
            starts = (rest[:end] for end in range(len(rest), 0, -1))
            if not (known := next((start for start in starts if start in self._dictionary), "")):
                return [piece]
            parts.append(known)
            rest = rest.removeprefix(known)
        return parts

    def _pieces(self, sentence: Sentence) -> tuple[list[_Piece], int]:
        text = sentence.plain.translate(self._plain_marks)
        text = lower(text, self._language) if self._preprocessing.lowercase else text
        split = list(map(self._within_dictionary, self._processor.encode(text, out_type=str)))
        pieces = [piece for some in split for piece in some]
        # A byte such as <0xE2> is one part of a character.
        surfaces = ["\ufffd" if piece.startswith("<0x") else piece.replace("▁", " ") for piece in pieces]
        owned = list(map(_Piece, pieces, offsets.owners(surfaces, sentence.words)))
        return owned, sum(len(some) > 1 for some in split)

    def line_of(self, pieces: list[str]) -> str:
        return " ".join(self._processor.decode_pieces(pieces).replace("▁", " ").split())
