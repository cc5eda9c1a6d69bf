"""What a search must know of a whole bundle before it can start.

Finding it out takes a pass over all the states, so a search in several shards stores it once, and each shard reads it.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from nmt_neighbors.bundle.contents import Bundle, Census
from nmt_neighbors.bundle.standardize import Moments, moments_of
from nmt_neighbors.files import formats
from nmt_neighbors.search import copies


@dataclass(frozen=True)
class Survey:
    """Each array has an entry for each row of the states."""

    types: np.ndarray
    spelling: np.ndarray  # equal for types that differ only in case or word markers
    earlier_copies: dict[str, np.ndarray]  # by part
    census: Census | None = None

    def candidates(self, part: str, k: int) -> np.ndarray:
        """The rows that can be in a list."""
        return np.flatnonzero(self.earlier_copies[part] <= k)


def take(bundle: Bundle) -> Survey:
    """It serves both spaces, since states that are equal stay equal when they are standardised."""
    types, names = pd.factorize(bundle.tokens["token"])
    bare_names = pd.Index([str(name).strip("▁Ġ#@").lower() for name in names])
    spelling = pd.factorize(bare_names)[0][types]
    earlier_copies = {part: copies.count_earlier(states, types) for part, states in bundle.raw_parts.items()}
    return Survey(types, spelling, earlier_copies, bundle.census)


def store(bundle: Bundle, path: Path) -> None:
    """Write the survey of a validated bundle, with the moments that standardise it."""
    survey, moments = take(bundle), moments_of(bundle.states)
    columns = {f"copies.{part}": counts for part, counts in survey.earlier_copies.items()}
    columns |= survey.census._asdict() if survey.census else {}
    table = pd.DataFrame({"type": survey.types, "spelling": survey.spelling, **columns})
    formats.write_table(path, table, mean=moments.mean.tolist(), scale=moments.scale.tolist())


def read(path: Path) -> tuple[Survey, Moments]:
    table, about = formats.read_table(path)
    columns = {str(name): column.to_numpy() for name, column in table.items()}
    types, spelling = columns.pop("type"), columns.pop("spelling")
    census = Census(*map(columns.pop, Census._fields)) if "counts" in columns else None
    earlier_copies = {name.removeprefix("copies."): counts for name, counts in columns.items()}
    return Survey(types, spelling, earlier_copies, census), Moments(np.array(about["mean"]), np.array(about["scale"]))
