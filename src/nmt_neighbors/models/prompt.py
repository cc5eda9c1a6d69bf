"""A prompt's template: its placeholders, and the text that it puts around a source sentence."""

import string

from nmt_neighbors.errors import InputError, suggestion
from nmt_neighbors.identity import languages_of
from nmt_neighbors.languages import english_name

_LANGUAGES = ("source_language", "target_language")
_BRACES = "For a brace of the prompt's own, write {{ or }}"
# What `init` writes, for a model with and without a chat template
FOR_CHAT = "Translate this from {source_language} into {target_language}. Give only the translation.\n\n{source}"
TO_CONTINUE = (
    "Translate from {source_language} into {target_language}.\n{source_language}: {source}\n{target_language}:"
)


def placeholders(template: str) -> set[str]:
    """Return those that the template has, or refuse it."""
    try:
        fields = [field for _, *field in string.Formatter().parse(template) if field[0] is not None]
    except ValueError as error:
        raise InputError(f"the prompt has a brace without its partner. {_BRACES}") from error
    for name, form, conversion in fields:
        if name not in ("source", *_LANGUAGES) or form or conversion:
            written = f"{name}{f'!{conversion}' if conversion else ''}{f':{form}' if form else ''}"
            hint = suggestion(str(name), ("source", *_LANGUAGES))
            raise InputError(f"the prompt has the unknown placeholder {{{written}}}; {hint} {_BRACES}")
    names = {str(name) for name, _, _ in fields}
    if "source" not in names:
        raise InputError("the prompt needs {source}, where the sentence is to stand")
    return names


def filled(template: str, direction: str, names: dict[str, str], source: str) -> str:
    """Return the prompt. `names` are the config's `language_codes`, which go before the languages' English names."""
    used = placeholders(template)
    languages = zip(_LANGUAGES, languages_of(direction), strict=False)
    named = {key: names.get(language) or english_name(language) for key, language in languages if key in used}
    return template.format(source=source, **named)
