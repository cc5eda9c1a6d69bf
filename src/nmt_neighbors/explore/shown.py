"""What the explorer's page is told, in the same form whether it reads its own data or asks a server."""

import re
from typing import Any

from nmt_neighbors.analysis.layout import Layer
from nmt_neighbors.analysis.stored import Analysis, StoredRun
from nmt_neighbors.explore.listing import ACROSS_VIEWS
from nmt_neighbors.explore.reasons import REASONS
from nmt_neighbors.search.settings import VIEWS

UNKNOWN_LAYER = -1


def layer_number(layer: Layer) -> int:
    return UNKNOWN_LAYER if layer is None else layer


def without_words(tree: str | None) -> str | None:
    """The page has them already."""
    return tree and re.sub(r" [^()]+\)", ")", tree)


def system(stored: StoredRun, analysis: Analysis) -> dict[str, Any]:
    run, layers = stored.run, list(map(layer_number, stored.layers.numbers))
    about = {"id": run.path, "name": str(run), "layers": layers, "isDecoder": run.is_decoder, "views": list(VIEWS)}
    if run in (files.source.run for files in analysis.index.across):
        about["views"] = [*VIEWS, *ACROSS_VIEWS]
        # Where a neighbour in the other language has lists of its own
        if (opposite := run.in_reverse) in (files.run for files in analysis.index.runs):
            about["opposite"] = {"id": opposite.path, "language": opposite.language}
    return about


def by_language(runs: list[StoredRun]) -> dict[str, list[StoredRun]]:
    grouped: dict[str, list[StoredRun]] = {}
    for stored in runs:
        grouped.setdefault(stored.run.language, []).append(stored)
    return grouped


def about(analysis: Analysis) -> dict[str, Any]:
    settings = analysis.runs[0].settings
    band = {"minCount": settings.min_count, "maxCount": settings.max_count, "isSampled": bool(settings.sample)}
    return {"reasons": REASONS, **band}
