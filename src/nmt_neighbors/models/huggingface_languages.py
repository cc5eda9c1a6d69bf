"""Telling a multilingual model which languages to read and write. Each family has its own way."""

import copy
import inspect
import re
from collections.abc import Collection
from typing import Any, NamedTuple

from nmt_neighbors.errors import InputError
from nmt_neighbors.identity import languages_of, source_of, target_of
from nmt_neighbors.languages import code_among, short_code

_PREFIX_TAGS = {"marian": ">>{}<<", "t5": "<2{}>"}  # by the model's type; the second is MADLAD-400's
_ANY_TAG = re.compile(r"[a-z]{3}_[A-Z][a-z]{3}|[a-z]{2}_[A-Z]{2}|__[a-z]{2,3}__|<2[a-z]{2,3}>|>>\w+<<")


class Languages(NamedTuple):
    prefix: str  # with the tag of the target language, if the model needs one there
    target_tokenizer: Any
    generation: dict[str, int] = {}  # the options of `generate` that choose the language
    inputs: dict[str, int] = {}  # the encoder's own arguments for the language
    has_target_tag: bool = False


def _special_symbols(tokenizer: Any) -> set[str]:
    return (set(tokenizer.all_special_tokens) | set(tokenizer.get_added_vocab())) & tokenizer.get_vocab().keys()


def _tags_in_vocabulary(tokenizer: Any, form: str) -> list[str]:
    pattern = re.compile(form.format(r"(\w+)"))
    return sorted(match[1] for match in map(pattern.fullmatch, tokenizer.get_vocab()) if match)


def _with_tag(prefix: str, form: str, codes: Collection[str], target: str | None, given: dict[str, str]) -> str:
    """Put a tag such as >>deu<< before the prefix, as a model with several target languages had it in training."""
    tagged = re.match(form.format(r"(\w+)"), prefix)
    if tagged and tagged[1] in codes:
        return prefix
    wanted = tagged[1] if tagged else given.get(target or "", target or "").strip("<>").removeprefix("2")
    alike = [code for code in codes if short_code(code.split("_")[0]) == short_code(wanted)]
    matching = [wanted] if wanted in codes else alike
    if tagged or len(matching) != 1:
        setting = f"language_codes.{target}" if target and not tagged else "`prefix`"
        tags = ", ".join(map(form.format, codes))
        raise InputError(f"the model needs a tag for its target language: set {setting} to one of {tags}")
    return f"{form.format(matching[0])} {prefix}".strip()


def _fsmt_target_tokenizer(tokenizer: Any, direction: str) -> Any:
    """Return a tokenizer for translations, which FSMT's own reads by the source's vocabulary."""
    own = [tokenizer.src_lang, tokenizer.tgt_lang]
    if any(short_code(ours) != theirs for ours, theirs in zip(languages_of(direction), own, strict=False)):
        raise InputError(f"the model translates {'-'.join(own)}, not {direction}: set the system's `directions`")
    target = copy.copy(tokenizer)
    target.src_lang = tokenizer.tgt_lang
    target.encoder = {piece: symbol for symbol, piece in tokenizer.decoder.items()}
    return target


def _set_tags(tokenizer: Any, model_type: str, direction: str, given: dict[str, str]) -> dict[str, int]:
    """Set the tokenizer's languages, prove that it writes their tags, and return the option for `generate`."""
    known = set(getattr(tokenizer, "lang_code_to_id", ())) or _special_symbols(tokenizer)
    codes = [code_among(known, language, given) for language in languages_of(direction)]
    tokenizer.src_lang, tokenizer.tgt_lang = codes[0], codes[-1]
    source, target = (
        getattr(tokenizer, "lang_code_to_id", {}).get(code) or tokenizer.convert_tokens_to_ids(code)
        for code in (codes[0], codes[-1])
    )
    fed, predicted = tokenizer("a")["input_ids"], tokenizer(text_target="a")["input_ids"]
    # The first mBART ends a sentence with its tag, and starts decoding with it. Its successors force it first.
    may_end_with_it = model_type in ("mbart", "plbart")
    if source == fed[0] and target in predicted[:2]:
        return {"forced_bos_token_id": target}
    if may_end_with_it and (source, target) == (fed[-1], predicted[-1]):
        return {"decoder_start_token_id": target}
    raise InputError(
        f"{type(tokenizer).__name__} does not put the tags {' and '.join(codes)} where the model needs them: upgrade "
        "transformers, and remove `legacy_behaviour` from tokenizer_config.json if it is there"
    )


def _own_inputs(encoder: Any, tokenizer: Any, language: str, given: dict[str, str]) -> dict[str, int]:
    """Return a value for each of the encoder's arguments that concerns language."""
    config: Any = getattr(encoder, "config", None)
    inputs = {}
    for name in (name for name in inspect.signature(encoder.forward).parameters if "lang" in name):
        if name == "langs":  # XLM's and FlauBERT's language embeddings
            if config.use_lang_emb and config.n_langs > 1:
                numbers = getattr(config, "lang2id", None) or getattr(tokenizer, "lang2id", None)
                numbers = numbers or {str(number): number for number in range(config.n_langs)}
                inputs[name] = int(numbers[code_among(numbers, language, given)])
        elif name == "lang_ids" and hasattr(config, "languages"):  # X-MOD's adapters
            inputs[name] = list(config.languages).index(code_among(config.languages, language, given))
        else:
            raise InputError(f"a {type(encoder).__name__} takes `{name}`, and we do not know what to give it")
    return inputs


def may_read_several(tokenizer: Any, model_type: str, languages: Languages) -> bool:
    """FSMT is of one pair, and so is Marian unless it has tags and a group of source languages."""
    if model_type != "marian":
        return model_type != "fsmt"
    source = str(getattr(tokenizer, "source_lang", None) or "")  # a user may have trained it with any tokenizer
    return languages.has_target_tag and len(short_code(source)) != 2


def choose(tokenizer: Any, model: Any, encoder: Any, direction: str, prefix: str, given: dict[str, str]) -> Languages:
    """Tell the model its languages in every way that it has. `given` is the config's `language_codes`."""
    model_type, languages = model.config.model_type, Languages(prefix, tokenizer)
    form = _PREFIX_TAGS.get(model_type)
    if form and (codes := _tags_in_vocabulary(tokenizer, form)):
        return languages._replace(
            prefix=_with_tag(prefix, form, codes, target_of(direction), given), has_target_tag=True
        )
    if type(tokenizer).__name__ == "FSMTTokenizer":
        languages = languages._replace(target_tokenizer=_fsmt_target_tokenizer(tokenizer, direction))
    elif hasattr(tokenizer, "src_lang"):
        languages = languages._replace(generation=_set_tags(tokenizer, model_type, direction, given))
    elif encoder is not model:
        tags = sorted(filter(_ANY_TAG.fullmatch, _special_symbols(tokenizer)))
        if len(tags) > 1 and not set(tags) & set(prefix.split()):
            raise InputError(
                f"the model has language tags, such as {tags[0]}, and {type(tokenizer).__name__} does not write them. "
                "If one belongs before each sentence, give it as `prefix`. Otherwise dump a bundle"
            )
    languages = languages._replace(inputs=_own_inputs(encoder, tokenizer, source_of(direction), given))
    if given and not (languages.generation or languages.inputs):
        raise InputError(f"this {model_type} model is not told any language, so its `language_codes` would not be used")
    return languages
