"""A bundle's neighbour lists, and their files."""

from pathlib import Path

import pandas as pd

from nmt_neighbors import formats
from nmt_neighbors.bundle import Bundle
from nmt_neighbors.search import flat
from nmt_neighbors.search.problem import VIEWS, Settings, in_order

Lists = dict[tuple[str, str], pd.DataFrame]  # by part and view


def find(bundle: Bundle, settings: Settings, shard: int = 0, shards: int = 1, device: str = "cpu") -> Lists:
    types = pd.factorize(bundle.tokens["token"])[0]
    queries = settings.queries(types)[shard::shards]
    return {
        (part, view): frame
        for part, states in bundle.parts.items()
        for view, frame in flat.search(states, types, queries, settings.k, device).items()
    }


def _name(part: str, view: str) -> str:
    return f"neighbors.{view}.parquet" if part == "full" else f"neighbors.{part}.{view}.parquet"


def write(lists: Lists, settings: Settings, folder: Path) -> None:
    for (part, view), frame in lists.items():
        formats.write_table(folder / _name(part, view), frame, part=part, view=view, search="exact", **vars(settings))


def read(bundle: Bundle, shards: list[Path]) -> Lists:
    return {
        (part, view): in_order([formats.read_table(folder / _name(part, view))[0] for folder in shards])
        for part in bundle.parts
        for view in VIEWS
    }
