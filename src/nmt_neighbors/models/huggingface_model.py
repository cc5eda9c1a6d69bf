"""Hugging Face encoders, language models, translators and their decoders."""

from typing import Any

import numpy as np
import torch

from nmt_neighbors import precision
from nmt_neighbors.identity import target_of
from nmt_neighbors.models import huggingface_languages
from nmt_neighbors.models.abilities import Reader, rows_of
from nmt_neighbors.models.batches import batches
from nmt_neighbors.models.decoder import Decoder
from nmt_neighbors.models.huggingface_languages import Languages
from nmt_neighbors.models.huggingface_load import load, longest_input
from nmt_neighbors.models.huggingface_text import TokenizerReader
from nmt_neighbors.models.reading import Ids, Reading
from nmt_neighbors.models.sources import HuggingFaceFolder

_NOT_SCORED = -100  # as transformers marks a label


def _has_decoder(model: Any) -> bool:
    return hasattr(model, "generate") and model.config.is_encoder_decoder


def open_huggingface(source: HuggingFaceFolder, direction: str, device: str) -> "HuggingFaceEncoder":
    tokenizer, model = load(source)
    model.to(device)
    precision.choose()
    languages = huggingface_languages.choose(tokenizer, direction, source.prefix.strip(), source.language_codes)
    kind = HuggingFaceTranslator if _has_decoder(model) and target_of(direction) else HuggingFaceEncoder
    return kind(tokenizer, model, languages, device)


def _layers(out: Any) -> list[Any]:
    """The top layer is the output, which in some families has passed one more normalisation."""
    return [*out.hidden_states[:-1], out.last_hidden_state]


def _embeddings(table: Any, reader: TokenizerReader, types: set[str]) -> tuple[list[str], np.ndarray]:
    ordered = sorted(types)
    return ordered, table.weight.detach()[reader.ids_of(ordered)].float().cpu().numpy()


class HuggingFaceEncoder:
    """Any model that gives a state for each piece of one text: an encoder, or a decoder-only language model."""

    def __init__(self, tokenizer: Any, model: Any, languages: Languages, device: str) -> None:
        self._tokenizer, self._model, self._device = tokenizer, model, device
        self._encoder = model.get_encoder() if _has_decoder(model) else model
        self._limit = longest_input(tokenizer, model)
        self._source = TokenizerReader(tokenizer, self._limit, languages.prefix)
        if not _has_decoder(model):
            model.config.use_cache = False  # a language model would keep every layer's keys and values

        # Two inputs that start alike. Any ids will do, but those of the padding.
        first, second, *_ = (symbol for symbol in (1, 2, 3) if symbol != tokenizer.pad_token_id)
        one, other = self._run([(first, first)]), self._run([(first, second)])
        self.reader: Reader = self._source
        self.depth = len(one) - 1
        self.notes: list[str] = []
        if torch.equal(one[-1][0, 0], other[-1][0, 0]):
            self.notes.append("It is a decoder-only language model, so its states see no later word.")
        if model.dtype == torch.bfloat16:
            self.notes.append("It ran in bfloat16, so its states have about three digits, and close ranks may swap.")

    def parts(self, layer: int) -> dict[str, list[int]]:
        return {}

    def _pad(self, rows: list[Ids]) -> dict[str, Any]:
        width = max(map(len, rows))
        ids = [[*row] + [self._tokenizer.pad_token_id or 0] * (width - len(row)) for row in rows]
        mask = [[1] * len(row) + [0] * (width - len(row)) for row in rows]
        return {"input_ids": torch.tensor(ids).to(self._device), "attention_mask": torch.tensor(mask).to(self._device)}

    @torch.no_grad()
    def _run(self, rows: list[Ids]) -> list[Any]:
        return _layers(self._encoder(**self._pad(rows), output_hidden_states=True))

    def encode(self, readings: list[Reading], layers: list[int]) -> list[list[np.ndarray]]:
        return rows_of(self._run([reading.ids for reading in readings]), readings, layers)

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

    @torch.no_grad()
    def translate(self, lines: list[str], beam: int) -> list[str | None]:
        rows = list(map(self.source_ids, lines))
        translations: list[str | None] = [None if line else "" for line in lines]
        lengths = [len(row) if line else 0 for row, line in zip(rows, lines, strict=True)]
        for batch in batches(lengths, 2000 // beam):
            longest = lengths[batch[0]]
            generated = self._model.generate(
                **self._pad([rows[index] for index in batch]),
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

    @torch.no_grad()
    def read_sources(self, sources: list[Ids]) -> Any:
        padded = self._pad(sources)
        return self._encoder(**padded).last_hidden_state, padded["input_ids"], padded["attention_mask"]

    def _teacher_forced(self, encoded: Any, fed: list[Ids], **options: Any) -> Any:
        states, source_ids, mask = encoded
        # FSMT hides later words from its decoder only if it is given the source's ids too.
        given = {"input_ids": source_ids, "attention_mask": mask, "encoder_outputs": (states,)}
        return self._model(**given, decoder_input_ids=self._pad(fed)["input_ids"], use_cache=False, **options)

    @torch.no_grad()
    def losses(self, encoded: Any, owners: list[int], targets: list[Ids]) -> list[float]:
        fed = [(self._start, *self._forced, *target[:-1]) for target in targets]
        logits = self._teacher_forced([part[owners] for part in encoded], fed).logits[:, len(self._forced) :]
        padded = self._pad(targets)
        labels = padded["input_ids"].masked_fill(padded["attention_mask"] == 0, _NOT_SCORED)
        each = torch.nn.functional.cross_entropy(logits.flatten(0, 1).float(), labels.flatten(), reduction="none")
        return each.view_as(labels).double().sum(1).tolist()

    @torch.no_grad()
    def decoder_layers(self, sources: list[Ids], fed: list[Ids]) -> list[Any]:
        encoded = states, _, mask = self.read_sources(sources)
        if self._model.config.model_type == "fsmt":  # its decoder cannot be called alone
            return list(self._teacher_forced(encoded, fed, output_hidden_states=True).decoder_hidden_states)
        given = {"encoder_hidden_states": states, "encoder_attention_mask": mask, "use_cache": False}
        ids = self._pad(fed)["input_ids"]
        return _layers(self._model.get_decoder()(input_ids=ids, **given, output_hidden_states=True))

    def decoder_embeddings(self, occurring: set[str]) -> tuple[list[str], np.ndarray]:
        ordinary = occurring - set(self._tokenizer.all_special_tokens)
        return _embeddings(self._model.get_decoder().embed_tokens, self._target, ordinary)

    def decoder(self) -> Decoder:
        return Decoder(self, self._start)
