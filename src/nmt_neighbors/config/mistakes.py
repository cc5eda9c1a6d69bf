"""pydantic's errors as messages that name the key and suggest a cure."""

from collections.abc import Sequence
from typing import Any, get_args, get_origin

from nmt_neighbors.config.settings import Config
from nmt_neighbors.config.values import Section
from nmt_neighbors.errors import suggestion

_EXPECTED = {  # by the start of the error's type
    "int": "a whole number",
    "float": "a number with a decimal point, not a comma",
    "bool": "true or false",
    "string": "text",
    "list": "a list",
    "dict": "a map of settings",
    "model": "a map of settings",
}


def _section_in(annotation: Any) -> type[Section] | None:
    if isinstance(annotation, type) and issubclass(annotation, Section):
        return annotation
    return next(filter(None, map(_section_in, get_args(annotation))), None)


def settings_under(keys: Sequence[str]) -> list[str]:
    """Return the keys that a section may have. There are none where users choose the names."""
    section: type[Section] | None = Config
    has_free_names = False
    for key in keys:
        if has_free_names:
            has_free_names = False
        elif section and key in section.model_fields:
            annotation = section.model_fields[key].annotation
            section, has_free_names = _section_in(annotation), get_origin(annotation) is dict
        else:
            return []
    return list(section.model_fields) if section and not has_free_names else []


def describe(error: Any) -> str:
    keys = [key for key in error["loc"] if isinstance(key, str) and not key.startswith(("<", "["))]
    kind = error["type"]
    if kind == "extra_forbidden":
        key = keys.pop()
        message = f"unknown key '{key}'; {suggestion(key, settings_under(keys) + ['extends'] * (not keys))}"
    elif kind == "missing":
        message = f"'{keys.pop()}' is required"
    elif kind == "value_error":
        message = str(error["ctx"]["error"])
    elif kind.endswith(("_type", "_parsing", "_from_float")) and kind.split("_")[0] in _EXPECTED:
        message = f"{error['input']!r} should be {_EXPECTED[kind.split('_')[0]]}"
    else:
        message = f"{error['input']!r} {error['msg'].partition(' ')[2]}"
    return f"{'.'.join(keys) or 'the config'}: {message}"
