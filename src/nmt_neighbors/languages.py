"""What a language's code says about its text."""

import functools
from collections.abc import Collection

from nmt_neighbors.errors import InputError

_DOTLESS_I = ("tr", "az", "crh", "gag")  # Turkic languages in Latin script, in which I is the capital of ı


@functools.cache
def short_code(language: str) -> str:
    """The two-letter code, by which Moses, parsers and wordnets know a language, if it has one: `de` for `deu`."""
    if len(language) != 3 or not (language.isascii() and language.isalpha()):
        return language
    import langcodes

    code = str(langcodes.Language.get(language).prefer_macrolanguage().language)
    return code if len(code) == 2 else language


@functools.cache
def is_written_without_spaces(language: str) -> bool:
    import langcodes

    script = langcodes.Language.get(language).maximize().script
    return script in ("Hans", "Hant", "Hani", "Jpan", "Thai", "Laoo", "Khmr", "Mymr")


def english_name(language: str) -> str:
    import langcodes

    known = langcodes.Language.get(short_code(language))
    if known.display_name().startswith("Unknown"):
        raise InputError(f"the name of the language '{language}' is not known: give it as language_codes.{language}")
    return known.display_name()


def code_among(known: Collection[str], language: str, given: dict[str, str]) -> str:
    """Return a model's own name for the language, such as de_DE. `given` is the config's `language_codes`."""
    wanted = given.get(language, language)
    matching = [wanted] if wanted in known else [code for code in known if short_code(wanted) == code.split("_")[0]]
    matching = matching or [code for code in known if wanted == code.split("_")[0]]
    if len(matching) != 1:
        alike = [code for code in sorted(known) if code[0] == language[0]] or sorted(known)
        examples = ", ".join(alike[:8])
        raise InputError(f"the model has no language '{wanted}': set language_codes.{language} ({examples}, ...)")
    return matching[0]


def has_dotless_i(language: str) -> bool:
    return short_code(language) in _DOTLESS_I


def lower(text: str, language: str) -> str:
    if has_dotless_i(language):
        text = text.replace("I", "ı").replace("İ", "i")
    return text.lower()
