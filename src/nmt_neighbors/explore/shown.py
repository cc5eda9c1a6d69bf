"""What the explorer's page is told, in the same form whether it reads its own data or asks a server."""

import re
from typing import Any

from nmt_neighbors.analysis.layout import Layer
from nmt_neighbors.analysis.stored import Analysis, StoredRun
from nmt_neighbors.explore.reasons import REASONS

UNKNOWN_LAYER = -1


def layer_number(layer: Layer) -> int:
    return UNKNOWN_LAYER if layer is None else layer


def without_words(tree: str | None) -> str | None:
    """The page has them already."""
    return tree and re.sub(r" [^()]+\)", ")", tree)


def system(stored: StoredRun) -> dict[str, Any]:
    run, layers = stored.run, list(map(layer_number, stored.layers.numbers))
    return {"id": run.path, "name": str(run), "layers": layers, "isDecoder": run.is_decoder}


def by_language(runs: list[StoredRun]) -> dict[str, list[StoredRun]]:
    grouped: dict[str, list[StoredRun]] = {}
    for stored in runs:
        grouped.setdefault(stored.run.language, []).append(stored)
    return grouped


def about(analysis: Analysis) -> dict[str, Any]:
    settings = analysis.runs[0].settings
    band = {"minCount": settings.min_count, "maxCount": settings.max_count, "isSampled": bool(settings.sample)}
    return {"reasons": REASONS, **band}
