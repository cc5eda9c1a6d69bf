"""The columns of metrics.tsv, with their types in pandas."""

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


def plain(text: Any) -> str:
    """Return text that can stand in a cell, or in a signature, without quoting."""
    return re.sub(r'[\s|"]+', "_", str(text))
