"""What a language's code says about its text."""

import functools

_DOTLESS_I = ("tr", "az", "crh", "gag")  # Turkic languages in Latin script, in which I is the capital of ı


@functools.cache
def short_code(language: str) -> str:
    """The two-letter code, by which Moses, parsers and wordnets know a language, if it has one: `de` for `deu`."""
    if len(language) != 3:
        return language
    import langcodes

    code = str(langcodes.Language.get(language).prefer_macrolanguage().language)
    return code if len(code) == 2 else language


def has_dotless_i(language: str) -> bool:
    return short_code(language) in _DOTLESS_I


def lower(text: str, language: str) -> str:
    if has_dotless_i(language):
        text = text.replace("I", "ı").replace("İ", "i")
    return text.lower()
