"""A sentence, and its translation, inside a prompt: as text, and as a language model's pieces."""

import datetime
import os
from typing import Any, NamedTuple

from nmt_neighbors.errors import InputError
from nmt_neighbors.models import offsets
from nmt_neighbors.models.huggingface_text import TokenizerReader, spells
from nmt_neighbors.models.reading import BARE_MARKERS, Ids, Reading, Sentence, Token

# Private characters, which stand for the two sentences while a template is filled
SOURCE, _TARGET = "\U000f0001", "\U000f0002"
# Some chat templates state today's date, with which no state could be had again. Llama 3's names this one by default.
_DATE = datetime.date(2024, 7, 26)

Span = tuple[int, int]  # of characters


class Frame(NamedTuple):
    """All the text but the two sentences. `SOURCE` stands for the first."""

    prompt: str  # up to where the model goes on
    separator: str
    end: str  # of the target
    has_own_symbols: bool  # or else the tokenizer adds its start symbol

    @classmethod
    def plain(cls, prompt: str) -> "Frame":
        return cls(prompt, "" if prompt[-1].isspace() else " ", "\n", has_own_symbols=False)

    @classmethod
    def of_chat(cls, prompt: str, tokenizer: Any) -> "Frame":
        turns = [{"role": "user", "content": prompt}, {"role": "assistant", "content": _TARGET}]
        options = {"tokenize": False, "enable_thinking": False, "strftime_now": _DATE.strftime}
        question = tokenizer.apply_chat_template(turns[:1], add_generation_prompt=True, **options)
        before, has_answer, after = tokenizer.apply_chat_template(turns, **options).partition(_TARGET)
        if not has_answer or SOURCE not in before or SOURCE not in question:
            raise InputError("the model's chat template does not show a user's turn and its answer: leave out `chat`")
        question = question if before.rstrip(" ") == question.rstrip(" ") and before.startswith(question) else before
        symbols = [symbol for symbol in tokenizer.get_added_vocab() if symbol.strip() and symbol in after]
        end = min((after[: after.index(symbol) + len(symbol)] for symbol in symbols), key=len, default="\n")
        return cls(question, before[len(question) :], end, has_own_symbols=True)


class _Pieces(NamedTuple):
    ids: Ids
    spans: list[Span]
    text: str


class Prompter:
    """Puts sentences into a frame, and cuts the whole into pieces as one string."""

    def __init__(self, tokenizer: Any, frame: Frame, limit: int) -> None:
        if not tokenizer.is_fast:
            raise InputError(
                f"a `prompt` needs a tokenizer that gives offsets, and {type(tokenizer).__name__} does not"
            )
        self.tokenizer, self.frame, self.limit = tokenizer, frame, limit
        self._start: Ids = () if frame.has_own_symbols else tuple(TokenizerReader(tokenizer, limit).before)
        added = (symbol for symbol, token in tokenizer.added_tokens_decoder.items() if token.special)
        self._special = {*tokenizer.all_special_ids, *added} - {tokenizer.unk_token_id}
        if not self.prompt_ids("a"):
            raise InputError(f"the prompt alone is too long for the model, which reads {limit} pieces")
        # What every prompt starts with. The last piece before the sentence may join its first word.
        self.shared_start = self._cut(frame.prompt.partition(SOURCE)[0], []).ids[:-1]

    def _cut(self, text: str, sentences: list[Span]) -> _Pieces:
        """Within the sentences, a literal special symbol such as </s> is spelled out, so that it ends nothing."""
        encoded = self.tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
        ids, spans = list(self._start), [(0, 0)] * len(self._start)
        for symbol, (start, end) in zip(encoded["input_ids"], encoded["offset_mapping"], strict=True):
            if symbol in self._special and any(start < last and end > first for first, last in sentences):
                letters = list(self.tokenizer.convert_ids_to_tokens(symbol))
                ids += self.tokenizer.convert_tokens_to_ids(letters)
                spans += [(start + step, start + step + 1) for step in range(len(letters))]
            else:
                ids.append(symbol)
                spans.append((start, end))
        return _Pieces(tuple(ids), spans, text)

    def pieces(self, source: str, target: str | None = None, end: str = "") -> tuple[_Pieces, Span]:
        """Return the pieces, and the span of the last sentence. Of a source that stands twice, that is the second."""
        text, *rest = self.frame.prompt.split(SOURCE)
        spans = []
        for after in rest:
            spans.append((len(text), len(text) + len(source)))
            text += source + after
        if target is not None:
            text += self.frame.separator
            spans.append((len(text), len(text) + len(target)))
            text += target + end
        return self._cut(text, spans), spans[-1]

    def prompt_ids(self, source: str) -> Ids:
        """Return the filled prompt's ids, or none if they leave no room for a translation."""
        ids = self.pieces(source)[0].ids
        return ids if len(ids) < self.limit else ()

    def longest_translation(self, prompt_length: int) -> int:
        """Return the limit on a translation's pieces: three for each of its source's, and twenty."""
        return 3 * max(1, prompt_length - len(self.prompt_ids("a")) + 1) + 20

    def pair_ids(self, source: str, target: str) -> tuple[Ids, Ids]:
        """Return what is given and what is scored, or nothing if the whole is too long."""
        prompt, whole = self.prompt_ids(source), self.pieces(source, target, self.frame.end)[0].ids
        if not prompt or len(whole) > self.limit:
            return (), ()
        given = max(1, len(os.path.commonprefix([prompt, whole])))  # a last space may have joined the first word
        return whole[:given], whole[given:]


class PromptReader:
    """The reader for the source inside its prompt, or with `is_target` for the translation after it."""

    likely_cause = TokenizerReader.likely_cause

    def __init__(self, prompter: Prompter, is_target: bool = False) -> None:
        self._prompter, self._is_target = prompter, is_target
        self.id_of: dict[str, int] = {}  # of each token that has been read

    def sentence_of(self, line: str) -> Sentence:
        return Sentence(line.split(), line, Sentence(["a"], "a") if self._is_target else None)

    def read(self, sentence: Sentence) -> Reading | None:
        tokenizer, plain = self._prompter.tokenizer, sentence.plain
        sides = (sentence.source.plain, plain) if self._is_target and sentence.source else (plain,)
        if not all(sides):
            return Reading((), [])
        (ids, spans, text), (first, last) = self._prompter.pieces(*sides)
        if len(ids) > self._prompter.limit:
            return None
        places = [place for place, (start, end) in enumerate(spans) if start < last and end > first]
        own_ids = [ids[place] for place in places]
        pieces, word_at = tokenizer.convert_ids_to_tokens(own_ids), offsets.owners(plain, sentence.words)
        tokens = []
        for place, piece, symbol in zip(places, pieces, own_ids, strict=True):
            if piece not in BARE_MARKERS:
                shown = piece.replace("\n", "Ċ")  # a type takes one line of vocab.txt
                self.id_of[shown] = symbol
                word_index = word_at[max(0, spans[place][0] - first)]
                tokens.append(Token(place, shown, word_index, is_unknown=symbol == tokenizer.unk_token_id))
        if not tokens:
            return Reading((), [], spells_the_text=False)
        # The first and the last piece may hold letters of the prompt too.
        whole = text[min(first, spans[places[0]][0]) : max(last, spans[places[-1]][1])]
        return Reading(ids[: places[-1] + 1], tokens, spells(tokenizer, pieces, own_ids, whole))
