"""A bundle's neighbour lists, and their files.

A deep search goes on to `settings.depth`. The ranks past k are the reserve, which only the intervals read.
"""

import importlib
import itertools
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from nmt_neighbors.bundle.contents import Bundle
from nmt_neighbors.errors import InputError
from nmt_neighbors.files import formats
from nmt_neighbors.search.copies import candidate_rows
from nmt_neighbors.search.engines import ENGINES
from nmt_neighbors.search.memory import require_memory
from nmt_neighbors.search.problem import ByView, Problem, Solution, in_order
from nmt_neighbors.search.settings import VIEWS, Settings

Lists = dict[tuple[str, str], pd.DataFrame]  # by part and view
Recall = dict[tuple[str, str], float]  # likewise; empty after an exact search
_TIE = 2e-7  # float32 cannot order two cosines near 1 that are closer than this


class Found(NamedTuple):
    lists: Lists
    recall: Recall


def _solve(problem: Problem) -> Solution:
    return importlib.import_module(ENGINES[problem.settings.search].module).solve(problem)


def _spelling(tokens: pd.Series) -> np.ndarray:
    """Return, by token, a number that is equal for types that differ only in case or word markers."""
    types, names = pd.factorize(tokens)
    return pd.factorize(pd.Index([str(name).strip("▁Ġ#@").lower() for name in names]))[0][types]


def find(
    bundle: Bundle,
    settings: Settings,
    shard: int = 0,
    shards: int = 1,
    device: str = "cpu",
    deep: bool = False,
    below: Lists | None = None,
) -> Found:
    """`below` has the lists of a lower layer of the same tokens, from which an exact search can start."""
    types, found = bundle.types, Found({}, {})
    all_queries = settings.queries(types, bundle.word_counts)
    ranks = min(settings.depth if deep else settings.k, len(types))
    require_memory(len(all_queries) // shards, ranks)
    for part, states in bundle.parts.items():
        problem = Problem(
            states=np.asarray(states) if isinstance(states, np.memmap) else states,  # a memmap is slow to index
            types=types,
            settings=settings,
            ranks=ranks,
            queries=all_queries[shard::shards],
            all_queries=all_queries,
            candidates=candidate_rows(bundle.raw_parts[part], types, ranks),  # equal states stay so when standardised
            spelling=_spelling(bundle.tokens["token"]),
            device=device,
            likely={view: below[part, view] for view in VIEWS} if below and (part, "all") in below else None,
        )
        solution = _solve(problem)
        found.lists.update({(part, view): frame for view, frame in solution.lists.items()})
        found.recall.update({(part, view): recall for view, recall in solution.recall.items()})
    return found


def of_arrays(states: np.ndarray, types: np.ndarray, settings: Settings, device: str = "cpu") -> ByView:
    """Search states that are in no bundle. `types` is equal for tokens of one type."""
    frames = find(Bundle(states, pd.DataFrame({"token": types})), settings, device=device).lists
    return {view: frames["full", view] for view in VIEWS}


def among(
    states: np.ndarray,
    tokens: pd.Series,
    queries: np.ndarray,
    candidates: np.ndarray,
    settings: Settings,
    ranks: int,
    shard: int = 0,
    shards: int = 1,
    device: str = "cpu",
    likely: ByView | None = None,
) -> Solution:
    """Search only some rows of the states, for queries that need not be among them."""
    types, ranks = pd.factorize(tokens)[0], min(ranks, len(candidates))
    require_memory(len(queries) // shards, ranks)
    own = queries[shard::shards]
    return _solve(Problem(states, types, settings, ranks, own, queries, candidates, _spelling(tokens), device, likely))


def of_outside_queries(text: Bundle, queries: Bundle, settings: Settings) -> Found:
    """Every query's lists among the text's states, whatever its type's count. `query` is a row of `queries`."""
    if queries.states.shape[1] != text.states.shape[1]:
        raise InputError(f"`queries` has {queries.states.shape[1]} dimensions, and `states` has {text.states.shape[1]}")
    first, tokens = len(text.tokens), pd.concat([text.tokens["token"], queries.tokens["token"]])
    states, candidates = (
        np.concatenate([text.states, queries.states]),
        candidate_rows(text.states, text.types, settings.k),
    )
    lists, recall = among(states, tokens, np.arange(first, len(tokens)), candidates, settings, settings.k)
    renumbered = {("full", view): frame.assign(query=frame["query"] - first) for view, frame in lists.items()}
    return Found(renumbered, {("full", view): share for view, share in recall.items()})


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


def write(found: Found, settings: Settings, folder: Path, deep: bool = False) -> None:
    for (part, view), frame in found.lists.items():
        audit = {"recall": found.recall[part, view]} if found.recall else {}
        about = {"part": part, "view": view, "settings": vars(settings), "audit": audit}
        is_reserve = frame["rank"] >= settings.k
        formats.write_table(folder / file_name(part, view), frame[~is_reserve], **about)
        if deep:
            formats.write_table(folder / file_name(part, view, "reserve"), frame[is_reserve], **about)


def stored_parts(folder: Path) -> list[str]:
    return ["full", *sorted(path.name.split(".")[1] for path in folder.glob(file_name("*", "all")))]


def stored_settings(folder: Path) -> Settings:
    _, about = formats.read_table(folder / file_name("full", "all"))
    return Settings(**about["settings"])


def stored_recall(folder: Path) -> Recall:
    """Return what the search measured. Every shard measures the same."""
    keys = itertools.product(stored_parts(folder), VIEWS)
    audits = {key: formats.about_table(folder / file_name(*key)).get("audit") for key in keys}
    return {key: audit["recall"] for key, audit in audits.items() if audit}


def _require_settings(path: Path, stored: Settings, wanted: Settings) -> None:
    """Refuse lists of other settings, whose numbers would be given under the wrong signature."""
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
    """Read one part's and view's lists from the shards' folders: all of them, or those of `queries`."""
    frames = []
    for folder, kind in itertools.product(shards, ("neighbors", "reserve") if deep else ("neighbors",)):
        path = folder / file_name(part, view, kind)
        frame, about = formats.read_table(path)
        _require_settings(path, Settings(**about["settings"]), settings)
        frames.append(frame if queries is None else frame[frame["query"].isin(queries)])
    return in_order(frames)
