"""The Python interface: arrays in, pandas frames out."""

import logging
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd
from numpy.typing import ArrayLike

from nmt_neighbors.analysis import local
from nmt_neighbors.bundle import in_memory
from nmt_neighbors.metrics.columns import plain
from nmt_neighbors.results import Results
from nmt_neighbors.search import lists
from nmt_neighbors.search.settings import Settings


def neighbors(
    states: ArrayLike,
    tokens: Sequence[str] | ArrayLike | pd.DataFrame | Mapping[str, ArrayLike],
    *,
    k: int = Settings.k,
    min_count: int = Settings.min_count,
    max_count: int = Settings.max_count,
    search: str = Settings.search,
    recall: float = Settings.recall,
    sample: int | None = None,
    queries: ArrayLike | None = None,
    query_tokens: Sequence[str] | ArrayLike | None = None,
) -> pd.DataFrame:
    """The neighbours of every query, as rows of `view query rank neighbor cosine`.

    `tokens` gives the type of each row of `states`: a list of strings or ids, or a frame with a `token` column.
    `search` is exact, approximate or faiss.
    After an approximate search, the frame's `attrs["recall"]` has each view's measured recall.

    `queries` are states from outside the text, [queries, dimensions]. Then only they are searched, and `query` is a row
    of theirs. The view `other` needs their types, as `query_tokens`.
    """
    bundle, settings = in_memory.of_types(states, tokens), Settings(k, min_count, max_count, search, recall, sample)
    if queries is None and query_tokens is None:
        found = lists.find(bundle, settings)
    else:
        found = lists.of_outside_queries(bundle, in_memory.of_queries(queries, query_tokens), settings)
    has_types = queries is None or query_tokens is not None
    by_view = {view: frame for (_, view), frame in found.lists.items() if view == "all" or has_types}
    if note := lists.tie_note(by_view.values(), settings.k):
        logging.getLogger(__name__).warning("Note: %s", note)
    joined = pd.concat(by_view, names=["view"]).reset_index("view").reset_index(drop=True)
    joined.attrs = {"recall": {view: share for (_, view), share in found.recall.items() if view in by_view}}
    return joined


def analyze(
    states: ArrayLike,
    tokens: pd.DataFrame | Mapping[str, ArrayLike],
    *,
    lang: str,
    embeddings: ArrayLike | None = None,
    vocab: Sequence[str] | Mapping[str, int] | None = None,
    trees: Sequence[str | None] | Mapping[int, str | None] | None = None,
    parts: Mapping[str, tuple[int, int]] | None = None,
    lexicon: str | Path | None = None,
    parser: str = local.Options.parser,
    k: int = Settings.k,
    min_count: int = Settings.min_count,
    max_count: int = Settings.max_count,
    search: str = Settings.search,
    recall: float = Settings.recall,
    sample: int | None = None,
    name: str = "encoder",
    standardize: bool = False,
    unit: str = local.Options.unit,
    pool: str = local.Options.pool,
) -> pd.DataFrame:
    """The rows of metrics.tsv. What was left out, and why, is logged and listed in the frame's `attrs["notes"]`.
    `attrs["geometry"]` has a dict for each part, space and view.

    The arguments mirror a bundle's files: `tokens` has the columns `sentence token word_index word` and optionally
    `lemma`, `upos` and any `label_<name>`; `trees[i]` is the bracketed tree of sentence i, or None. With the `unit`
    word, the states of a word's pieces are pooled. Bad input raises `InputError`.
    """
    bundle = in_memory.whole(states, tokens, embeddings, vocab, trees, parts)
    settings = Settings(k, min_count, max_count, search, recall, sample)
    options = local.Options(lang, settings, str(lexicon) if lexicon else None, parser, standardize, "cpu", unit, pool)
    with tempfile.TemporaryDirectory(prefix="nmt-neighbors-") as folder:
        measured = local.analyze_in_memory(bundle, plain(name), options, Path(folder))
    (about,) = measured.runs
    metrics = measured.published
    metrics.attrs = {"notes": about["notes"], "geometry": about["geometry"]}
    return metrics


def load(folder: str | Path) -> Results:
    """Open the results of a workflow (`results/<name>`) or of `nmt-neighbors analyze` (its `--out`).

    `.metrics` is the table of metrics.tsv. `.neighbors()` gives one model's neighbours with their words and sentences,
    and `.measure(function)` a metric of your own with its chance levels and intervals.
    """
    return Results(Path(folder).expanduser())
