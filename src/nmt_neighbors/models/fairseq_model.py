"""fairseq models: those trained here and those that users bring."""

import argparse
import copy
from typing import Any

from nmt_neighbors.toolkit import checkpoint, tasks
from nmt_neighbors.toolkit.plugin import TwoStackEncoder

# isort: split
import numpy as np
import torch
from fairseq.data.data_utils import collate_tokens
from fairseq.models.lstm import LSTMEncoder
from fairseq.tasks.translation import TranslationConfig, TranslationTask
from torch import Tensor

from nmt_neighbors import precision
from nmt_neighbors.errors import InputError
from nmt_neighbors.identity import languages_of, source_of
from nmt_neighbors.models import fairseq_layers
from nmt_neighbors.models.abilities import FLOAT32_ROUNDING, Batching, Reader, rows_of
from nmt_neighbors.models.batches import batches
from nmt_neighbors.models.decoder import Decoder
from nmt_neighbors.models.fairseq_text import Frame, MosesReader, Preprocessing, SentencePieceReader, has_cut_words
from nmt_neighbors.models.reading import Ids, Reading
from nmt_neighbors.models.sources import FairseqFiles

_MAX_POSITIONS = 1024
_TRANSLATED_AT_ONCE = 1000  # source pieces


def _ordinary(dictionary: Any) -> dict[str, int]:
    """Return each piece's count, without the special symbols."""
    return dict(list(zip(dictionary.symbols, dictionary.count, strict=True))[dictionary.nspecial :])


def _check_pieces(symbols: list[str], files: FairseqFiles) -> None:
    """A model that is fed other pieces than it was trained on would give numbers, and wrong ones."""
    if not files.sentencepiece_model and sum(symbol.startswith("▁") for symbol in symbols) > len(symbols) / 10:
        raise InputError(f"{files.source_dict} holds SentencePiece pieces: give the model's `sentencepiece_model`")
    if not files.bpe_codes and any(symbol.endswith("@@") for symbol in symbols):
        raise InputError(f"{files.source_dict} holds BPE pieces: give the model's `bpe_codes`")


