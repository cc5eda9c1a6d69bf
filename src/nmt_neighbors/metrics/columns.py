"""The columns of metrics.tsv and across.tsv, with their types in pandas."""

import re
from typing import Any

COLUMNS = {
    **dict.fromkeys(("system", "direction"), "str"),
    **dict.fromkeys(("seed", "layer"), "Int64"),
    **dict.fromkeys(("part", "space", "view", "metric", "pos", "group"), "str"),
    **dict.fromkeys(("value", "n"), "Int64"),
    **dict.fromkeys(("mean", "variance", "chance", "ci_low", "ci_high"), "float64"),
    "signature": "str",
    "chance_matched": "float64",
}
ACROSS_COLUMNS = {
    name: kind
    for name, kind in COLUMNS.items()
    if name not in ("part", "view", "group", "value", "variance", "chance_matched")
}


def plain(text: Any) -> str:
    """Return text that can stand in a cell, or in a signature, without quoting."""
    return re.sub(r'[\s|"]+', "_", str(text))


def signature(settings: dict[str, Any]) -> str:
    return "|".join(f"{name}:{plain(value)}" for name, value in settings.items())
