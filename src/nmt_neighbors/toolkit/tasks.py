"""How the task that a fairseq checkpoint was trained with feeds its sentences. Two tasks are reproduced."""

import argparse
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import nmt_neighbors.toolkit.compat  # noqa: F401

# isort: split
from fairseq.data.multilingual.multilingual_utils import augment_dictionary, get_lang_tok
from fairseq.tasks.translation import TranslationConfig
from omegaconf import OmegaConf

from nmt_neighbors.errors import InputError
from nmt_neighbors.files.text import read_lines
from nmt_neighbors.identity import languages_of
from nmt_neighbors.languages import code_among, short_code

_MULTILINGUAL = "translation_multi_simple_epoch"
_NOT_REPRODUCED = ("enable_lang_ids", "prepend_bos")  # options of that task
_REPRODUCED = {"bpe": ("subword_nmt", "fastbpe", "sentencepiece"), "tokenizer": ("moses", "space")}


@dataclass(frozen=True)
class Tags:
    """The language tags around a sentence, as symbols of the dictionaries."""

    before_source: tuple[str, ...] = ()
    before_target: tuple[str, ...] = ()
    source_end: str = "</s>"
    decoder_start: str = "</s>"
    notes: list[str] = field(default_factory=list)
    source_names_the_target: bool = False
    is_one_of_several_sources: bool = False


def plain_options(stored: Any) -> dict[str, Any]:
    """Return a section of a checkpoint's config as a dict."""
    if OmegaConf.is_config(stored):
        stored = OmegaConf.to_container(stored)
    return dict(vars(stored) if isinstance(stored, argparse.Namespace) else stored or {})


def _as_list(value: Any) -> list[str]:
    return value.split(",") if isinstance(value, str) else list(value or [])


def _require_direction(path: Path, task: dict[str, Any], direction: str, given: dict[str, str]) -> None:
    """Only a two-letter code is compared, since many models call their sides `src` and `tgt`."""
    stored = [task.get("source_lang") or "", task.get("target_lang") or ""]
    for ours, theirs in zip(languages_of(direction), stored, strict=False):
        if len(theirs) == 2 and given.get(ours, short_code(ours)) != theirs:
            raise InputError(
                f"{path} translates {'-'.join(stored)}, not {direction}: set the system's `directions`. If '{theirs}' "
                f"is its name for '{ours}', set language_codes.{ours}"
            )


def _languages(path: Path, task: dict[str, Any], lang_dict: Path | None) -> list[str]:
    """Return the model's languages, in the order in which their tags were added to the dictionaries."""
    if lang_dict:
        return [line.strip() for line in read_lines(lang_dict) if line.strip()]
    if task.get("lang_dict"):
        raise InputError(f"{path} was trained with --lang-dict {task['lang_dict']}: give that file as `lang_dict`")
    paired = sorted({language for pair in _as_list(task["lang_pairs"]) for language in pair.split("-")})
    return _as_list(task.get("langs")) or paired


def _multilingual(path: Path, task: dict[str, Any], codes: list[str]) -> Tags:
    asked = task.get("encoder_langtok"), "tgt" if task.get("decoder_langtok") else None
    of_source, of_target = (task.get("langtoks") or {}).get("main", asked)
    if of_source and not of_source.startswith("src") and len(codes) == 1:
        raise InputError(f"the encoder of {path} is told the target language: give a direction such as en-de")

    def tag(code: str, spec: str | None) -> tuple[str, ...]:
        return (get_lang_tok(code, task["lang_tok_style"], spec),) if spec else ()

    source, target = tag(codes[0 if str(of_source).startswith("src") else -1], of_source), tag(codes[-1], of_target)
    is_trained = len(codes) == 1 or "-".join(codes) in _as_list(task["lang_pairs"])
    notes = [] if is_trained else [f"It was not trained on {'-'.join(codes)}, so this direction is zero-shot."]
    sources = {pair.split("-")[0] for pair in _as_list(task["lang_pairs"])}
    tags = Tags(
        notes=notes,
        source_names_the_target=bool(of_source) and not str(of_source).startswith("src"),
        is_one_of_several_sources={codes[0]} < sources,
    )
    if task.get("lang_tok_replacing_bos_eos"):
        return replace(tags, source_end=(*source, "</s>")[0], decoder_start=(*target, "</s>")[0])
    return replace(tags, before_source=source, before_target=target)


def tags_of(
    path: Path, config: Any, dictionaries: list[Any], direction: str, given: dict[str, str], lang_dict: Path | None
) -> Tags:
    """Return the checkpoint's tags, and add them to the dictionaries as its task did. Refuse any other task."""
    for section, reproduced in _REPRODUCED.items():
        if (name := plain_options(config.get(section)).get("_name")) and name not in reproduced:
            raise InputError(f"{path} was trained with --{section} {name}, which we do not reproduce. Dump a bundle")
    task = plain_options(config["task"])
    name = task.get("_name") or task.get("task")
    if name not in ("translation", _MULTILINGUAL):
        raise InputError(
            f"{path} was trained with the task '{name}'; we reproduce translation and {_MULTILINGUAL}. Dump a bundle"
        )
    is_dataclass = name == "translation" and not isinstance(config["task"], argparse.Namespace)
    foreign = task.keys() - {each.name for each in fields(TranslationConfig)} if is_dataclass else _NOT_REPRODUCED
    if options := sorted(option for option in foreign if task.get(option)):
        raise InputError(f"{path} was trained with the option {options[0]}, which we do not reproduce. Dump a bundle")
    if name == "translation":
        if lang_dict:
            raise InputError(f"{path} is not multilingual, so its `lang_dict` would not be used")
        _require_direction(path, task, direction, given)
        return Tags()
    languages = _languages(path, task, lang_dict)
    for dictionary in dictionaries:
        specs = _as_list(task.get("langtoks_specs")) or ["main"]
        augment_dictionary(dictionary, languages, task["lang_tok_style"], specs, task.get("extra_data"))
    return _multilingual(path, task, [code_among(languages, language, given) for language in languages_of(direction)])
