"""Lists of neighbours as plain text, or as a table for other programs."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from rich.cells import cell_len, set_cell_size

from nmt_neighbors.annotate import trees
from nmt_neighbors.bundle.contents import LABEL
from nmt_neighbors.explore import reasons
from nmt_neighbors.explore.listing import Listing, Occurrence, Translation

_WIDTH = 74  # of the drawing of the links
_WHOLE_NUMBERS = ("seed", "layer", "query", "line", "neighbor", "neighbor_line")


def _entry(occurrence: Occurrence, heading: str) -> Iterator[str]:
    labels = "".join(f"  {name.removeprefix(LABEL)}={label}" for name, label in occurrence.labels.items())
    yield heading + labels
    yield f"      {'typed' if occurrence.line is None else f'line {occurrence.line + 1}'}: {occurrence.marked}"
    if occurrence.subtree:
        yield f"      {trees.write(occurrence.subtree[0])}"


def _links(query: Occurrence, translation: Translation) -> Iterator[str]:
    """Yield the translation, and each source word above the words that it is linked to."""
    linked: dict[int, list[str]] = {}
    for source, target in (map(int, link.split("-")) for link in translation.links.split()):
        linked.setdefault(source, []).append(translation.words[target])
    yield f"      translation: {' '.join(translation.words)}"
    rows = ["", "", ""]
    for index, word in enumerate(query.words):
        column = [
            f"[[{word}]]" if index == query.index else word,
            "|" * (index in linked),
            "+".join(linked.get(index, [])),
        ]
        width = max(map(cell_len, column)) + 1
        if cell_len(rows[0]) + width > _WIDTH:
            yield from (f"      {row}".rstrip() for row in [*rows, ""])
            rows = ["", "", ""]
        rows = [row + set_cell_size(cell, width) for row, cell in zip(rows, column, strict=True)]
    yield from (f"      {row}".rstrip() for row in rows)


def lines(listing: Listing) -> Iterator[str]:
    layer = "" if listing.layer is None else f", layer {listing.layer}"
    remark = "" if listing.is_stored or listing.query.line is None else " (no query; searched now)"
    yield f"\n== {listing.run}{layer}, view {listing.view}{remark}"
    yield from _entry(listing.query, f"query {listing.query.token}")
    if listing.translation:
        yield from _links(listing.query, listing.translation)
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
