"""Importing this makes any build of torch act as if it had one GPU. PRETEND_GPU_GUARD is guard.cpp, compiled."""

import ctypes
import os
from types import SimpleNamespace

import torch
from pretend_tensor import GPU, OnGpu, aten, wait

ctypes.CDLL(os.environ["PRETEND_GPU_GUARD"])
torch.autograd.set_multithreading_enabled(False)
torch.__future__.set_overwrite_module_params_on_conversion(True)  # a parameter's class cannot change in place
_KERNELS = torch.library.Library("aten", "IMPL")


def _make_on_gpu(operation):
    def kernel(*args, **kwargs):
        if os.environ.get("PRETEND_GPU_FAULT") == "no kernels":
            raise RuntimeError("CUDA error: no kernel image is available for execution on the device")
        kwargs |= {"device": torch.device("cpu"), "pin_memory": False}
        return OnGpu(operation(*args, **kwargs))

    _KERNELS.impl(operation, kernel, "CUDA")


def _through_the_host(make):
    def made(data, *args, device=None, **kwargs):
        if isinstance(data, torch.Tensor):
            return make(data, *args, device=device, **kwargs)
        return make(data, *args, **kwargs).to(device)

    torch.jit._builtins._register_builtin(made, f"aten::{make.__name__}")  # fairseq compiles code that calls it
    return made


# Every other way of making a tensor goes through these.
for _operation in (
    aten.empty.memory_format,
    aten.empty_strided.default,
    aten.arange.default,
    aten.arange.start,
    aten.arange.start_step,
):
    _make_on_gpu(_operation)
torch.tensor, torch.as_tensor = _through_the_host(torch.tensor), _through_the_host(torch.as_tensor)
torch.Tensor.pin_memory = lambda tensor: tensor
OnGpu.new_tensor = lambda like, data: torch.tensor(data, dtype=like.dtype, device=GPU)


def _plain_attention(query, key, value, attn_mask=None, *args, **kwargs):
    if attn_mask is not None and attn_mask.dtype == torch.bool:
        attn_mask = torch.zeros_like(attn_mask, dtype=query.dtype).masked_fill(~attn_mask, -torch.inf)
    return aten._scaled_dot_product_attention_math(query, key, value, attn_mask, *args, **kwargs)[0]


if torch.version.cuda:  # that build would hand the pretend tensors to cuDNN and its fused kernels
    torch.backends.cudnn.is_acceptable = lambda tensor: False
    torch.nn.functional.scaled_dot_product_attention = _plain_attention

_PROPERTIES = SimpleNamespace(name="Pretend GPU", total_memory=2**30, major=9, minor=0)
_IDLE = "_lazy_init set_device empty_cache reset_peak_memory_stats get_rng_state set_rng_state"
vars(torch.cuda).update(
    {name: lambda *args: None for name in _IDLE.split()},
    is_available=lambda: True,
    is_bf16_supported=lambda **kwargs: True,
    is_current_stream_capturing=lambda: False,
    device_count=lambda: 1,
    current_device=lambda: 0,
    get_device_properties=lambda *args: _PROPERTIES,
    get_device_capability=lambda *args: (9, 0),
    mem_get_info=lambda *args: (2**31, 2**31),
    max_memory_reserved=lambda: 0,
    synchronize=wait,
)
