"""Loading a fairseq checkpoint without running anything that is stored in it."""

import argparse
import io
import pickle
import re
from pathlib import Path
from typing import Any

import nmt_neighbors.toolkit.plugin  # noqa: F401

# isort: split
import torch
from fairseq import checkpoint_utils
from fairseq.data import Dictionary
from fairseq.models import ARCH_MODEL_NAME_REGISTRY
from fairseq.tasks.translation import TranslationConfig, TranslationTask

from nmt_neighbors.errors import InputError
from nmt_neighbors.files.text import read_lines
from nmt_neighbors.toolkit.tasks import plain_options

_MODELS = ("two_stack_lstm", "lstm", "transformer", "fconv")
# fairseq passes the text of such options to eval(), and these are the only forms that it documents.
_EVALUATED = re.compile(r"(en|de)coder_(layers|attention|layers_to_keep)|adaptive_.*cutoff")
_HARMLESS = re.compile(r"(?!.*\*\s*\*)(?:True|False|None|\d{1,6}(?!\d)|[\s()\[\],*+])*", re.S)


def read_dictionary(path: Path) -> Dictionary:
    lines = [line for line in read_lines(path) if line.strip()]
    if not lines:
        raise InputError(f"{path} is empty: give the dictionary that the model was trained with")
    try:
        return Dictionary.load(io.StringIO("\n".join(lines), newline="\n"))
    except (ValueError, RuntimeError) as error:
        raise InputError(f"{path} is not a fairseq dictionary, with `<piece> <count>` on each line: {error}") from error


def _model_options(path: Path, state: dict[str, Any]) -> argparse.Namespace:
    options = plain_options(state["cfg"]["model"])
    for side in ("encoder", "decoder", "quant_noise"):  # as hydra-train nests them
        if isinstance(options.get(side), dict):
            options |= {f"{side}_{name}": value for name, value in options.pop(side).items()}
    options["arch"] = arch = options.get("arch") or options.get("_name")
    if ARCH_MODEL_NAME_REGISTRY.get(arch) not in _MODELS:
        raise InputError(
            f"{path} holds a '{arch}'; the supported models are {', '.join(_MODELS)}. Dump a bundle instead"
        )
    for name, value in options.items():
        if _EVALUATED.fullmatch(name) and not _HARMLESS.fullmatch(str(value)):
            raise InputError(f"{path} is refused: fairseq would run its option {name}={value!r} as code")
    options.pop("_name", None)
    return argparse.Namespace(**options | {"encoder_embed_path": None, "decoder_embed_path": None})


def read(checkpoint: Path) -> dict[str, Any]:
    """Return the checkpoint's weights and config."""
    try:
        return checkpoint_utils.load_checkpoint_to_cpu(str(checkpoint))
    except pickle.UnpicklingError as error:
        culprit = re.search(r"GLOBAL (\S+)", str(error))
        reason = f"loading it would call {culprit[1]}" if culprit else "it is not plain weights and settings"
        raise InputError(f"{checkpoint} is refused: {reason}") from error
    except (KeyError, TypeError, RuntimeError, EOFError, OSError, IndexError) as error:
        raise InputError(f"{checkpoint} is not a whole fairseq checkpoint ({error!r})") from error


def build(checkpoint: Path, state: dict[str, Any], dictionaries: list[Any], paths: list[Path], untrained: bool) -> Any:
    """Return the model, ready for inference. `untrained` leaves it with seeded initial weights."""
    options = _model_options(checkpoint, state)
    # Early saves by 0.12.2 carry spare weights for an inference path that is switched off here.
    weights = {
        name: value
        for name, value in state["model"].items()
        if not re.search(r"layers\.\d+\.(in_proj|out_proj|fc1|fc2)_(weight|bias)$", name)
    }
    for side, path, dictionary in zip(("encoder", "decoder"), paths, dictionaries, strict=True):
        rows = len(weights.get(f"{side}.embed_tokens.weight", dictionary))
        if rows != len(dictionary):
            raise InputError(
                f"{path} has {len(dictionary)} symbols but the {side} of {checkpoint} has {rows}: "
                "give the dictionary that it was trained with"
            )
    torch.manual_seed(1)
    model = TranslationTask(TranslationConfig(), *dictionaries).build_model(options)
    try:
        if not untrained:
            model.load_state_dict(weights, strict=True, model_cfg=options)
    except RuntimeError as error:
        raise InputError(f"the weights of {checkpoint} do not fit fairseq's {options.arch}: {error}") from error
    return model.eval()
