"""Loading a Hugging Face model with all its weights, and without running any code that comes with it."""

import contextlib
import re
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import torch
import transformers

from nmt_neighbors.errors import InputError
from nmt_neighbors.models import huggingface_adapter
from nmt_neighbors.models.huggingface_files import ADAPTER_FILES, adapter_of, read_json, require_whole
from nmt_neighbors.models.sources import HuggingFaceFolder

transformers.logging.set_verbosity_error()  # its report on the weights would stand beside ours, which decides
transformers.logging.disable_progress_bar()
_OPTIONS = {"local_files_only": True, "trust_remote_code": False}
_UNSTATED_LIMIT = 1024
_COMMON_HEAD = re.compile(r"(\w+\.)?(pooler|lm_head|embed_out|cls|head|classifier|score)\.")


@contextlib.contextmanager
def refusing(fault: str) -> Iterator[None]:
    """Turn any failure into an error for the user. Each family has its own, and the tokenizers' is a bare Exception."""
    try:
        yield
    except (InputError, MemoryError, torch.OutOfMemoryError):
        raise
    except Exception as error:
        raise InputError(f"{fault} ({type(error).__name__}: {' '.join(str(error).split())[:500]})") from error


def _require_no_own_code(folder: Path, config: Any) -> None:
    """transformers would quietly take a class of its own in the place of the one that comes with the model."""
    tokenizer = read_json(folder / "tokenizer_config.json")
    named = [*(config.architectures or [] if getattr(config, "auto_map", None) else [])]
    named += [tokenizer.get("tokenizer_class") or ""] if tokenizer.get("auto_map") else []
    own = [name for name in named if not hasattr(transformers, name.removesuffix("Fast"))]
    own += [path.name for path in folder.glob("tokenization_*.py") if config.model_type not in path.name]
    if own:
        raise InputError(f"{folder} needs its own code, {own[0]}, which is never run. Dump a bundle instead")


def _heads(config: Any) -> set[str]:
    """Return the names of the parts that follow the top layer, in the classes that this checkpoint may be of."""
    tasks = ("PRETRAINING", "MASKED_LM", "CAUSAL_LM", "SEQUENCE_CLASSIFICATION", "QUESTION_ANSWERING")
    classes = [getattr(transformers, f"MODEL_FOR_{task}_MAPPING").get(type(config), None) for task in tasks]
    classes += [getattr(transformers, name, None) for name in config.architectures or []]
    heads = set()
    for kind in filter(None, classes):
        with torch.device("meta"), contextlib.suppress(Exception):  # a config need not suit every head
            model = kind(config)
            if model.base_model is not model:
                heads |= {name.split(".")[0] for name in model.state_dict()} - {model.base_model_prefix}
    return heads


def _require_used(folder: Path, model: Any, unused: Iterable[str]) -> None:
    prefix = f"{model.base_model_prefix}."
    roots = {name: name.removeprefix(prefix).split(".")[0] for name in unused if not _COMMON_HEAD.match(name)}
    heads = _heads(model.config) if roots else set()
    if strange := sorted(name for name, root in roots.items() if root not in heads):
        raise InputError(
            f"{folder} has {len(strange)} weights that a {type(model).__name__} with its config.json has no place for, "
            f"such as {strange[0]}. Its states would be those of another model"
        )


def _require_loaded(folder: Path, model: Any, missing: Iterable[str]) -> None:
    def is_needed(name: str) -> bool:
        """A pooler comes after the top layer, and sinusoidal positions are computed."""
        owner = model.get_submodule(name.rpartition(".")[0])
        return "pooler" not in name and "Sinusoidal" not in type(owner).__name__

    if needed := sorted(filter(is_needed, missing)):
        raise InputError(
            f"{folder} lacks {len(needed)} of its model's weights, such as {needed[0]}; they would be random"
        )


@contextlib.contextmanager
def _without_adapter(folder: Path) -> Iterator[Path]:
    """Yield a folder of links to the other files. transformers would apply an adapter even if it did not fit."""
    with tempfile.TemporaryDirectory() as links:
        for path in folder.iterdir():
            if path.name not in ADAPTER_FILES:
                Path(links, path.name).symlink_to(path.absolute())
        yield Path(links)


def _class_of(source: HuggingFaceFolder, config: Any) -> Any:
    if source.prompt:
        return transformers.AutoModelForCausalLM
    if config.architectures and config.architectures[0].endswith("T5EncoderModel"):
        return transformers.AutoModelForTextEncoding
    return transformers.AutoModelForSeq2SeqLM if config.is_encoder_decoder else transformers.AutoModel


