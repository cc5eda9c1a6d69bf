"""A Hugging Face tokenizer on the plain sentence, with its pieces matched to our words."""

import contextlib
import functools
import itertools
from collections.abc import Iterator
from typing import Any

from sacremoses import MosesPunctNormalizer

from nmt_neighbors.errors import InputError
from nmt_neighbors.models import offsets
from nmt_neighbors.models.reading import BARE_MARKERS, Ids, Reading, Sentence, Token

_MOST_BYTES_IN_A_CHARACTER = 4


def spells(tokenizer: Any, pieces: list[str], ids: list[int], text: str) -> bool:
    """Return whether the pieces have the text's letters. An unknown piece stands for any."""
    stretches: list[list[str]] = [[]]
    for piece, symbol in zip(pieces, ids, strict=True):
        if symbol == tokenizer.unk_token_id:
            stretches.append([])
        else:
            stretches[-1].append(piece)
    return offsets.spells(
        [tokenizer.convert_tokens_to_string(stretch) if stretch else "" for stretch in stretches], text
    )


class TokenizerReader:
    """The reader for a model's source side, or with `is_target` for its decoder."""

    likely_cause = "a text in a language or script that the model does not know, or a tokenizer of another model"

    def __init__(self, tokenizer: Any, limit: int, prefix: str = "", is_target: bool = False) -> None:
        self._tokenizer, self._limit, self._prefix, self._is_target = tokenizer, limit, prefix, is_target
        self._unknown = tokenizer.unk_token_id
        self._special = set(tokenizer.all_special_ids) - {self._unknown}
        self._text_of = functools.cache(lambda *pieces: tokenizer.convert_tokens_to_string(list(pieces)))
        self.before, self._after = self._frame()
        # NLLB's training text had Moses's punctuation, and its vocabulary lacks the typographic marks.
        self._normalize = MosesPunctNormalizer().normalize if "Nllb" in type(tokenizer).__name__ else str
        given = self._call("a")
        if others := given.keys() - {"input_ids", "attention_mask", "token_type_ids"}:
            raise InputError(f"{type(tokenizer).__name__} gives the model {min(others)}, which we do not pass on")
        self._segments = given.get("token_type_ids") or []

    def _call(self, text: str, **options: Any) -> Any:
        return self._tokenizer(**{"text_target" if self._is_target else "text": text}, verbose=False, **options)

    @contextlib.contextmanager
    def _on_our_side(self) -> Iterator[None]:
        """Switch to this side's vocabulary. Marian has two, and only a call with `text_target` switches itself."""
        if self._is_target and hasattr(self._tokenizer, "_switch_to_target_mode"):
            self._tokenizer._switch_to_target_mode()
            try:
                yield
            finally:
                self._tokenizer._switch_to_input_mode()
        else:
            yield

    def ids_of(self, pieces: list[str]) -> list[int]:
        with self._on_our_side():
            return self._tokenizer.convert_tokens_to_ids(pieces)

    def _frame(self) -> tuple[list[int], list[int]]:
        """The special symbols and language tags before and after a sentence's pieces."""
        bare, framed = self._call("a", add_special_tokens=False)["input_ids"], self._call("a")["input_ids"]
        start = next(start for start in range(len(framed) + 1) if framed[start : start + len(bare)] == bare)
        return framed[:start], framed[start + len(bare) :]

    def segments(self, length: int) -> list[int] | None:
        """Return the `token_type_ids` of a sentence, if they are not all 0, as in XLNet."""
        if not any(self._segments):
            return None
        before, after = self._segments[: len(self.before)], self._segments[len(self._segments) - len(self._after) :]
        return [*before, *[self._segments[len(before)]] * (length - len(before) - len(after)), *after][:length]

    def _split(self, text: str) -> tuple[list[str], list[int] | None]:
        """The pieces, and where each starts in the text, if the tokenizer says."""
        if not self._tokenizer.is_fast:
            with self._on_our_side():
                return self._tokenizer.tokenize(text, split_special_tokens=True), None
        encoded = self._call(text, add_special_tokens=False, split_special_tokens=True, return_offsets_mapping=True)
        starts = [start for start, _ in encoded["offset_mapping"]]
        return self._tokenizer.convert_ids_to_tokens(encoded["input_ids"]), starts

    def _pieces(self, text: str) -> tuple[list[str], list[int], list[int] | None]:
        """Return the pieces, their ids and their starts. A literal </s> is spelled out, so that it ends nothing."""
        pieces, starts = self._split(text)
        ids = self.ids_of(pieces)
        tag = self._prefix.split()[:1]  # a model's own tag may be a special symbol
        if self._special.isdisjoint(ids[len(tag) :]):
            return pieces, ids, starts
        is_literal = [symbol in self._special and piece not in tag for piece, symbol in zip(pieces, ids, strict=True)]
        spelled = [list(piece) if literal else [piece] for piece, literal in zip(pieces, is_literal, strict=True)]
        pieces = list(itertools.chain(*spelled))
        if starts is not None:
            starts = [start + step for start, some in zip(starts, spelled, strict=True) for step in range(len(some))]
        return pieces, self.ids_of(pieces), starts

    def _text(self, line: str) -> str:
        return f"{self._prefix} {self._normalize(line)}".strip()

    def _framed(self, ids: list[int]) -> Ids:
        framed = (*self.before, *ids, *self._after)
        return framed if len(framed) <= self._limit else ()

    def ids(self, line: str) -> Ids:
        """Return the line's ids, or none if it is too long."""
        _, ids, _ = self._pieces(self._text(line))
        return self._framed(ids)

    def _surfaces(self, pieces: list[str]) -> list[str]:
        """The text of each piece. Of the bytes of one character, the last stands for it."""
        surfaces: list[str] = []
        waiting: list[str] = []
        for piece in pieces:
            waiting.append(piece.removeprefix("##") or piece)
            text = "\ufffd" if piece == self._tokenizer.unk_token else self._text_of(*waiting)
            is_unfinished = text.strip() in ("", "\ufffd") and piece not in (*BARE_MARKERS, self._tokenizer.unk_token)
            if is_unfinished and len(waiting) < _MOST_BYTES_IN_A_CHARACTER:
                surfaces.append("")
            else:
                surfaces.append(text)
                waiting = []
        return surfaces

    def sentence_of(self, line: str) -> Sentence:
        return Sentence(line.split(), line)

    def read(self, sentence: Sentence) -> Reading | None:
        text, prefix_words = self._text(sentence.plain), self._prefix.split()
        pieces, ids, starts = self._pieces(text)
        if not (framed := self._framed(ids)):
            return None if ids else Reading((), [], spells_the_text=False)
        words = prefix_words + sentence.words
        if starts is None:
            owners = offsets.owners(self._surfaces(pieces), words)
        else:
            word_at = offsets.owners(text, words)
            owners = [word_at[min(start, len(text) - 1)] for start in starts]
        tokens = []
        for place, (piece, symbol, owner) in enumerate(zip(pieces, ids, owners, strict=True), len(self.before)):
            if owner >= len(prefix_words) and piece not in BARE_MARKERS:
                is_unknown = symbol == self._unknown
                shown = self._tokenizer.unk_token if is_unknown else piece
                tokens.append(Token(place, shown, owner - len(prefix_words), is_unknown))
        return Reading(framed, tokens, spells(self._tokenizer, pieces, ids, text))
