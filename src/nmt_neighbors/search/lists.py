"""A bundle's neighbour lists, and their files.

A deep search goes on to `settings.depth`. The ranks past k are the reserve, which only the intervals read.
"""

import itertools
from collections.abc import Iterable
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pandas as pd

from nmt_neighbors.bundle.contents import Bundle
from nmt_neighbors.errors import InputError
from nmt_neighbors.files import formats
from nmt_neighbors.search import survey
from nmt_neighbors.search.engines import ENGINES
from nmt_neighbors.search.memory import require_memory
from nmt_neighbors.search.problem import ByView, Problem, in_order
from nmt_neighbors.search.settings import VIEWS, Settings
from nmt_neighbors.search.survey import Survey

Lists = dict[tuple[str, str], pd.DataFrame]  # by part and view
_TIE = 2e-7  # float32 cannot order two cosines near 1 that are closer than this


def solve(problem: Problem) -> ByView:
    """With the engine that the problem's settings name."""
    return ENGINES[problem.settings.search].load().solve(problem)


def search(
    parts: dict[str, np.ndarray], surveyed: Survey, settings: Settings, shard: int, shards: int, device: str, deep: bool
) -> Lists:
    all_queries = settings.queries(surveyed.types, surveyed.census)
    ranks = min(settings.depth if deep else settings.k, len(surveyed.types))
    require_memory(len(all_queries) // shards, ranks)
    lists: Lists = {}
    for part, states in parts.items():
        problem = Problem(
            states=np.asarray(states) if isinstance(states, np.memmap) else states,  # a memmap is slow to index
            types=surveyed.types,
            settings=replace(settings, k=ranks),
            queries=all_queries[shard::shards],
            all_queries=all_queries,
            candidates=surveyed.candidates(part, ranks),
            spelling=surveyed.spelling,
            device=device,
            reserve=max(0, ranks - settings.k),
        )
        lists |= {(part, view): frame for view, frame in solve(problem).items()}
    return lists


def find(
    bundle: Bundle, settings: Settings, shard: int = 0, shards: int = 1, device: str = "cpu", deep: bool = False
) -> Lists:
    return search(bundle.parts, survey.take(bundle), settings, shard, shards, device, deep)


def of_arrays(states: np.ndarray, types: np.ndarray, settings: Settings, device: str = "cpu") -> ByView:
    """For states that are in no bundle. `types` is equal for tokens of one type."""
    frames = find(Bundle(states, pd.DataFrame({"token": types})), settings, device=device)
    return {view: frames["full", view] for view in VIEWS}


def of_outside_queries(text: Bundle, queries: Bundle, settings: Settings) -> ByView:
    """Every query's lists among the text's states, whatever its type's count. `query` is a row of `queries`."""
    if queries.states.shape[1] != text.states.shape[1]:
        raise InputError(f"`queries` has {queries.states.shape[1]} dimensions, and `states` has {text.states.shape[1]}")
    first, ranks = len(text.tokens), min(settings.k, len(text.tokens))
    both = Bundle(np.concatenate([text.states, queries.states]), pd.concat([text.tokens, queries.tokens]))
    surveyed, asked = survey.take(both), np.arange(first, len(both.tokens))
    require_memory(len(asked), ranks)
    candidates = surveyed.candidates("full", ranks)
    candidates, cut = candidates[candidates < first], replace(settings, k=ranks)
    frames = solve(Problem(both.states, surveyed.types, cut, asked, asked, candidates, surveyed.spelling))
    return {view: frame.assign(query=frame["query"] - first) for view, frame in frames.items()}


def tie_note(frames: Iterable[pd.DataFrame], k: int) -> str | None:
    """Return a note if, in most lists of any frame, the last rank ties with the one beside it."""
    for frame in frames:
        last = min(k, frame["rank"].max())  # the rank after the list, if the search went deeper
        at_the_end, cosines = np.flatnonzero(frame["rank"] == last), frame["cosine"].to_numpy()
        if len(frame) and last > 0 and np.mean(cosines[at_the_end - 1] - cosines[at_the_end] <= _TIE) > 0.5:
            return (
                "Ties decide most of the neighbour lists: the states are equal or nearly so, and a tie goes to the "
                "token that comes first in the text."
            )
    return None


def file_name(part: str, view: str, kind: str = "neighbors") -> str:
    return f"{kind}.{view}.parquet" if part == "full" else f"{kind}.{part}.{view}.parquet"


def is_our_list(path: Path) -> bool:
    """Return whether we wrote this list, under this name. A copy that the user renamed is theirs."""
    about = formats.about_table(path)
    return "view" in about and path.name == file_name(about["part"], about["view"])


def write(lists: Lists, settings: Settings, folder: Path, deep: bool = False) -> None:
    for (part, view), frame in lists.items():
        about = {"part": part, "view": view, "settings": vars(settings), "audit": frame.attrs}
        is_reserve = frame["rank"] >= settings.k
        formats.write_table(folder / file_name(part, view), frame[~is_reserve], **about)
        if deep:
            formats.write_table(folder / file_name(part, view, "reserve"), frame[is_reserve], **about)


def stored_parts(folder: Path) -> list[str]:
    return ["full", *sorted(path.name.split(".")[1] for path in folder.glob(file_name("*", "all")))]


def stored_settings(folder: Path) -> Settings:
    _, about = formats.read_table(folder / file_name("full", "all"))
    return Settings(**about["settings"])


def _require_settings(path: Path, stored: Settings, wanted: Settings) -> None:
    """Or the numbers of one search would be given under the signature of another."""
    if stored != wanted:
        names = [field.name for field in fields(Settings) if field.compare]
        name = next(name for name in names if getattr(stored, name) != getattr(wanted, name))
        raise InputError(
            f"{path} was searched with {name} {getattr(stored, name)}, not {getattr(wanted, name)}: "
            "run the workflow to its end, which makes it again"
        )


def read_one(
    shards: list[Path], part: str, view: str, settings: Settings, queries: np.ndarray | None = None, deep: bool = False
) -> pd.DataFrame:
    """From the folder of each shard. With `queries`, only the lists of those among them that were searched."""
    frames = []
    for folder, kind in itertools.product(shards, ("neighbors", "reserve") if deep else ("neighbors",)):
        path = folder / file_name(part, view, kind)
        frame, about = formats.read_table(path)
        _require_settings(path, Settings(**about["settings"]), settings)
        frames.append(frame if queries is None else frame[frame["query"].isin(queries)])
    joined = in_order(frames)
    joined.attrs = about["audit"]  # every shard makes the same one
    return joined


def read(shards: list[Path], parts: Iterable[str], settings: Settings) -> Lists:
    return {(part, view): read_one(shards, part, view, settings) for part in parts for view in VIEWS}