def _placement(source: HuggingFaceFolder, device: str) -> dict[str, Any]:
    """Return the options that put each weight, in its precision, straight where it is used."""
    spread = {} if device == "cpu" else {"device_map": "auto" if source.gpus > 1 else device}
    return {"dtype": getattr(torch, source.dtype or "float32"), **spread}


def _untrained(source: HuggingFaceFolder, config: Any, device: str) -> Any:
    """Its weights are drawn on the CPU, so that they are the same on every device."""
    torch.manual_seed(1)
    placement = _placement(source, device)
    model = _class_of(source, config).from_config(config, dtype=placement["dtype"])
    if source.gpus > 1:
        model = type(model).from_pretrained(None, config=config, state_dict=model.state_dict(), **placement)
    else:
        model.to(device)
    if (source.folder / "generation_config.json").is_file():
        model.generation_config = transformers.GenerationConfig.from_pretrained(source.folder, local_files_only=True)
    return model


def _trained(source: HuggingFaceFolder, config: Any, adapter: Path | None, device: str) -> Any:
    with _without_adapter(source.folder) as folder:
        options = {"output_loading_info": True, "ignore_mismatched_sizes": True, **_placement(source, device)}
        model, report = _class_of(source, config).from_pretrained(folder, **options, **_OPTIONS)
    for name, stored, expected in sorted(report["mismatched_keys"]):
        raise InputError(f"{source.folder} has {name} of {list(stored)}, but its config.json asks for {list(expected)}")
    _require_loaded(source.folder, model, report["missing_keys"])
    _require_used(source.folder, model, report["unexpected_keys"])
    if adapter:
        with refusing(f"the adapter {adapter} does not fit the model {source.folder}"):
            _require_used(adapter, model, huggingface_adapter.apply(model, adapter))
    return model


def _model(source: HuggingFaceFolder, config: Any, adapter: Path | None, device: str) -> Any:
    too_large = (
        f"{source.name or source.folder} does not fit {source.gpus} GPU(s): raise its `gpus`, or set `dtype: bfloat16`"
    )
    try:
        model = _untrained(source, config, device) if source.untrained else _trained(source, config, adapter, device)
    except torch.OutOfMemoryError as error:
        raise InputError(too_large) from error
    if source.gpus > 1 and device != "cpu" and {"cpu", "disk"} & set(getattr(model, "hf_device_map", {}).values()):
        raise InputError(too_large)
    return model.eval()


def load(source: HuggingFaceFolder, device: str = "cpu") -> tuple[Any, Any]:
    """Return the tokenizer and the model."""
    require_whole(source)
    folder, adapter = source.folder, adapter_of(source)
    with refusing(
        f"{folder} does not hold a model and tokenizer that transformers can load. If a file there is cut short or "
        "damaged, copy or download the folder again"
    ):
        config = transformers.AutoConfig.from_pretrained(folder, **_OPTIONS)
        _require_no_own_code(folder, config)
        model = _model(source, config, adapter, device)
        config.name_or_path = source.name or config.name_or_path  # transformers mends some tokenizers by their name
        has_own_tokenizer = adapter and (adapter / "tokenizer_config.json").is_file()
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            adapter if has_own_tokenizer else folder, config=config, **_OPTIONS
        )
    return tokenizer, model


def longest_input(tokenizer: Any, model: Any) -> int:
    """Return the model's longest input in pieces, with the special symbols."""
    config = model.config
    limits = [tokenizer.model_max_length, getattr(config, "max_position_embeddings", None)]
    limits += [getattr(config, f"max_{side}_position_embeddings", None) for side in ("encoder", "decoder")]
    positions = getattr(getattr(model, "embeddings", None), "position_embeddings", None)
    if getattr(positions, "padding_idx", None) is not None:  # RoBERTa and its kin count on from their padding's id
        limits.append(len(positions.weight) - positions.padding_idx - 1)  # type: ignore[union-attr]
    if getattr(config, "attention_type", None) == "block_sparse":  # BigBird gives that up for good at a shorter line
        limits.append((5 + 2 * config.num_random_blocks) * config.block_size)
    # A tokenizer without a limit states an enormous one, and XLNet's config states -1.
    return min((limit for limit in limits if limit and 0 < limit < 1_000_000), default=_UNSTATED_LIMIT)
