"""Lists of neighbours as plain text, or as a table for other programs."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from nmt_neighbors.annotate import trees
from nmt_neighbors.bundle.contents import LABEL
from nmt_neighbors.explore import reasons
from nmt_neighbors.explore.lookup import Listing, Occurrence

_WHOLE_NUMBERS = ("seed", "layer", "query", "line", "neighbor", "neighbor_line")


def _entry(occurrence: Occurrence, heading: str) -> Iterator[str]:
    labels = "".join(f"  {name.removeprefix(LABEL)}={label}" for name, label in occurrence.labels.items())
    yield heading + labels
    yield f"      {'typed' if occurrence.line is None else f'line {occurrence.line + 1}'}: {occurrence.marked}"
    if occurrence.subtree:
        yield f"      {trees.write(occurrence.subtree[0])}"


def lines(listing: Listing) -> Iterator[str]:
    layer = "" if listing.layer is None else f", layer {listing.layer}"
    remark = "" if listing.is_stored or listing.query.line is None else " (no query; searched now)"
    yield f"\n== {listing.run}{layer}, view {listing.view}{remark}"
    yield from _entry(listing.query, f"query {listing.query.token}")
    for place, (occurrence, cosine, mask) in enumerate(listing.neighbors, 1):
        why = f"  <{', '.join(reasons.names(mask))}>" if mask else ""
        yield from _entry(occurrence, f"{place:4}. {cosine:.3f} {occurrence.token}{why}")


def _columns(occurrence: Occurrence, prefix: str) -> dict[str, Any]:
    columns = {
        "token": occurrence.token,
        "word": occurrence.words[occurrence.index],
        "line": None if occurrence.line is None else occurrence.line + 1,
        "text": occurrence.marked,
        "subtree": occurrence.subtree and trees.write(occurrence.subtree[0]),
    }
    return {prefix + name: value for name, value in (columns | occurrence.labels).items()}


def table(listings: list[Listing]) -> pd.DataFrame:
    """A row for each neighbour. Ranks and lines count from 1, as they are printed."""
    rows = []
    for listing in listings:
        where = listing.run.columns | {"layer": listing.layer, "view": listing.view, "query": listing.query.row}
        for place, (occurrence, cosine, mask) in enumerate(listing.neighbors, 1):
            pair = {
                "rank": place,
                "neighbor": occurrence.row,
                "cosine": cosine,
                "reasons": ", ".join(reasons.names(mask)),
            }
            rows.append(where | pair | _columns(listing.query, "") | _columns(occurrence, "neighbor_"))
    frame = pd.DataFrame(rows)
    return frame.astype({name: "Int64" for name in _WHOLE_NUMBERS if name in frame})
