"""A tensor that reports the device `cuda`, holds a CPU tensor, and raises where CUDA would.

It says nothing of speed, memory or precision.
"""

import functools
import os

import torch

aten = torch.ops.aten
GPU = torch.device("cuda", 0)
# CUDA takes these operations' indices or lengths from the CPU.
MAY_MIX = {aten.index, aten.index_put_, aten.index_put, aten._index_put_impl_, aten._pack_padded_sequence}
WAITING = {aten._local_scalar_dense, aten.nonzero, aten.masked_select, aten.equal, aten._unique2}


class State:
    waits = 0  # how often the host has waited for the card


def tree_map(function, value):
    """torch's own, and its tree_leaves, would take most of the time."""
    if isinstance(value, torch.Tensor):
        return function(value)
    if isinstance(value, dict):
        return {name: tree_map(function, item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        items = [tree_map(function, item) for item in value]
        return items if isinstance(value, list) else tuple(items)
    return value


def tensors_in(value):
    tensors = []
    tree_map(tensors.append, value)
    return tensors


def wait():
    State.waits += 1


def lstm_cell(input_gates, hidden_gates, cell, input_bias=None, hidden_bias=None):
    """torch has this fused kernel, and the next, only for CUDA."""
    gates = input_gates + hidden_gates + (0 if input_bias is None else input_bias + hidden_bias)
    i, f, g, o = gates.chunk(4, 1)
    i, f, g, o = i.sigmoid(), f.sigmoid(), g.tanh(), o.sigmoid()
    new_cell = f * cell + i * g
    return o * new_cell.tanh(), new_cell, torch.cat([i, f, g, o], 1)


def lstm_cell_backward(d_hidden, d_cell, cell, new_cell, gates, has_bias):
    i, f, g, o = gates.chunk(4, 1)
    d_hidden, d_cell = (torch.zeros_like(cell) if d is None else d for d in (d_hidden, d_cell))
    d_cell = d_cell + d_hidden * o * (1 - new_cell.tanh() ** 2)
    d_output = d_hidden * new_cell.tanh() * o * (1 - o)
    d_gates = torch.cat([d_cell * g * i * (1 - i), d_cell * cell * f * (1 - f), d_cell * i * (1 - g**2), d_output], 1)
    return d_gates, d_cell * f, d_gates.sum(0) if has_bias else None


def through_float32(product):
    """A card sums half-precision products in float32. Many processors take minutes over them as they are."""

    def multiply(*factors, **options):
        if factors[0].element_size() != 2:
            return product(*factors, **options)
        return product(*(factor.float() for factor in factors), **options).to(factors[0].dtype)

    return multiply


STAND_INS = {aten._thnn_fused_lstm_cell: lstm_cell, aten._thnn_fused_lstm_cell_backward_impl: lstm_cell_backward}
STAND_INS |= {product: through_float32(product) for product in (aten.mm, aten.addmm, aten.bmm)}
if os.environ.get("PRETEND_GPU_FAULT") == "wrong products":
    STAND_INS[aten.mm] = lambda left, right: (left @ right).roll(int(len(left) > 8), 0)


def without_lists(index):
    """torch would turn a list into a CUDA tensor without going through Python."""
    if isinstance(index, tuple):
        return tuple(map(without_lists, index))
    return torch.tensor(index) if isinstance(index, list) else index


class OnGpu(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, held):
        layout = {"strides": held.stride(), "storage_offset": held.storage_offset(), "dtype": held.dtype}
        tensor = torch.Tensor._make_wrapper_subclass(cls, held.shape, device=GPU, **layout)
        tensor.held = held
        return tensor

    def __repr__(self):
        return f"OnGpu({self.held})"

    def __getitem__(self, index):
        return super().__getitem__(without_lists(index))

    def __setitem__(self, index, value):
        value = value if isinstance(value, torch.Tensor) else torch.tensor(value, dtype=self.dtype)
        super().__setitem__(without_lists(index), value.to(GPU) if not value.dim() else value)

    def tolist(self):
        return self.cpu().tolist()

    def numpy(self):
        raise TypeError("can't convert cuda:0 device type tensor to numpy. Use Tensor.cpu() first.")

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        kwargs, kind = dict(kwargs or {}), operation.overloadpacket
        tensors = tensors_in((args, kwargs))
        if any(tensor.dim() for tensor in tensors if not isinstance(tensor, cls)):
            if not (kind is aten.copy_ or (kind in MAY_MIX and isinstance(args[0], cls))):
                raise RuntimeError(f"Expected all tensors to be on the same device, but found the CPU in {operation}")
            if not (kind is aten.copy_ and args[2:] == (True,)):
                wait()  # a blocking copy between the host and the card

        to_host = kwargs.pop("device", GPU).type == "cpu"
        by_mask = kind is aten.index and any(index is not None and index.dtype == torch.bool for index in args[1])
        if to_host and kind is aten._to_copy or kind in WAITING or by_mask:
            wait()
        held_args, held_kwargs = tree_map(lambda value: getattr(value, "held", value), (args, kwargs))
        result = STAND_INS.get(kind, operation)(*held_args, **held_kwargs)

        if torch.Tag.inplace_view in operation.tags or "out" in kwargs:
            with torch._C._DisableTorchDispatch():
                follow_shape(kwargs.get("out", args[0]))
        given = {id(getattr(tensor, "held", tensor)): tensor for tensor in tensors} if is_mutable(operation) else {}
        if kind is aten._pack_padded_sequence:
            return cls(result[0]), result[1]
        return result if to_host else tree_map(lambda value: wrapped(value, given), result)


@functools.cache
def is_mutable(function):
    return hasattr(function, "_schema") and function._schema.is_mutable


def wrapped(value, given):
    return given[id(value)] if id(value) in given else OnGpu(value)


def follow_shape(tensors):
    """After an operation that reshaped the held tensor in place."""
    for tensor in tensors_in(tensors):
        if (tensor.shape, tensor.stride()) != (tensor.held.shape, tensor.held.stride()):
            tensor.data = OnGpu(tensor.held)
