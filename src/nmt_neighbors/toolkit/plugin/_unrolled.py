"""The steps of fairseq's LSTM decoder through a known target, with their gradient written out for the CPU.

Input feeding makes each step wait for the one before, so no fused kernel applies. Autograd then fills a gradient
of every weight and of all the encoder's states at every step. Here a step passes back only what the step before
it needs, and those large gradients are one product each at the end.
"""

from typing import Any

import torch
from fairseq.models.lstm import LSTMDecoder
from torch import Tensor
from torch.nn.functional import linear


class _Steps(torch.autograd.Function):
    """The decoder's outputs [time, batch, size], from these:

    offsets  [layers, time, batch, 4 size]    what the gates get besides the recurrence: biases, embedded pieces
    weights  [layers, 4 size, 2 size]         from a layer's input and its last hidden state to the gates
    hiddens  [layers, batch, size]            before the first step, like `cells`
    keys     [batch, source, size]            whose products with the top hidden state are the attention's scores
    values   [batch, source, size]            what a source piece adds to the output, if it gets all the attention
    direct   [size, size]                     from the top hidden state to the output
    barred   [batch, 1, source]               minus infinity at the source's padding, and 0 elsewhere
    kept     [time, layers + 1, batch, size]  dropout's factors for each layer and for the output
    """

    @staticmethod
    def forward(ctx: Any, *given: Tensor) -> Tensor:
        offsets, weights, hiddens, first_cells, keys, values, direct, barred, kept = given
        steps, (layers, batch, size) = len(kept), hiddens.shape
        gates = offsets.clone()  # input, forget, candidate, output
        inputs = offsets.new_empty(layers, steps, batch, 2 * size)
        cells = torch.cat([first_cells[:, None], offsets.new_empty(layers, steps, batch, size)], 1)
        last_hiddens, to_gates = list(hiddens), weights.mT.contiguous()
        tops, attentions, outputs = [], [], []
        fed = torch.zeros_like(hiddens[0])
        for step in range(steps):
            for layer in range(layers):
                both = torch.cat([fed, last_hiddens[layer]], 1, out=inputs[layer, step])
                opened = gates[layer, step].addmm_(both, to_gates[layer])
                enter, forget, candidate, leave = opened.chunk(4, 1)
                candidate.mul_(2)  # tanh(x) = 2 sigmoid(2x) - 1, so that one call serves all four
                opened.sigmoid_()
                candidate.mul_(2).sub_(1)
                cell = torch.addcmul(forget * cells[layer, step], enter, candidate, out=cells[layer, step + 1])
                last_hiddens[layer] = hidden = cell.tanh().mul_(leave)
                fed = hidden * kept[step, layer]
            attention = torch.baddbmm(barred, hidden[:, None], keys.mT).softmax(2)
            output = torch.bmm(attention, values)[:, 0].addmm_(hidden, direct.t()).tanh_()
            fed = output * kept[step, layers]
            tops.append(hidden)
            attentions.append(attention)
            outputs.append(output)
        before_dropout = torch.stack(outputs)
        recorded = (gates, inputs, cells, torch.stack(tops), torch.cat(attentions, 1), before_dropout)
        ctx.save_for_backward(weights, keys, values, direct, kept, *recorded)
        return before_dropout * kept[:, layers]

    @staticmethod
    def backward(ctx: Any, d_results: Tensor) -> tuple[Tensor | None, ...]:  # type: ignore[override]
        """`d_x` is the loss's gradient with respect to `x`; for gates, scores and outputs, before they are squashed."""
        weights, keys, values, direct, kept, gates, inputs, cells, tops, attentions, outputs = ctx.saved_tensors
        layers, steps = gates.shape[:2]
        through_sigmoid, through_tanh = torch.ops.aten.sigmoid_backward, torch.ops.aten.tanh_backward
        d_gates, d_scores, d_outputs = (torch.empty_like(like) for like in (gates, attentions, outputs))
        d_hiddens, d_cells = (list(torch.zeros_like(cells[:, 0])) for _ in range(2))
        d_fed = torch.zeros_like(d_results[0])
        for step in reversed(range(steps)):
            d_outputs[step] = d_output = through_tanh((d_results[step] + d_fed) * kept[step, layers], outputs[step])
            d_attention, attention = torch.bmm(d_output[:, None], values.mT)[:, 0], attentions[:, step]
            d_scores[:, step] = d_score = attention * (d_attention - (attention * d_attention).sum(1, keepdim=True))
            d_from_above = torch.bmm(d_score[:, None], keys)[:, 0].addmm_(d_output, direct)
            for layer in reversed(range(layers)):
                enter, forget, candidate, leave = gates[layer, step].chunk(4, 1)
                d_hidden, squashed = d_from_above + d_hiddens[layer], cells[layer, step + 1].tanh()
                d_cell = through_tanh(d_hidden * leave, squashed).add_(d_cells[layer])
                parts = [
                    through_sigmoid(d_cell * candidate, enter),
                    through_sigmoid(d_cell * cells[layer, step], forget),
                    through_tanh(d_cell * enter, candidate),
                    through_sigmoid(d_hidden * squashed, leave),
                ]
                d_fed, d_hiddens[layer] = (torch.cat(parts, 1, out=d_gates[layer, step]) @ weights[layer]).chunk(2, 1)
                d_cells[layer] = d_cell * forget
                if layer:
                    d_from_above = d_fed * kept[step, layer - 1]
        return (
            d_gates,
            d_gates.flatten(1, 2).mT @ inputs.flatten(1, 2),
            torch.stack(d_hiddens),
            torch.stack(d_cells),
            d_scores.mT @ tops.transpose(0, 1),
            attentions.mT @ d_outputs.transpose(0, 1),
            d_outputs.flatten(0, 1).t() @ tops.flatten(0, 1),
            None,
            None,
        )


