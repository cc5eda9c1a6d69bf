"""A language model that is prompted to translate. docs/own-models.md defines what it reads and writes."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import torch

from nmt_neighbors import precision
from nmt_neighbors.identity import target_of
from nmt_neighbors.models import prompt
from nmt_neighbors.models.abilities import Batching, Reader, Unfinished
from nmt_neighbors.models.batches import batches
from nmt_neighbors.models.causal import Causal
from nmt_neighbors.models.huggingface_load import load, longest_input, refusing
from nmt_neighbors.models.huggingface_model import IN_BFLOAT16, rows_of_table
from nmt_neighbors.models.prompted_text import SOURCE, Frame, Prompter, PromptReader
from nmt_neighbors.models.reading import Ids, Reading
from nmt_neighbors.models.sources import HuggingFaceFolder

_CANNOT_RUN = "transformers cannot run this model as a causal language model"
_GENERATED_AT_ONCE = 8000  # pieces of the prompts, in all beams


@refusing(_CANNOT_RUN)
def open_prompted(source: HuggingFaceFolder, direction: str, device: str) -> "Prompted":
    assert source.prompt
    tokenizer, model = load(source, device)
    precision.choose()
    text = prompt.filled(source.prompt, direction, source.language_codes, SOURCE)
    frame = Frame.of_chat(text, tokenizer) if source.chat else Frame.plain(text)
    prompter = Prompter(tokenizer, frame, longest_input(tokenizer, model))
    probe = tuple(symbol for symbol in range(1, 1000) if symbol not in tokenizer.all_special_ids)[:5]
    kind = PromptedTranslator if target_of(direction) else Prompted
    names_the_target = "target_language" in prompt.placeholders(source.prompt)
    return kind(Causal(model, prompter.shared_start, probe), prompter, names_the_target)


class Prompted:
    """The states of the source inside its prompt, or with `is_target` those of its translation."""

    may_read_several_languages = True

    def __init__(self, model: Causal, prompter: Prompter, is_told_the_target: bool, is_target: bool = False) -> None:
        self._model, self._prompter, self._reader = model, prompter, PromptReader(prompter, is_target)
        self.reader: Reader = self._reader
        self.depth, self.rounding, self.is_told_the_target = model.depth, model.rounding, is_told_the_target
        what = "translation, teacher-forced after the prompt" if is_target else "source inside a prompt"
        self.notes = [f"These are a language model's states of the {what}. They see no later word."]
        self.notes += [IN_BFLOAT16] * (model.model.dtype == torch.bfloat16)

    def parts(self, layer: int) -> dict[str, list[int]]:
        return {}

    @refusing(_CANNOT_RUN)
    def encode(self, readings: list[Reading], layers: list[int]) -> list[list[np.ndarray]]:
        places = [np.array([token.place for token in reading.tokens]) for reading in readings]
        states, known = self._model.states([reading.ids for reading in readings], layers, min(map(min, places)))
        on_the_host = (states.pop(layer).float().cpu().numpy() for layer in layers)
        return [[row[own - known] for row, own in zip(padded, places, strict=True)] for padded in on_the_host]

    @refusing("the model's input embeddings cannot be read")
    def embeddings(self, occurring: set[str]) -> tuple[list[str], np.ndarray]:
        types = sorted(occurring - set(self._prompter.tokenizer.all_special_tokens))
        table = self._model.model.get_input_embeddings()
        return types, rows_of_table(table, [self._reader.id_of[token] for token in types])


class PromptedTranslator(Prompted):
    """One with a target language, and so a `Translator` and a `PairScorer` too."""

    lowercase = False

    def __init__(self, model: Causal, prompter: Prompter, is_told_the_target: bool) -> None:
        super().__init__(model, prompter, is_told_the_target)
        self.target_reader: Reader = PromptReader(prompter, is_target=True)

    def decoder(self) -> Prompted:
        return Prompted(self._model, self._prompter, is_told_the_target=True, is_target=True)

    def pair_ids(self, source: str, target: str) -> tuple[Ids, Ids]:
        return self._prompter.pair_ids(source, target)

    def pair_losses(self, targets: dict[Ids, list[Ids]]) -> Iterator[tuple[Ids, Ids, float]]:
        with refusing(_CANNOT_RUN):
            yield from self._model.losses(targets)

    @cached_property
    def _end_symbols(self) -> list[int]:
        """The model's own ends of a text, and the template's end of a turn."""
        tokenizer, own = self._prompter.tokenizer, self._model.model.generation_config.eos_token_id
        of_the_turn = [
            symbol
            for text, symbol in tokenizer.get_added_vocab().items()
            if text.strip() and text in self._prompter.frame.end
        ]
        symbols = {tokenizer.eos_token_id, *(own if isinstance(own, list) else [own]), *of_the_turn}
        return sorted(symbols - {None})

    @cached_property
    def _line_breaks(self) -> list[int]:
        """The pieces that hold a line break, if one ends the target."""
        tokenizer = self._prompter.tokenizer
        texts = (
            tokenizer.batch_decode([[symbol] for symbol in range(len(tokenizer))])
            if self._prompter.frame.end == "\n"
            else []
        )
        return [symbol for symbol, text in enumerate(texts) if "\n" in text]

    def _text(self, generated: list[int]) -> str:
        ends = {*self._end_symbols, *self._line_breaks}
        end = next((place for place, symbol in enumerate(generated) if symbol in ends), None)
        kept = generated if end is None else generated[: end + (generated[end] not in self._end_symbols)]
        text = self._prompter.tokenizer.decode(kept, skip_special_tokens=True)
        line = " ".join((text.partition("\n")[0] if self._line_breaks else text).split())
        return Unfinished(line) if end is None else line

    @refusing(_CANNOT_RUN)
    @torch.no_grad()
    def translate(self, lines: list[str], beam: int, batching: Batching = "padded") -> list[str | None]:
        rows = [self._prompter.prompt_ids(line) if line else () for line in lines]
        translations: list[str | None] = [None if line else "" for line in lines]
        breaks = torch.tensor(self._line_breaks, dtype=torch.int64).to(self._model.model.device)
        # Without padding, a shared start has one place in every row, and no row depends on another.
        unpadded: Batching = "alone" if batching == "alone" else "of one length"
        for batch in batches(list(map(len, rows)), _GENERATED_AT_ONCE // beam, unpadded):
            own, length = [rows[index] for index in batch], len(rows[batch[0]])
            _, cache = self._model.resume(own * beam, length - 1)
            ids = self._model.tensor(own)
            generated = self._model.model.generate(
                input_ids=ids,
                attention_mask=torch.ones_like(ids),
                **({} if cache is None else {self._model.cache_name: cache, "cache_implementation": None}),
                num_beams=beam,
                do_sample=False,
                max_new_tokens=min(self._prompter.limit - length, self._prompter.longest_translation(length)),
                eos_token_id=self._end_symbols or None,
                pad_token_id=(self._end_symbols or [0])[0],
                stopping_criteria=[lambda so_far, scores, **_: torch.isin(so_far[:, -1], breaks)],
            )
            for index, row in zip(batch, generated[:, length:].tolist(), strict=True):
                translations[index] = self._text(row)
        return translations
