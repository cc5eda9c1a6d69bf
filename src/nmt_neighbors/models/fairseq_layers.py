"""The states of every layer of a fairseq encoder or decoder, which each family hides in its own way."""

import contextlib
from collections.abc import Iterable, Iterator
from typing import Any

from nmt_neighbors.toolkit.plugin import TwoStackEncoder

# isort: split
import torch
from fairseq.models.fconv import FConvDecoder, FConvEncoder
from fairseq.models.lstm import LSTMDecoder, LSTMEncoder
from torch import Tensor
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence


@contextlib.contextmanager
def _calls_of(modules: Iterable[Any]) -> Iterator[list[list[tuple[Tensor, Any]]]]:
    """For each module, the first input and the output of every call to it."""
    calls: dict[Any, list[tuple[Tensor, Any]]] = {module: [] for module in modules}

    def record(module: Any, inputs: tuple[Tensor, ...], output: Any) -> None:
        calls[module].append((inputs[0], output))

    with contextlib.ExitStack() as hooks:
        for module in calls:
            hooks.callback(module.register_forward_hook(record).remove)
        yield list(calls.values())


def _stock_lstm_layers(encoder: Any, tokens: Tensor, lengths: Tensor) -> list[Tensor]:
    """Run the layers one at a time, since torch's stacked LSTM shows only its top layer."""
    stack, states = encoder.lstm, [encoder.embed_tokens(tokens)]
    for layer in range(stack.num_layers):
        single = torch.nn.LSTM(states[-1].size(-1), stack.hidden_size, bidirectional=stack.bidirectional)
        single.load_state_dict(
            {name: getattr(stack, name.replace("_l0", f"_l{layer}")) for name in single.state_dict()}
        )
        packed = pack_padded_sequence(states[-1], lengths.cpu(), batch_first=True, enforce_sorted=False)
        states.append(pad_packed_sequence(single.to(tokens.device)(packed)[0], batch_first=True)[0])
    return states


def _convolution_layers(encoder: Any, tokens: Tensor, lengths: Tensor) -> list[Tensor]:
    """A layer's output is the next convolution's input; the top is the encoder's output (the attention's keys)."""
    states = [encoder.embed_tokens(tokens) + encoder.embed_positions(tokens)]
    with _calls_of(encoder.convolutions[1:]) as convolutions:
        top = encoder(tokens, lengths)["encoder_out"][0]
    for ((given, _),) in convolutions:
        padded_by = (given.size(0) - tokens.size(1)) // 2  # kernels of even width
        states.append(given[padded_by : padded_by + tokens.size(1)].transpose(0, 1))
    return [*states, top]


def of_encoder(encoder: Any, tokens: Tensor, lengths: Tensor) -> list[Tensor]:
    """Every layer as [batch, time, dimensions], for right-padded tokens."""
    if isinstance(encoder, TwoStackEncoder):
        return encoder.run_layers(tokens)[0]
    if isinstance(encoder, LSTMEncoder):
        return _stock_lstm_layers(encoder, tokens, lengths)
    if isinstance(encoder, FConvEncoder):
        return _convolution_layers(encoder, tokens, lengths)
    out = encoder(tokens, lengths, return_all_hiddens=True)
    return [state.transpose(0, 1) for state in [*out["encoder_states"][:-1], out["encoder_out"][0]]]


def of_decoder(decoder: Any, tokens: Tensor, encoded: Any) -> list[Tensor]:
    """Return each decoder layer's states. The top one is the output layer's input, after an LSTM's attention."""
    if isinstance(decoder, LSTMDecoder):
        with _calls_of(decoder.layers[:-1]) as cells:  # a cell is called once for each step
            top, _ = decoder.extract_features(tokens, encoded)
        lower = [torch.stack([hidden for _, (hidden, _) in steps], dim=1) for steps in cells]
        return [decoder.embed_tokens(tokens), *lower, top]
    if isinstance(decoder, FConvDecoder):
        output_layer = [] if decoder.fc3 is None else [decoder.fc3]  # an adaptive softmax comes after the decoder
        with _calls_of([decoder.fc1, *decoder.convolutions[1:], *output_layer]) as calls:
            out, _ = decoder(tokens, encoded)
        embedded, *given = (first_input for ((first_input, _),) in calls)
        top = given.pop() if output_layer else out
        return [embedded, *(state.transpose(0, 1) for state in given), top]
    top, more = decoder.extract_features(tokens, encoded)
    return [*(state.transpose(0, 1) for state in more["inner_states"][:-1]), top]
