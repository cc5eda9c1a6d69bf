"""The recurrent model of Ghader and Monz (2019), as the fairseq architecture `two_stack_lstm`.

fairseq's own bidirectional LSTM feeds both directions to its second layer, so its "forward" half has seen the
words to its right. Here the two stacks never meet until their outputs are concatenated.
"""

import argparse
from typing import Any

import nmt_neighbors.toolkit.compat  # noqa: F401

# isort: split
import torch
from fairseq.models import FairseqEncoder, register_model, register_model_architecture
from fairseq.models.lstm import LSTM, Embedding, Linear, LSTMDecoder, LSTMModel, base_architecture
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

EncoderOut = tuple[Tensor, Tensor, Tensor, Tensor]


class TwoStackEncoder(FairseqEncoder):
    def __init__(self, dictionary: Any, embed_dim: int, stack_dim: int, layers: int, dropout: float) -> None:
        super().__init__(dictionary)
        self.embed_tokens = Embedding(len(dictionary), embed_dim, dictionary.pad())
        self.dropout = nn.Dropout(dropout)
        inputs = [embed_dim] + [stack_dim] * (layers - 1)
        self.forward_stack = nn.ModuleList(LSTM(size, stack_dim, batch_first=True) for size in inputs)
        self.backward_stack = nn.ModuleList(LSTM(size, stack_dim, batch_first=True) for size in inputs)
        self.output_units = 2 * stack_dim

    def _run(self, stack: nn.ModuleList, x: Tensor, lengths: Tensor) -> list[tuple[Tensor, Tensor, Tensor]]:
        """Each layer's outputs [batch, time, stack_dim], last hidden state and last cell [1, batch, stack_dim]."""
        results = []
        for layer in stack:
            packed = pack_padded_sequence(self.dropout(x), lengths.cpu(), batch_first=True, enforce_sorted=False)
            packed, (hidden, cell) = layer(packed)
            x, _ = pad_packed_sequence(packed, batch_first=True, total_length=x.size(1))
            results.append((x, hidden, cell))
        return results

    def run_layers(self, src_tokens: Tensor) -> tuple[list[Tensor], Tensor, Tensor, Tensor]:
        """States from the embeddings up, each [batch, time, size] and right-padded; last states; the padding."""
        padding = src_tokens.eq(self.dictionary.pad())
        lengths = (~padding).sum(1)
        tokens = src_tokens.gather(1, padding.int().argsort(dim=1, stable=True))
        time = torch.arange(tokens.size(1), device=tokens.device)[None]
        padding = time >= lengths[:, None]
        mirror = torch.where(padding, time, lengths[:, None] - 1 - time)[:, :, None]

        def flip(x: Tensor) -> Tensor:
            return x.gather(1, mirror.expand_as(x))

        embedded = self.embed_tokens(tokens)
        ahead, back = (
            self._run(self.forward_stack, embedded, lengths),
            self._run(self.backward_stack, flip(embedded), lengths),
        )
        states, hiddens, cells = [embedded], [], []
        for (left, left_hidden, left_cell), (right, right_hidden, right_cell) in zip(ahead, back, strict=True):
            states.append(torch.cat([left, flip(right)], -1))
            hiddens.append(torch.cat([left_hidden, right_hidden], -1))
            cells.append(torch.cat([left_cell, right_cell], -1))
        return states, torch.cat(hiddens), torch.cat(cells), padding

    def forward(self, src_tokens: Tensor, src_lengths: Tensor | None = None) -> EncoderOut:
        states, hiddens, cells, padding = self.run_layers(src_tokens)
        # fairseq's decoder wants [time, batch, size], twice [layers, batch, size], and [time, batch]
        return self.dropout(states[-1]).transpose(0, 1).contiguous(), hiddens, cells, padding.t()

    def reorder_encoder_out(self, encoder_out: EncoderOut, new_order: Tensor) -> tuple[Tensor, ...]:
        return tuple(part.index_select(1, new_order) for part in encoder_out)


@register_model("two_stack_lstm")
class TwoStackModel(LSTMModel):
    """Takes the options of fairseq's `lstm`; `--encoder-hidden-size` is the size of one stack."""

    @classmethod
    def build_model(cls, args: argparse.Namespace, task: Any) -> "TwoStackModel":
        base_architecture(args)
        encoder = TwoStackEncoder(
            task.source_dictionary, args.encoder_embed_dim, args.encoder_hidden_size, args.encoder_layers, args.dropout
        )
        decoder = LSTMDecoder(  # Luong's global attention ("general" scores) with input feeding, no residuals
            task.target_dictionary,
            embed_dim=args.decoder_embed_dim,
            hidden_size=args.decoder_hidden_size,
            out_embed_dim=args.decoder_out_embed_dim,
            num_layers=args.encoder_layers,
            dropout_in=args.dropout,
            dropout_out=args.dropout,
            encoder_output_units=encoder.output_units,
            share_input_output_embed=args.share_decoder_input_output_embed,
        )
        # fairseq leaves the projections out when the sizes happen to agree.
        decoder.encoder_hidden_proj = Linear(encoder.output_units, args.decoder_hidden_size)
        decoder.encoder_cell_proj = Linear(encoder.output_units, args.decoder_hidden_size)
        return cls(encoder, decoder)


register_model_architecture("two_stack_lstm", "two_stack_lstm")(base_architecture)