class UnrolledDecoder(LSTMDecoder):
    """fairseq's decoder, which takes the short way while it is trained in float32 on a CPU."""

    def extract_features(self, prev_output_tokens: Tensor, encoder_out: Any, incremental_state: Any = None) -> Any:
        if not self.training or prev_output_tokens.is_cuda or torch.is_autocast_enabled("cpu"):
            return super().extract_features(prev_output_tokens, encoder_out, incremental_state)
        states, hiddens, cells, padding = encoder_out
        states, (batch, steps), size = states.transpose(0, 1), prev_output_tokens.shape, self.hidden_size
        embedded = self.dropout_in_module(self.embed_tokens(prev_output_tokens)).transpose(0, 1)
        # Drawn one at a time and in fairseq's order, so that a seed drops the same units as it does there.
        ones = embedded.new_ones(batch, size)
        kept = torch.stack([self.dropout_out_module(ones) for _ in range(steps * (len(self.layers) + 1))])

        offsets = [(layer.bias_ih + layer.bias_hh).expand(steps, batch, -1) for layer in self.layers]
        offsets[0] = offsets[0] + linear(embedded, self.layers[0].weight_ih[:, :-size])
        from_context, direct = self.attention.output_proj.weight.split([states.size(2), size], 1)
        outputs = _Steps.apply(
            torch.stack(offsets),
            torch.stack([torch.cat([layer.weight_ih[:, -size:], layer.weight_hh], 1) for layer in self.layers]),
            self.encoder_hidden_proj(hiddens),
            self.encoder_cell_proj(cells),
            states @ self.attention.input_proj.weight,
            linear(states, from_context),
            direct,
            torch.where(padding.t()[:, None], -torch.inf, 0).to(states.dtype),
            kept.view(steps, -1, batch, size),
        ).transpose(0, 1)
        if hasattr(self, "additional_fc"):
            outputs = self.dropout_out_module(self.additional_fc(outputs))
        return outputs.contiguous(), None
