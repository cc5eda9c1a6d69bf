"""Hugging Face encoders, language models, translators and their decoders."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch

from nmt_neighbors import precision
from nmt_neighbors.errors import InputError
from nmt_neighbors.identity import target_of
from nmt_neighbors.models import huggingface_languages
from nmt_neighbors.models.abilities import FLOAT32_ROUNDING, Batching, Reader, rows_of
from nmt_neighbors.models.batches import batches
from nmt_neighbors.models.decoder import Decoder
from nmt_neighbors.models.huggingface_languages import Languages
from nmt_neighbors.models.huggingface_load import load, longest_input, refusing
from nmt_neighbors.models.huggingface_text import TokenizerReader
from nmt_neighbors.models.reading import Ids, Reading
from nmt_neighbors.models.sources import HuggingFaceFolder

_NOT_SCORED = -100  # as transformers marks a label
BFLOAT16_ROUNDING = 0.05
IN_BFLOAT16 = "It ran in bfloat16, so its states have about three digits, and close ranks may swap."
_CANNOT_READ = "transformers cannot run this model on a line of text alone"
_CANNOT_DECODE = "transformers cannot run this model's decoder as a translator's"


def _has_decoder(model: Any) -> bool:
    return hasattr(model, "generate") and model.config.is_encoder_decoder


def _encoder_of(model: Any) -> Any:
    return model.get_encoder() if _has_decoder(model) else model


def open_huggingface(source: HuggingFaceFolder, direction: str, device: str) -> "HuggingFaceEncoder":
    tokenizer, model = load(source, device)
    precision.choose()
    kind = HuggingFaceTranslator if _has_decoder(model) and target_of(direction) else HuggingFaceEncoder
    with refusing(_CANNOT_READ):
        prefix, codes = source.prefix.strip(), source.language_codes
        languages = huggingface_languages.choose(tokenizer, model, _encoder_of(model), direction, prefix, codes)
        return kind(tokenizer, model, languages, device)


def layers_of(hidden_states: Any, top: Any, ids: Any) -> list[Any]:
    """Return a tensor [sentences, time, dimensions] for each layer. The top may have had one more normalisation."""
    layers = [*hidden_states[:-1], top]
    for number, states in enumerate(layers):
        shape = list(getattr(states, "shape", []))
        if shape[:-1] != list(ids.shape):
            raise InputError(
                f"the model does not have one state for each piece: its layer {number} has the shape {shape} for an "
                f"input of {list(ids.shape)}. Dump the layers that do as bundles"
            )
    return layers


@torch.no_grad()
def rows_of_table(table: Any, ids: list[int]) -> np.ndarray:
    """Return these input embeddings, as an adapter has left them."""
    rows = torch.tensor(ids, dtype=torch.int64, device=table.weight.device)
    is_adapted = type(table).__module__.startswith("peft.")
    return (table(rows) if is_adapted else table.weight[rows]).float().cpu().numpy()


def _embeddings(table: Any, reader: TokenizerReader, types: set[str]) -> tuple[list[str], np.ndarray]:
    return sorted(types), rows_of_table(table, reader.ids_of(sorted(types)))


class HuggingFaceEncoder:
    """Any model that gives a state for each piece of one text: an encoder, or a decoder-only language model."""

    def __init__(self, tokenizer: Any, model: Any, languages: Languages, device: str) -> None:
        self._tokenizer, self._model, self._device = tokenizer, model, device
        self._encoder, self._language_inputs = _encoder_of(model), languages.inputs
        self._limit = longest_input(tokenizer, model)
        self._source = TokenizerReader(tokenizer, self._limit, languages.prefix)
        if not _has_decoder(model):
            model.config.use_cache = False  # a language model would keep every layer's keys and values

        # Two inputs that start alike, and differ in one piece
        ids = [symbol for symbol in range(1, 1000) if symbol not in tokenizer.all_special_ids][:2]
        one, other = (self._run([(ids[0], ids[0], last)]) for last in ids)
        self.reader: Reader = self._source
        self.depth = len(one) - 1
        self.rounding = BFLOAT16_ROUNDING if model.dtype == torch.bfloat16 else FLOAT32_ROUNDING
        self.is_told_the_target = languages.has_target_tag
        self.may_read_several_languages = huggingface_languages.may_read_several(
            tokenizer, model.config.model_type, languages
        )
        self.notes: list[str] = []
        if torch.allclose(one[-1][0, 0], other[-1][0, 0], rtol=0, atol=1e-7 * float(one[-1].abs().max())):
            self.notes.append("It is a decoder-only language model, so its states see no later word.")
        if not torch.allclose(one[0][0, -1], self._run([(ids[1], ids[1], ids[0])])[0][0, -1], atol=1e-6):
            self.notes.append("Its layer 0, as transformers numbers them, already depends on other words.")
        if model.dtype == torch.bfloat16:
            self.notes.append(IN_BFLOAT16)

    def parts(self, layer: int) -> dict[str, list[int]]:
        return {}

    def _tensor(self, rows: Sequence[Sequence[int]], padding: int) -> Any:
        width = max(map(len, rows))
        return torch.tensor([[*row] + [padding] * (width - len(row)) for row in rows]).to(self._device)

    def _pad(self, rows: list[Ids]) -> dict[str, Any]:
        ids = self._tensor(rows, self._tokenizer.pad_token_id or 0)
        return {"input_ids": ids, "attention_mask": self._tensor([[1] * len(row) for row in rows], 0)}

    def _inputs(self, rows: list[Ids]) -> dict[str, Any]:
        """Return all that the encoder is given."""
        inputs = self._pad(rows)
        ids, segments = inputs["input_ids"], [self._source.segments(len(row)) or [] for row in rows]
        if all(segments):
            inputs["token_type_ids"] = self._tensor(segments, 0)
        for name, value in self._language_inputs.items():  # XLM takes one for each piece, and X-MOD for each sentence
            inputs[name] = torch.full_like(ids if name == "langs" else ids[:, 0], value)
        return inputs

    @refusing(_CANNOT_READ)
    @torch.no_grad()
    def _run(self, rows: list[Ids]) -> list[Any]:
        inputs = self._inputs(rows)
        out = self._encoder(**inputs, output_hidden_states=True, return_dict=True)
        self._output_kind = type(out)  # in which a translator wants it back
        return layers_of(out.hidden_states, out.last_hidden_state, inputs["input_ids"])

    def encode(self, readings: list[Reading], layers: list[int]) -> list[list[np.ndarray]]:
        return rows_of(self._run([reading.ids for reading in readings]), readings, layers)

    @refusing("the model's input embeddings cannot be read")
    def embeddings(self, occurring: set[str]) -> tuple[list[str], np.ndarray]:
        ordinary = occurring - set(self._tokenizer.all_special_tokens)
        return _embeddings(self._model.get_input_embeddings(), self._source, ordinary)


class HuggingFaceTranslator(HuggingFaceEncoder):
    """A model with a decoder and a target language, and so a `Translator` and a `Scorer` too."""

    lowercase = False

    def __init__(self, tokenizer: Any, model: Any, languages: Languages, device: str) -> None:
        super().__init__(tokenizer, model, languages, device)
        self._generation = languages.generation
        self._target = TokenizerReader(languages.target_tokenizer, self._limit, is_target=True)
        self.target_reader: Reader = self._target
        start = model.generation_config.decoder_start_token_id
        self._start: int = self._generation.get("decoder_start_token_id", start)
        # The tag of the target language is given to the decoder, so it is no part of what is scored.
        self._forced: Ids = tuple(self._target.before) if "forced_bos_token_id" in self._generation else ()
        if not languages.prefix and "t5" in model.config.model_type:
            self.notes.append("It has no `prefix`, so its BLEU is that of a T5 model that was not told to translate.")

    @refusing(_CANNOT_DECODE)
    @torch.no_grad()
    def translate(self, lines: list[str], beam: int, batching: Batching = "padded") -> list[str | None]:
        rows = list(map(self.source_ids, lines))
        translations: list[str | None] = [None if line else "" for line in lines]
        lengths = [len(row) if line else 0 for row, line in zip(rows, lines, strict=True)]
        for batch in batches(lengths, 2000 // beam, batching):
            longest = lengths[batch[0]]
            generated = self._model.generate(
                **self._inputs([rows[index] for index in batch]),
                **self._generation,
                num_beams=beam,
                do_sample=False,
                max_length=min(self._limit, 3 * longest + 20),
                max_new_tokens=None,
            )
            texts = self._tokenizer.batch_decode(generated, skip_special_tokens=True)
            for index, text in zip(batch, texts, strict=True):
                translations[index] = " ".join(text.split())
        return translations

    def source_ids(self, line: str) -> Ids:
        return self._source.ids(line)

    def target_ids(self, line: str) -> Ids:
        return self._target.ids(line)[len(self._forced) :]

    @refusing(_CANNOT_READ)
    @torch.no_grad()
    def read_sources(self, sources: list[Ids]) -> Any:
        padded = self._inputs(sources)
        return self._encoder(**padded).last_hidden_state, padded["input_ids"], padded["attention_mask"]

    def _teacher_forced(self, encoded: Any, fed: list[Ids], **options: Any) -> Any:
        states, source_ids, mask = encoded
        # FSMT hides later words from its decoder only if it is given the source's ids too.
        given = {"input_ids": source_ids, "attention_mask": mask}
        given["encoder_outputs"] = self._output_kind(last_hidden_state=states)
        return self._model(**given, decoder_input_ids=self._pad(fed)["input_ids"], use_cache=False, **options)

    @cached_property
    def _probe(self) -> tuple[Any, list[Ids], Any]:
        """A tiny source, two targets, and the whole model's output. It proves that the decoder sees no later piece."""
        source, (first, second, *_) = self.source_ids("a b"), self._target.ids("a b c")
        encoded = self.read_sources([source, source])
        fed: list[Ids] = [(self._start, second, last) for last in (first, second)]
        out = self._teacher_forced(encoded, fed, output_hidden_states=True)
        if not self._are_alike(*out.logits[:, :2]):
            raise InputError("the model's decoder sees later words when it is given the whole translation")
        return encoded, fed, out

    def _are_alike(self, one: Any, other: Any) -> bool:
        return one.shape == other.shape and bool((one - other).norm() <= self.rounding * one.norm())

    @refusing(_CANNOT_DECODE)
    @torch.no_grad()
    def losses(self, encoded: Any, owners: list[int], targets: list[Ids]) -> list[float]:
        assert self._probe
        fed = [(self._start, *self._forced, *target[:-1]) for target in targets]
        logits = self._teacher_forced([part[owners] for part in encoded], fed).logits[:, len(self._forced) :]
        padded = self._pad(targets)
        labels = padded["input_ids"].masked_fill(padded["attention_mask"] == 0, _NOT_SCORED)
        each = torch.nn.functional.cross_entropy(logits.flatten(0, 1).float(), labels.flatten(), reduction="none")
        return each.view_as(labels).double().sum(1).tolist()

    def _of_decoder_alone(self, encoded: Any, fed: list[Ids]) -> list[Any]:
        (states, _, mask), ids = encoded, self._pad(fed)["input_ids"]
        given = {"encoder_hidden_states": states, "encoder_attention_mask": mask, "use_cache": False}
        out = self._model.get_decoder()(input_ids=ids, **given, output_hidden_states=True)
        return layers_of(out.hidden_states, out.last_hidden_state, ids)

    @cached_property
    def _decoder_runs_alone(self) -> bool:
        """Whether the decoder alone gives the whole model's states. That saves the logits, which take gigabytes."""
        encoded, fed, out = self._probe
        try:
            alone = self._of_decoder_alone(encoded, fed)
        except (TypeError, ValueError, AttributeError, RuntimeError):
            return False
        return len(alone) == len(out.decoder_hidden_states) and all(
            map(self._are_alike, alone, out.decoder_hidden_states)
        )

    @refusing(_CANNOT_DECODE)
    @torch.no_grad()
    def decoder_layers(self, sources: list[Ids], fed: list[Ids]) -> list[Any]:
        encoded = self.read_sources(sources)
        if self._decoder_runs_alone:
            return self._of_decoder_alone(encoded, fed)
        states = self._teacher_forced(encoded, fed, output_hidden_states=True).decoder_hidden_states
        return layers_of(states, states[-1], self._pad(fed)["input_ids"])

    @refusing("the decoder's input embeddings cannot be read")
    def decoder_embeddings(self, occurring: set[str]) -> tuple[list[str], np.ndarray]:
        decoder, ordinary = self._model.get_decoder(), occurring - set(self._tokenizer.all_special_tokens)
        table = decoder.embed_tokens if hasattr(decoder, "embed_tokens") else decoder.get_input_embeddings()
        return _embeddings(table, self._target, ordinary)

    def decoder(self) -> Decoder:
        return Decoder(self, self._start)
