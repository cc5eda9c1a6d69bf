"""The subcommand `init`."""

import contextlib
import re
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from nmt_neighbors.config.layers import OWN_CONFIG, presets
from nmt_neighbors.config.load import load
from nmt_neighbors.errors import InputError, suggestion
from nmt_neighbors.models import prompt
from nmt_neighbors.models.huggingface_files import (
    DESCRIBING_FILES,
    base_of_adapter,
    has_chat_template,
    is_folder,
    is_language_model,
)

_MORE = "\n# To compare models, add them under `systems`.\n"


def _of_preset(name: str) -> str:
    if name not in presets():
        raise InputError(f"unknown preset '{name}'; {suggestion(name, presets())}")
    return presets()[name].read_text(encoding="utf-8")


def _require_text(option: str, text: Path, language_option: str, language: str | None) -> None:
    if not text.expanduser().is_file():
        raise InputError(f"{option} {text} is not a file: give plain text with a sentence on each line, or CoNLL-U")
    if not re.fullmatch("[a-z]{2,3}", language or ""):
        raise InputError(f"{language_option} must be a code such as en or de" + f", not '{language}'" * bool(language))


def _texts(arguments: Namespace) -> dict[str, str]:
    """Return the files by language, the source first."""
    language, other = arguments.lang or "en", arguments.translation_lang
    _require_text("--text", arguments.text, "--lang", language)
    if not arguments.translation and not other:
        return {language: str(arguments.text)}
    _require_text("--translation", arguments.translation or arguments.text, "--translation-lang", other)
    if other == language:
        raise InputError(f"--translation-lang must be another language than the text's, '{language}'")
    return {language: str(arguments.text), other: str(arguments.translation or "")}


@contextlib.contextmanager
def _described(model: str) -> Iterator[Path]:
    """Yield a folder with the small files that say what kind of model it is."""
    if is_folder(model):
        yield Path(model).expanduser()
        return
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    disable_progress_bars()
    with tempfile.TemporaryDirectory() as folder:
        try:
            snapshot_download(model, allow_patterns=list(DESCRIBING_FILES), local_dir=folder)
        except Exception as error:
            print(
                f"Note: {model} could not be looked up, so add a `prompt` if it is a language model. {error}",
                file=sys.stderr,
            )
        yield Path(folder)


def _prompt_for(model: str, has_target: bool) -> dict[str, Any]:
    """Return a language model's settings. Without a target language, it reads each sentence on its own."""
    with _described(model) as folder:
        if base := base_of_adapter(folder):
            return _prompt_for(base, has_target)
        if not is_language_model(folder):
            return {}
        if has_target and has_chat_template(folder):
            return {"prompt": prompt.FOR_CHAT, "chat": True}
        return {"prompt": prompt.TO_CONTINUE if has_target else "{source}"}


class _Dumper(yaml.SafeDumper):
    """Writes a prompt on one line, with its line breaks as \\n."""

    def represent_text(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", text, style='"' if "\n" in text else None)


_Dumper.add_representer(str, _Dumper.represent_text)


def _of_own_model(model: str, texts: dict[str, str]) -> str:
    name = re.sub(r"[^A-Za-z0-9_.-]+", "-", Path(model).name).strip("_.-") or "mine"
    files, prompted = {language: file for language, file in texts.items() if file}, _prompt_for(model, len(texts) > 1)
    config: dict[str, Any] = {"name": name, "directions": ["-".join(texts)], "corpus": {"heldout": {"files": files}}}
    if len(files) > 1:
        config["across"] = True
    if len(files) > 1 and prompted:
        config["corpus"]["test"], config["translation"] = {"text": {"files": dict(files)}}, {"beam": 1}
    config["systems"] = {name: {"huggingface": {"model": model, **prompted} if prompted else model, "layers": "all"}}
    load([config])
    return (
        yaml.dump(config, Dumper=_Dumper, sort_keys=False, default_flow_style=None, allow_unicode=True, width=1000)
        + _MORE
    )


def init(arguments: Namespace) -> None:
    own = (arguments.model, arguments.text)
    of_the_text = arguments.lang or arguments.translation or arguments.translation_lang
    if any(own) and (arguments.preset or not all(own)) or (of_the_text and not any(own)):
        raise InputError("give either --preset, or --model with --text (and --lang, if the text is not in English)")
    if any(own):
        content, next_step = _of_own_model(arguments.model, _texts(arguments)), "Now"
    else:
        content, next_step = _of_preset(arguments.preset or "demo"), "Edit it, then"
    try:
        with OWN_CONFIG.open("x", encoding="utf-8") as stream:
            stream.write(content)
    except FileExistsError as error:
        raise InputError(f"{OWN_CONFIG} exists already: edit it, or move it away first") from error
    print(f"Wrote {OWN_CONFIG}. {next_step}: nmt-neighbors run --cores 2")
