"""The recurrent model of Ghader and Monz (2019), as the fairseq architecture `two_stack_lstm`.

fairseq's own bidirectional LSTM feeds both directions to its second layer, so its "forward" half has seen the
words to its right. Here the two stacks never meet until their outputs are concatenated.
"""

import argparse
import warnings
from typing import Any

import nmt_neighbors.toolkit.compat  # noqa: F401

# isort: split
import torch
from fairseq.models import FairseqEncoder, register_model, register_model_architecture
from fairseq.models.lstm import LSTM, Embedding, Linear, LSTMDecoder, LSTMModel, base_architecture
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

EncoderOut = tuple[Tensor, Tensor, Tensor, Tensor]
# A layer's outputs [batch, time, size], zero at the padding, and its last hidden state and cell [1, batch, size]
LayerOut = tuple[Tensor, Tensor, Tensor]
_SATURATING = 1e4  # a gate's input at which its sigmoid is exactly 0 or 1
_FLAG_COLUMNS = 8  # one would do, but tensor cores want multiples of 8

warnings.filterwarnings("ignore", "RNN module weights are not part of single contiguous chunk")  # see _run_padded


def _run_packed(layer: nn.LSTM, x: Tensor, lengths: Tensor) -> LayerOut:
    packed, (hidden, cell) = layer(pack_padded_sequence(x, lengths, batch_first=True, enforce_sorted=False))
    return pad_packed_sequence(packed, batch_first=True, total_length=x.size(1))[0], hidden, cell


def _run_padded(layer: nn.LSTM, x: Tensor, lengths: Tensor) -> LayerOut:
    """Run the layer without packing, which waits for the lengths on a GPU, and makes the backward pass slow on a CPU.

    An extra input flags the padding. It shuts the input gate and opens the forget gate, so that each sentence's last
    cell is carried unchanged to the end of the batch.
    """
    padding = (torch.arange(x.size(1), device=x.device) >= lengths[:, None])[:, :, None]
    flagged = torch.cat([x, padding.to(x.dtype).expand(-1, -1, _FLAG_COLUMNS)], -1)
    flag_weights = x.new_zeros(4, layer.hidden_size, _FLAG_COLUMNS)  # the gates: input, forget, cell, output
    flag_weights[0, :, 0].fill_(-_SATURATING)
    flag_weights[1, :, 0].fill_(_SATURATING)
    input_weights = torch.cat([layer.weight_ih_l0, flag_weights.flatten(0, 1)], 1)
    weights = [input_weights, layer.weight_hh_l0, layer.bias_ih_l0, layer.bias_hh_l0]
    start = x.new_zeros(1, len(x), layer.hidden_size)
    # Autocast would run cuDNN's LSTM in float16, even when asked for bfloat16, and small gradients would vanish.
    with torch.autocast("cuda", enabled=False):
        outputs, _, cell = torch.lstm(
            flagged,
            (start, start),
            weights,
            has_biases=True,
            num_layers=1,
            dropout=0.0,
            train=torch.is_grad_enabled(),
            bidirectional=False,
            batch_first=True,
        )
    hidden = outputs.gather(1, (lengths - 1)[:, None, None].expand(-1, 1, layer.hidden_size))
    return outputs.masked_fill(padding, 0), hidden.transpose(0, 1), cell


class TwoStackEncoder(FairseqEncoder):
    def __init__(self, dictionary: Any, embed_dim: int, stack_dim: int, layers: int, dropout: float) -> None:
        super().__init__(dictionary)
        self.embed_tokens = Embedding(len(dictionary), embed_dim, dictionary.pad())
        self.dropout = nn.Dropout(dropout)
        inputs = [embed_dim] + [stack_dim] * (layers - 1)
        self.forward_stack = nn.ModuleList(LSTM(size, stack_dim, batch_first=True) for size in inputs)
        self.backward_stack = nn.ModuleList(LSTM(size, stack_dim, batch_first=True) for size in inputs)
        self.output_units = 2 * stack_dim

    def _run(self, stack: nn.ModuleList, x: Tensor, lengths: Tensor) -> list[LayerOut]:
        run_layer = _run_padded if x.is_cuda or self.training else _run_packed
        results = []
        for layer in stack:
            results.append(run_layer(layer, self.dropout(x), lengths))
            x = results[-1][0]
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


def _scale(encoder: TwoStackEncoder, decoder: LSTMDecoder) -> None:
    """Start the embeddings at unit variance, and divide the attention's scores by the root of the states' size.

    Without both, a small model's attention often sticks to one position, and it learns to translate without it.
    """
    untied = [encoder] if decoder.share_input_output_embed else [encoder, decoder]
    for table in (side.embed_tokens.weight.data for side in untied):
        table /= table.std()
    decoder.attention.input_proj.register_forward_hook(lambda _, __, query: query * query.size(-1) ** -0.5)


@register_model("two_stack_lstm")
class TwoStackModel(LSTMModel):
    """Takes the options of fairseq's `lstm`; `--encoder-hidden-size` is the size of one stack."""

    @staticmethod
    def add_args(parser: argparse.ArgumentParser) -> None:
        LSTMModel.add_args(parser)
        parser.add_argument(
            "--scaled", action="store_true", help="scale embeddings and attention as a Transformer does"
        )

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
        if getattr(args, "scaled", False):
            _scale(encoder, decoder)
        return cls(encoder, decoder)


register_model_architecture("two_stack_lstm", "two_stack_lstm")(base_architecture)
