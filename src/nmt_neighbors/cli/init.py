"""The subcommand `init`."""

import re
from argparse import Namespace
from pathlib import Path

import yaml

from nmt_neighbors.config.layers import OWN_CONFIG, presets
from nmt_neighbors.config.load import load
from nmt_neighbors.errors import InputError, suggestion

_MORE = "\n# To compare models, add them under `systems`.\n"


def _of_preset(name: str) -> str:
    if name not in presets():
        raise InputError(f"unknown preset '{name}'; {suggestion(name, presets())}")
    return presets()[name].read_text(encoding="utf-8")


def _of_own_model(model: str, text: Path, language: str) -> str:
    if not text.expanduser().is_file():
        raise InputError(f"--text {text} is not a file: give plain text with a sentence on each line, or CoNLL-U")
    if not re.fullmatch("[a-z]{2,3}", language):
        raise InputError(f"--lang must be a code such as en or de, not '{language}'")
    name = re.sub(r"[^A-Za-z0-9_.-]+", "-", Path(model).name).strip("_.-") or "mine"
    config = {
        "name": name,
        "directions": [language],
        "corpus": {"heldout": {"files": {language: str(text)}}},
        "systems": {name: {"huggingface": model, "layers": "all"}},
    }
    load([config])
    return yaml.safe_dump(config, sort_keys=False, default_flow_style=None, allow_unicode=True, width=1000) + _MORE


def init(arguments: Namespace) -> None:
    own = (arguments.model, arguments.text)
    if any(own) and (arguments.preset or not all(own)) or (arguments.lang and not any(own)):
        raise InputError("give either --preset, or --model with --text (and --lang, if the text is not in English)")
    if any(own):
        content, next_step = _of_own_model(arguments.model, arguments.text, arguments.lang or "en"), "Now"
    else:
        content, next_step = _of_preset(arguments.preset or "demo"), "Edit it, then"
    try:
        with OWN_CONFIG.open("x", encoding="utf-8") as stream:
            stream.write(content)
    except FileExistsError as error:
        raise InputError(f"{OWN_CONFIG} exists already: edit it, or move it away first") from error
    print(f"Wrote {OWN_CONFIG}. {next_step}: nmt-neighbors run --cores 2")
