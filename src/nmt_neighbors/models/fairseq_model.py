"""fairseq models: those trained here and those that users bring."""

import argparse
import copy
from typing import Any

from nmt_neighbors.toolkit import checkpoint
from nmt_neighbors.toolkit.plugin import TwoStackEncoder

# isort: split
import numpy as np
import torch
from fairseq.data.data_utils import collate_tokens
from fairseq.models.lstm import LSTMEncoder
from torch import Tensor

from nmt_neighbors import precision
from nmt_neighbors.errors import InputError
from nmt_neighbors.identity import languages_of, source_of
from nmt_neighbors.models import fairseq_layers
from nmt_neighbors.models.abilities import Reader, rows_of
from nmt_neighbors.models.batches import batches
from nmt_neighbors.models.decoder import Decoder
from nmt_neighbors.models.fairseq_text import MosesReader, Preprocessing, SentencePieceReader
from nmt_neighbors.models.reading import Ids, Reading
from nmt_neighbors.models.sources import FairseqFiles

_MAX_POSITIONS = 1024
_TRANSLATED_AT_ONCE = 1000  # source pieces


def _ordinary(dictionary: Any) -> list[str]:
    return dictionary.symbols[dictionary.nspecial :]


def _check_pieces(symbols: list[str], files: FairseqFiles) -> None:
    """A model that is fed other pieces than it was trained on would give numbers, and wrong ones."""
    if not files.sentencepiece_model and sum(symbol.startswith("▁") for symbol in symbols) > len(symbols) / 10:
        raise InputError(f"{files.source_dict} holds SentencePiece pieces: give the model's `sentencepiece_model`")
    if not files.bpe_codes and any(symbol.endswith("@@") for symbol in symbols):
        raise InputError(f"{files.source_dict} holds BPE pieces: give the model's `bpe_codes`")


class FairseqEncoder:
    def __init__(self, files: FairseqFiles, direction: str, device: str, trained_here: bool) -> None:
        self._task, self._model = checkpoint.load(
            files.checkpoint, files.source_dict, files.target_dict, files.untrained
        )
        self._model.to(device)
        precision.choose()
        self._files, self._device, self._trained_here = files, device, trained_here
        _check_pieces(self._task.source_dictionary.symbols, files)
        self._source = self._reader(source_of(direction), is_target=False)

        self.reader: Reader = self._source
        self.depth = len(self._run([(self._task.source_dictionary.eos(),)])) - 1
        self.notes = []
        if isinstance(self._model.encoder, LSTMEncoder) and self._model.encoder.bidirectional:
            self.notes.append(
                "No direction-wise table: in fairseq's stock bidirectional LSTM each upper layer reads both "
                "directions of the layer below, so the halves of a state are not a forward and a backward reading."
            )

    def _reader(self, language: str, is_target: bool) -> MosesReader | SentencePieceReader:
        files, dictionaries = self._files, [self._task.source_dictionary, self._task.target_dictionary]
        own, other = dictionaries[::-1] if is_target else dictionaries
        side = self._model.decoder if is_target else self._model.encoder
        max_pieces = min(side.max_positions(), _MAX_POSITIONS) - 1  # one is the end symbol
        preprocessing = Preprocessing(lowercase=bool(files.lowercase))
        if not self._trained_here:
            preprocessing = Preprocessing.shown_by(
                _ordinary(own), _ordinary(other), files.lowercase, files.moses_escapes
            )
        if files.sentencepiece_model:
            model = (is_target and files.target_sentencepiece_model) or files.sentencepiece_model
            return SentencePieceReader(own, language, preprocessing, max_pieces, model)
        return MosesReader(own, language, preprocessing, max_pieces, files.bpe_codes, self._trained_here)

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

    @torch.no_grad()
    def translate(self, lines: list[str], beam: int) -> list[str | None]:
        dictionary, rows = self._task.target_dictionary, list(map(self.source_ids, lines))
        translations: list[str | None] = ["" if row else None for row in rows]
        generator = self._task.build_generator([self._model], argparse.Namespace(beam=beam, max_len_a=2, max_len_b=10))
        for batch in batches([len(row[:-1]) for row in rows], _TRANSLATED_AT_ONCE):
            tokens, sizes = self._pad([rows[index] for index in batch], left=True)
            beams = generator.generate([self._model], {"net_input": {"src_tokens": tokens, "src_lengths": sizes}})
            for index, (best, *_) in zip(batch, beams, strict=True):
                pieces = [dictionary[token] for token in best["tokens"].tolist() if token != dictionary.eos()]
                translations[index] = self._target.line_of(pieces)
        return translations

    def source_ids(self, line: str) -> Ids:
        return self._source.ids(line)

    def target_ids(self, line: str) -> Ids:
        return self._target.ids(line)

    @torch.no_grad()
    def read_sources(self, sources: list[Ids]) -> Any:
        return self._model.encoder(*self._pad(sources, left=True))

    @torch.no_grad()
    def losses(self, encoded: Any, owners: list[int], targets: list[Ids]) -> list[float]:
        dictionary, rows = self._task.target_dictionary, list(map(torch.tensor, targets))
        wanted, fed = (
            collate_tokens(rows, dictionary.pad(), dictionary.eos(), move_eos_to_beginning=shifted).to(self._device)
            for shifted in (False, True)
        )
        order = torch.tensor(owners, device=self._device)
        chosen = self._model.encoder.reorder_encoder_out(copy.copy(encoded), order)  # ConvS2S's works in place
        logs = self._model.get_normalized_probs(self._model.decoder(fed, encoder_out=chosen), log_probs=True)
        picked = logs.gather(2, wanted[:, :, None])[:, :, 0].double()
        return (-picked.masked_fill(wanted == dictionary.pad(), 0).sum(1)).tolist()

    @torch.no_grad()
    def decoder_layers(self, sources: list[Ids], fed: list[Ids]) -> list[Tensor]:
        tokens, _ = self._pad(fed, left=False)
        return fairseq_layers.of_decoder(self._model.decoder, tokens, self.read_sources(sources))

    def decoder_embeddings(self, occurring: set[str]) -> tuple[list[str], np.ndarray]:
        return self._embeddings(self._model.decoder, occurring)

    def decoder(self) -> Decoder:
        return Decoder(self, start=self._task.target_dictionary.eos())
