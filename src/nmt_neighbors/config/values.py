"""The kinds of value that a setting can have. A config is read as text, so each says how text becomes that value."""

import contextlib
import re
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from nmt_neighbors.errors import suggestion

_Item = TypeVar("_Item")
_LARGEST_SEED = 2**32 - 1  # NumPy's limit


class Section(BaseModel):
    """A map of settings."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True)

    def as_dict(self) -> dict[str, Any]:
        """Return the settings that have a value."""
        return self.model_dump(exclude_none=True)


def whole_number(value: Any) -> Any:
    """Return `1e5` or `"3"` as an integer, and anything else as it is."""
    with contextlib.suppress(TypeError, ValueError):
        if float(value).is_integer():
            return int(float(value))
    return value


def matching(pattern: str, description: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"'{text}' should be {description}")
        return text

    return AfterValidator(check)


def one_of(*choices: str) -> AfterValidator:
    def check(text: str) -> str:
        if text not in choices:
            raise ValueError(f"unknown value '{text}'; {suggestion(text, choices)}")
        return text

    return AfterValidator(check)


def _distinct(values: list[Any]) -> list[Any]:
    if len(set(values)) < len(values):
        raise ValueError(f"{values} has a value twice")
    return values


def _seed(seed: int) -> int:
    if seed > _LARGEST_SEED:
        raise ValueError(f"a seed can be at most {_LARGEST_SEED}, not {seed}")
    return seed


def _layer(value: Any) -> int | str:
    layer = whole_number(value)
    if layer not in ("top", "all") and not (isinstance(layer, int) and layer >= 0):
        raise ValueError(f"'{value}' should be a number, top or all")
    return layer


Many = Annotated[list[_Item], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]
Distinct = Annotated[Many[_Item], AfterValidator(_distinct)]
NOT_EMPTY = Field(min_length=1)

Whole = Annotated[int, Field(ge=0), BeforeValidator(whole_number)]
Count = Annotated[int, Field(ge=1), BeforeValidator(whole_number)]
Seed = Annotated[Whole, AfterValidator(_seed)]
Positive = Annotated[float, Field(gt=0)]
NotNegative = Annotated[float, Field(ge=0)]
BelowOne = Annotated[float, Field(ge=0, lt=1)]
UpToOne = Annotated[float, Field(gt=0, le=1)]
PathName = Annotated[str, NOT_EMPTY]
Name = Annotated[
    str, matching("[A-Za-z0-9][A-Za-z0-9_.-]*", "letters, digits, '_', '.' and '-', starting with a letter or digit")
]
Language = Annotated[str, matching("[a-z]{2,3}", "a language code such as en")]
Direction = Annotated[
    str,
    matching("[a-z]{2,3}(-[a-z]{2,3})?", "a direction such as en-de, or one language such as en for an encoder alone"),
]
Directions = Annotated[Distinct[Direction], NOT_EMPTY]
Seeds = Annotated[Distinct[Seed], NOT_EMPTY]
Layers = Annotated[Many[Annotated[int | str, BeforeValidator(_layer)]], NOT_EMPTY]
