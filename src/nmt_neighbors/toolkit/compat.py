"""Import this before anything from fairseq. It makes the makers' 0.12.2 run on newer Pythons and torch."""

import argparse
import collections
import dataclasses
import logging
import os
import warnings
from typing import Any
from unittest import mock

import torch

from nmt_neighbors.errors import InputError
from nmt_neighbors.toolkit.install import is_installed, obstacles

if not is_installed():
    raise InputError("; ".join(obstacles()) or "fairseq is not installed: run `nmt-neighbors setup`")


def _import_fairseq() -> None:
    """Import fairseq, making its config objects hashable, as Python 3.11 demands of field defaults."""
    process = dataclasses._process_class  # type: ignore[attr-defined]

    def process_and_hash(cls: type, *args: Any, **kwargs: Any) -> type:
        made = process(cls, *args, **kwargs)
        if made.__module__.startswith("fairseq.") and made.__hash__ is None:
            made.__hash__ = object.__hash__
        return made

    logging.getLogger("fairseq").setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", r"\s*'config' is validated")
    warnings.filterwarnings("ignore", module=r"fairseq|hydra")
    warnings.filterwarnings(
        "ignore", r"Support for mismatched key_padding_mask|`torch.nn.utils.weight_norm|\s*.strict. flag"
    )
    with mock.patch.object(dataclasses, "_process_class", process_and_hash):
        import fairseq  # noqa: F401


def _remove_fast_path() -> None:
    """Remove the encoder's fast path, which calls a private torch kernel whose signature has changed."""
    from fairseq.modules.transformer_layer import TransformerEncoderLayerBase

    build = TransformerEncoderLayerBase.__init__

    def build_plain(layer: Any, *args: Any, **kwargs: Any) -> None:
        build(layer, *args, **kwargs)
        layer.can_use_fastpath = False
        for name, _ in list(layer.named_parameters(recurse=False)):
            delattr(layer, name)

    TransformerEncoderLayerBase.__init__ = build_plain
    TransformerEncoderLayerBase._load_from_state_dict = torch.nn.Module._load_from_state_dict


def _allow_checkpoint_classes() -> None:
    """Let torch load these classes from a checkpoint, and no others. They only hold data."""
    import numpy as np
    from fairseq.logging import meters

    os.environ.pop("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", None)
    kinds = [meters.AverageMeter, meters.StopwatchMeter, meters.TimeMeter]
    scalar = np.float64(0).__reduce__()[0]
    torch.serialization.add_safe_globals(
        [
            argparse.Namespace,
            collections.defaultdict,
            np.dtype,
            *(type(np.dtype(name)) for name in ("float32", "float64", "int32", "int64")),
            scalar,
            (scalar, "numpy.core.multiarray.scalar"),
            *kinds,
            *((kind, f"fairseq.meters.{kind.__name__}") for kind in kinds),  # where fairseq 0.9 kept them
        ]
    )


_import_fairseq()
_remove_fast_path()
_allow_checkpoint_classes()
