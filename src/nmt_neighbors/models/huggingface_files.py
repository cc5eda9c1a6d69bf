"""What the files of a Hugging Face folder show, without loading the model."""

import json
import re
from pathlib import Path
from typing import Any

from nmt_neighbors.errors import InputError
from nmt_neighbors.models.sources import HuggingFaceFolder

ADAPTER_CONFIG = "adapter_config.json"
ADAPTER_FILES = (ADAPTER_CONFIG, "adapter_model.safetensors", "adapter_model.bin")
_TOKENIZER_CONFIG = "tokenizer_config.json"
DESCRIBING_FILES = ("config.json", _TOKENIZER_CONFIG, "chat_template.jinja", ADAPTER_CONFIG)
_WEIGHTS = (".safetensors", ".bin", ".pt", ".pth")
# In the order in which transformers looks for them
_ENTRIES = ("model.safetensors", "model.safetensors.index.json", "pytorch_model.bin", "pytorch_model.bin.index.json")
# A training's state, and the same model in another format or precision
_NOT_FURTHER_WEIGHTS = re.compile(
    r"(training_args|optimizer|scheduler|scaler|rng_state(_\d+)?)\.\w+|consolidated[\w.-]*|openvino_\w+\.bin"
    r"|(pytorch_)?model\.(fp|bf)\d+[\w.-]*|(checkpoint-\d+|onnx|openvino|coreml|original|\.[^/]*)/.*"
)


def read_json(path: Path) -> dict[str, Any]:
    """Return an empty map if there is no such file."""
    try:
        return json.loads(path.read_bytes()) if path.is_file() else {}
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON ({error}): copy or download it again") from error


def is_folder(model: str) -> bool:
    """Return whether the setting is a path, and not a name on the hub."""
    return Path(model).expanduser().is_dir() or model.startswith((".", "/", "~")) or model.count("/") > 1


def base_of_adapter(folder: Path) -> str | None:
    """Return the name or path of the base model, if the folder holds only an adapter."""
    if (folder / "config.json").is_file():
        return None
    return read_json(folder / ADAPTER_CONFIG).get("base_model_name_or_path")


def _unused_weights(folder: Path, adapter: Path | None) -> list[str]:
    entry = next((name for name in _ENTRIES if (folder / name).is_file()), "")
    used = set(read_json(folder / entry).get("weight_map", {}).values()) if entry.endswith(".json") else {entry}
    if "safetensors" in entry:  # many folders have the same weights in torch's format too
        used |= {path.name for path in folder.glob("pytorch_model*.bin")}
    unused = []
    for path in sorted(path for path in folder.rglob("*") if path.suffix in _WEIGHTS):
        name = path.relative_to(folder).as_posix()
        is_the_adapter = adapter and path.name in ADAPTER_FILES and path.parent.samefile(adapter)
        is_another_model = path.parent != folder and (path.parent / "config.json").is_file()
        if not (name in used or is_the_adapter or is_another_model or _NOT_FURTHER_WEIGHTS.fullmatch(name)):
            unused.append(name)
    return unused


def adapter_of(source: HuggingFaceFolder) -> Path | None:
    """Return the adapter that the config names, or else the one that lies beside the model's own weights."""
    return source.adapter or (source.folder if (source.folder / ADAPTER_CONFIG).is_file() else None)


def require_whole(source: HuggingFaceFolder) -> None:
    """Refuse a folder that is no model, or that holds weights which would not be used."""
    folder, adapter = source.folder, adapter_of(source)
    if base := base_of_adapter(folder):
        raise InputError(f"{folder} holds only an adapter: give it as `adapter`, with its base {base} as `model`")
    if not (folder / "config.json").is_file():
        raise InputError(f"{folder} is not a Hugging Face model: it has no config.json")
    if adapter and not ((adapter / ADAPTER_CONFIG).is_file() and any(adapter.glob("adapter_model.*"))):
        raise InputError(f"{adapter} is not an adapter of peft's: it needs {ADAPTER_CONFIG} and {ADAPTER_FILES[1]}")
    if source.prompt and has_decoder(folder):
        raise InputError(
            f"{source.name or folder} has an encoder and a decoder, so it takes a `prefix`, and no `prompt`"
        )
    if source.chat and not has_chat_template(
        adapter if adapter and (adapter / _TOKENIZER_CONFIG).is_file() else folder
    ):
        raise InputError(f"{source.name or folder} has no chat template: leave out `chat`")
    if unused := _unused_weights(folder, adapter):
        raise InputError(
            f"{folder} holds weights that would not be used: {', '.join(unused)}. If they are an adapter of peft's, "
            f"name its folder, with its {ADAPTER_CONFIG}, as `adapter`. If they are no part of the model, move them out"
        )


def has_decoder(folder: Path) -> bool:
    config = read_json(folder / "config.json")
    name = "".join(config.get("architectures") or [])
    is_seq2seq = config.get("is_encoder_decoder", name.endswith(("ForConditionalGeneration", "MTModel")))
    return bool(is_seq2seq) and not name.endswith("EncoderModel")


def is_language_model(folder: Path) -> bool:
    """Return whether the model is a decoder-only one."""
    names = read_json(folder / "config.json").get("architectures") or []
    return not has_decoder(folder) and any(name.endswith(("ForCausalLM", "LMHeadModel")) for name in names)


def has_chat_template(folder: Path) -> bool:
    return (folder / "chat_template.jinja").is_file() or bool(
        read_json(folder / _TOKENIZER_CONFIG).get("chat_template")
    )


def weights_megabytes(source: HuggingFaceFolder) -> float:
    """Return the size of the weights in the precision in which they will run."""
    config = read_json(source.folder / "config.json")
    stored = str(config.get("dtype") or config.get("torch_dtype") or "float32")
    files = list(source.folder.glob("model*.safetensors")) or list(source.folder.glob("pytorch_model*.bin"))
    ratio = (2 if source.dtype == "bfloat16" else 4) / (2 if stored.endswith("16") else 4)
    return ratio * sum(file.stat().st_size for file in files) / 1e6
