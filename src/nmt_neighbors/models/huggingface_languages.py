"""Telling a multilingual model which languages to read and write. Each family has its own way."""

import copy
import re
from typing import Any, NamedTuple

from nmt_neighbors.errors import InputError
from nmt_neighbors.identity import languages_of, target_of
from nmt_neighbors.languages import short_code

_MARIAN_TAG = re.compile(r">>(\w+)<<")


class Languages(NamedTuple):
    prefix: str  # with Marian's tag, if it needs one
    target_tokenizer: Any
    generation: dict[str, int]  # the options of `generate` that choose the language


def _code(tokenizer: Any, language: str, given: dict[str, str]) -> str:
    """A multilingual model's own name for the language, such as de_DE."""
    vocabulary = tokenizer.get_vocab()
    special = set(tokenizer.all_special_tokens) | set(tokenizer.get_added_vocab())
    known = set(getattr(tokenizer, "lang_code_to_id", ())) or {code for code in special if code in vocabulary}
    wanted = given.get(language, language)
    matching = [code for code in known if {wanted, short_code(wanted)} & {code, code.split("_")[0]}]
    if len(matching) != 1:
        examples = ", ".join(sorted(code for code in known if code[0] == language[0])[:8])
        raise InputError(f"the model has no language '{wanted}': set language_codes.{language} ({examples}, ...)")
    return matching[0]


def _with_marian_tag(tokenizer: Any, prefix: str, target: str | None, given: dict[str, str]) -> str:
    """A Marian model with several target languages was trained with a tag such as >>deu<< before every sentence."""
    codes = sorted(match[1] for match in map(_MARIAN_TAG.fullmatch, tokenizer.get_vocab()) if match)
    tagged = _MARIAN_TAG.match(prefix)
    if not codes or (tagged and tagged[1] in codes):
        return prefix
    wanted = tagged[1] if tagged else given.get(target or "", target or "").strip("<>")
    alike = [code for code in codes if short_code(code.split("_")[0]) == short_code(wanted)]
    matching = [wanted] if wanted in codes else alike
    if tagged or len(matching) != 1:
        setting = f"language_codes.{target}" if target and not tagged else "`prefix`"
        tags = ", ".join(f">>{code}<<" for code in codes)
        raise InputError(f"the model needs a tag for its target language: set {setting} to one of {tags}")
    return f">>{matching[0]}<< {prefix}".strip()


def _fsmt_target_tokenizer(tokenizer: Any, direction: str) -> Any:
    """Return a tokenizer for translations, which FSMT's own reads by the source's vocabulary."""
    own = [tokenizer.src_lang, tokenizer.tgt_lang]
    if any(short_code(ours) != theirs for ours, theirs in zip(languages_of(direction), own, strict=False)):
        raise InputError(f"the model translates {'-'.join(own)}, not {direction}: set the system's `directions`")
    target = copy.copy(tokenizer)
    target.src_lang = tokenizer.tgt_lang
    target.encoder = {piece: symbol for symbol, piece in tokenizer.decoder.items()}
    return target


def choose(tokenizer: Any, direction: str, prefix: str, given: dict[str, str]) -> Languages:
    """Choose the language codes and set the tokenizer to them. `given` is the config's `language_codes`."""
    family = type(tokenizer).__name__.removesuffix("Fast")
    if family == "MarianTokenizer":
        return Languages(_with_marian_tag(tokenizer, prefix, target_of(direction), given), tokenizer, {})
    if family == "FSMTTokenizer":
        return Languages(prefix, _fsmt_target_tokenizer(tokenizer, direction), {})
    if not hasattr(tokenizer, "src_lang"):
        return Languages(prefix, tokenizer, {})
    codes = [_code(tokenizer, language, given) for language in languages_of(direction)]
    tokenizer.src_lang, tokenizer.tgt_lang = codes[0], codes[-1]
    tag = getattr(tokenizer, "lang_code_to_id", {}).get(codes[-1]) or tokenizer.convert_tokens_to_ids(codes[-1])
    # The first mBART starts decoding with the language; its successors force it after the start symbol.
    option = "decoder_start_token_id" if family == "MBartTokenizer" else "forced_bos_token_id"
    return Languages(prefix, tokenizer, {option: tag})