class FairseqEncoder:
    def __init__(self, files: FairseqFiles, direction: str, device: str, trained_here: bool) -> None:
        state, paths = checkpoint.read(files.checkpoint), [files.source_dict, files.target_dict]
        dictionaries = list(map(checkpoint.read_dictionary, paths))
        self._pieces = list(map(_ordinary, dictionaries))  # before the task adds its tags
        codes = files.language_codes or {}
        self._tags = tasks.tags_of(files.checkpoint, state["cfg"], dictionaries, direction, codes, files.lang_dict)
        self._model = checkpoint.build(files.checkpoint, state, dictionaries, paths, files.untrained)
        self._task = TranslationTask(TranslationConfig(), *dictionaries)
        self._model.to(device)
        precision.choose()
        self._files, self._device, self._trained_here = files, device, trained_here
        _check_pieces(self._task.source_dictionary.symbols, files)
        self._source = self._reader(source_of(direction), is_target=False)

        self.reader: Reader = self._source
        self.depth = len(self._run([(self._task.source_dictionary.eos(),)])) - 1
        self.rounding, self.notes = FLOAT32_ROUNDING, list(self._tags.notes)
        self.is_told_the_target = self._tags.source_names_the_target
        self.may_read_several_languages = self._tags.is_one_of_several_sources
        if isinstance(self._model.encoder, LSTMEncoder) and self._model.encoder.bidirectional:
            self.notes.append(
                "No direction-wise table: in fairseq's stock bidirectional LSTM each upper layer reads both "
                "directions of the layer below, so the halves of a state are not a forward and a backward reading."
            )

    def _reader(self, language: str, is_target: bool) -> MosesReader | SentencePieceReader:
        files, tags = self._files, self._tags
        side = self._model.decoder if is_target else self._model.encoder
        own, other = self._pieces[::-1] if is_target else self._pieces
        before, end = (tags.before_target, "</s>") if is_target else (tags.before_source, tags.source_end)
        dictionary = self._task.target_dictionary if is_target else self._task.source_dictionary
        frame = Frame(
            tuple(map(dictionary.index, before)), dictionary.index(end), min(side.max_positions(), _MAX_POSITIONS)
        )
        preprocessing = Preprocessing(lowercase=bool(files.lowercase), cuts_words=has_cut_words(own))
        if not self._trained_here:
            preprocessing = Preprocessing.shown_by(own, other, files.lowercase, files.moses_escapes)
        if files.sentencepiece_model:
            model = (is_target and files.target_sentencepiece_model) or files.sentencepiece_model
            return SentencePieceReader(dictionary, language, preprocessing, frame, model)
        return MosesReader(dictionary, language, preprocessing, frame, files.bpe_codes, self._trained_here)

    def parts(self, layer: int) -> dict[str, list[int]]:
        if layer == 0 or not isinstance(self._model.encoder, TwoStackEncoder):
            return {}
        size = self._model.encoder.output_units
        return {"forward": [0, size // 2], "backward": [size // 2, size]}

    def _pad(self, rows: list[Ids], left: bool) -> tuple[Tensor, Tensor]:
        """The ids [sentences, time], and the lengths."""
        tokens = collate_tokens(list(map(torch.tensor, rows)), self._task.source_dictionary.pad(), left_pad=left)
        return tokens.to(self._device), torch.tensor(list(map(len, rows)), device=self._device)

    @torch.no_grad()
    def _run(self, rows: list[Ids]) -> list[Tensor]:
        return fairseq_layers.of_encoder(self._model.encoder, *self._pad(rows, left=False))

    def encode(self, readings: list[Reading], layers: list[int]) -> list[list[np.ndarray]]:
        return rows_of(self._run([reading.ids for reading in readings]), readings, layers)

    def _embeddings(self, side: Any, occurring: set[str]) -> tuple[list[str], np.ndarray]:
        """Return the embeddings of one language's pieces. A user's dictionary may be shared between the two."""
        symbols = side.dictionary.symbols
        ordinary = range(side.dictionary.nspecial, len(symbols))
        rows = [row for row in ordinary if self._trained_here or symbols[row] in occurring]
        return [symbols[row] for row in rows], side.embed_tokens.weight.detach().cpu().numpy()[rows]

    def embeddings(self, occurring: set[str]) -> tuple[list[str], np.ndarray]:
        return self._embeddings(self._model.encoder, occurring)


class FairseqTranslator(FairseqEncoder):
    """A fairseq model with a target language, and so a `Translator` and a `Scorer` too."""

    def __init__(self, files: FairseqFiles, direction: str, device: str, trained_here: bool) -> None:
        super().__init__(files, direction, device, trained_here)
        _, target_language = languages_of(direction)
        self._target = self._reader(target_language, is_target=True)
        self.target_reader: Reader = self._target
        self.lowercase = self._target.lowercase
        # The tag of the target language is given to the decoder, so it is no part of what is scored.
        self._forced = self._target.frame.before
        self._start = self._task.target_dictionary.index(self._tags.decoder_start)

    @torch.no_grad()
    def translate(self, lines: list[str], beam: int, batching: Batching = "padded") -> list[str | None]:
        dictionary, rows = self._task.target_dictionary, list(map(self.source_ids, lines))
        translations: list[str | None] = ["" if row else None for row in rows]
        generator = self._task.build_generator([self._model], argparse.Namespace(beam=beam, max_len_a=2, max_len_b=10))
        lengths = [len(row[len(self._source.frame.before) : -1]) for row in rows]
        for batch in batches(lengths, _TRANSLATED_AT_ONCE, batching):
            tokens, sizes = self._pad([rows[index] for index in batch], left=True)
            sample = {"net_input": {"src_tokens": tokens, "src_lengths": sizes}}
            forced = tokens.new_tensor([self._forced] * len(batch)) if self._forced else None
            beams = generator.generate([self._model], sample, prefix_tokens=forced, bos_token=self._start)
            for index, (best, *_) in zip(batch, beams, strict=True):
                unwritten = (dictionary.eos(), self._start, *self._forced)
                pieces = [dictionary[token] for token in best["tokens"].tolist() if token not in unwritten]
                translations[index] = self._target.line_of(pieces)
        return translations

    def source_ids(self, line: str) -> Ids:
        return self._source.ids(line)

    def target_ids(self, line: str) -> Ids:
        return self._target.ids(line)[len(self._forced) :]

    @torch.no_grad()
    def read_sources(self, sources: list[Ids]) -> Any:
        return self._model.encoder(*self._pad(sources, left=True))

    @torch.no_grad()
    def losses(self, encoded: Any, owners: list[int], targets: list[Ids]) -> list[float]:
        dictionary, (wanted, _) = self._task.target_dictionary, self._pad(targets, left=False)
        fed, _ = self._pad([(self._start, *self._forced, *target[:-1]) for target in targets], left=False)
        order = torch.tensor(owners, device=self._device)
        chosen = self._model.encoder.reorder_encoder_out(copy.copy(encoded), order)  # ConvS2S's works in place
        logs = self._model.get_normalized_probs(self._model.decoder(fed, encoder_out=chosen), log_probs=True)
        picked = logs[:, len(self._forced) :].gather(2, wanted[:, :, None])[:, :, 0].double()
        return (-picked.masked_fill(wanted == dictionary.pad(), 0).sum(1)).tolist()

    @torch.no_grad()
    def decoder_layers(self, sources: list[Ids], fed: list[Ids]) -> list[Tensor]:
        tokens, _ = self._pad(fed, left=False)
        return fairseq_layers.of_decoder(self._model.decoder, tokens, self.read_sources(sources))

    def decoder_embeddings(self, occurring: set[str]) -> tuple[list[str], np.ndarray]:
        return self._embeddings(self._model.decoder, occurring)

    def decoder(self) -> Decoder:
        return Decoder(self, self._start)
