"""The text of one language as a fairseq model got it in training. A user's dictionary shows how that was."""

import functools
import re
from pathlib import Path
from typing import Any, NamedTuple, Self

from sacremoses import MosesPunctNormalizer
from sacremoses.util import is_cjk

from nmt_neighbors.corpus import moses, subwords, words
from nmt_neighbors.errors import InputError
from nmt_neighbors.files.text import MOSES_ESCAPES, clean
from nmt_neighbors.languages import lower
from nmt_neighbors.models import offsets
from nmt_neighbors.models.reading import BARE_MARKERS, Ids, Reading, Sentence, Token

_ESCAPE = str.maketrans(MOSES_ESCAPES)
_TYPOGRAPHIC = "„“”«»‚‘’´`–—…"
_TAG = re.compile(r"\[\w+\]|__\w+__")


def has_cut_words(counts: dict[str, int]) -> bool:
    """Return whether a dictionary comes from text whose scripts without spaces were cut into words.

    A Chinese word has about two characters and a clause about ten. Thai and its kin need over twice as many.
    """
    own = {piece: count for piece, count in counts.items() if words.WITHOUT_SPACES.match(piece)}
    lengths = {piece: sum(1 if is_cjk(letter) else 0.4 for letter in piece.removesuffix("@@")) for piece in own}
    characters = sum(lengths[piece] * count for piece, count in own.items())
    return characters <= 4 * sum(count for piece, count in own.items() if not piece.endswith("@@"))


class Frame(NamedTuple):
    """What stands around a sentence's pieces, as ids."""

    before: Ids
    end: int
    longest: int  # with these


class Preprocessing(NamedTuple):
    """What was done to the training text beside tokenising. Models that are trained here have only the first two."""

    lowercase: bool
    cuts_words: bool = True
    escapes: bool = False
    splits_hyphens: bool = False
    plain_marks: tuple[tuple[str, str], ...] = ()  # each typographic mark that it never held, and what stood for it

    @classmethod
    def shown_by(
        cls, counts: dict[str, int], other_side: dict[str, int], lowercase: bool | None, escapes: bool | None
    ) -> Self:
        """Infer the preprocessing from a dictionary. The user's `lowercase` and `escapes` override it."""
        own, both = "".join(piece for piece in counts if not _TAG.fullmatch(piece)), "".join([*counts, *other_side])
        normalizer = MosesPunctNormalizer()
        plain = {mark: normalizer.normalize(f"x{mark}x")[1:-1] for mark in _TYPOGRAPHIC if mark not in own}
        return cls(
            lowercase=own.islower() if lowercase is None else lowercase,
            cuts_words=has_cut_words(counts),
            escapes=any(escape in both for escape in MOSES_ESCAPES.values()) if escapes is None else escapes,
            splits_hyphens="@-@" in counts or "@-@" in other_side,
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

    def __init__(self, dictionary: Any, language: str, preprocessing: Preprocessing, frame: Frame) -> None:
        self._dictionary, self._language = dictionary, language
        self._preprocessing, self.frame = preprocessing, frame
        self._plain_marks = str.maketrans(dict(preprocessing.plain_marks))
        self.lowercase = preprocessing.lowercase

    def sentence_of(self, line: str) -> Sentence:
        return Sentence(words.to_analyse(line, self._language), line)

    def _pieces(self, sentence: Sentence) -> tuple[list[_Piece], int]:
        """Return the pieces, and how many longer ones were split further because the dictionary lacks them."""
        raise NotImplementedError

    def line_of(self, pieces: list[str]) -> str:
        """A translation as plain text."""
        raise NotImplementedError

    def read(self, sentence: Sentence) -> Reading | None:
        pieces, split_further = self._pieces(sentence)
        before, end, longest = self.frame
        if len(before) + len(pieces) + 1 > longest:
            return None
        ids = [self._dictionary.index(piece.text) for piece in pieces]
        tokens = [
            Token(len(before) + place, piece.text, piece.word_index, is_unknown=ids[place] == self._dictionary.unk())
            for place, piece in enumerate(pieces)
            if piece.text not in self._markers
        ]
        return Reading((*before, *ids, end), tokens, split_further=split_further)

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
        frame: Frame,
        codes: Path | None,
        trained_here: bool,
    ) -> None:
        super().__init__(dictionary, language, preprocessing, frame)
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

    def _tokens(self, sentence: Sentence) -> list[str]:
        """Tokenise as in training, unless the text came tokenised, which a second tokenising would spoil."""
        line, language = sentence.plain, self._language
        if sentence.is_tokenized or (line.split() == sentence.words != words.to_analyse(line, language)):
            return sentence.words
        tokenize = words.to_train_on if self._preprocessing.cuts_words else moses.tokenize
        return tokenize(line.translate(self._plain_marks), language)

    def _pieces(self, sentence: Sentence) -> tuple[list[_Piece], int]:
        tokens = self._tokens(sentence)
        split = list(map(self._split, tokens))
        pieces = [piece for some, _ in split for piece in some]
        if tokens == sentence.words:
            owners = [index for index, (some, _) in enumerate(split) for _ in some]
        else:
            owners = offsets.owners([clean(piece.removesuffix("@@")) for piece in pieces], sentence.words)
        return list(map(_Piece, pieces, owners)), sum(further for _, further in split)

    def line_of(self, pieces: list[str]) -> str:
        tokens = subwords.join(pieces)
        return words.joined(list(map(clean, tokens)) if self._preprocessing.escapes else tokens, self._language)


class SentencePieceReader(_DictionaryReader):
    _markers = BARE_MARKERS

    def __init__(self, dictionary: Any, language: str, preprocessing: Preprocessing, frame: Frame, model: Path) -> None:
        import sentencepiece

        super().__init__(dictionary, language, preprocessing, frame)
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
