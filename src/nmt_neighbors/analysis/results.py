"""What `nmt_neighbors.load` returns."""

from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from nmt_neighbors.analysis import choose
from nmt_neighbors.analysis.layout import INDEX
from nmt_neighbors.analysis.stored import Analysis
from nmt_neighbors.bundle.contents import Bundle
from nmt_neighbors.errors import InputError
from nmt_neighbors.files import formats
from nmt_neighbors.metrics.columns import COLUMNS
from nmt_neighbors.metrics.context import Context
from nmt_neighbors.metrics.families import FAMILIES
from nmt_neighbors.metrics.labels import is_in_view
from nmt_neighbors.metrics.pairs import Pairs, in_spans
from nmt_neighbors.search.settings import VIEWS


def _words_and_sentences(bundle: Bundle, pairs: Pairs) -> dict[str, pd.Categorical]:
    """As categories, so that a sentence is held once, not once for each of its pairs."""
    words = pd.Categorical(bundle.tokens["word"])
    sentences = bundle.sentences()
    texts = pd.Categorical([" ".join(sentence) for sentence in sentences.values()])
    text_of_token = texts[pd.Index(list(sentences)).get_indexer(bundle.tokens["sentence"])]
    return {
        "word": words[pairs.query],
        "neighbor_word": words[pairs.neighbor],
        "text": text_of_token[pairs.query],
        "neighbor_text": text_of_token[pairs.neighbor],
    }


def _metrics(context: Context, pairs: Pairs, view: str) -> dict[str, np.ndarray]:
    columns: dict[str, np.ndarray] = {}
    for span, name, values in in_spans(context, pairs, FAMILIES):
        if name not in columns:
            columns[name] = np.empty(len(pairs.query), values.dtype)
        columns[name][span] = values
    return {name: values for name, values in columns.items() if is_in_view(name, view)}


class Results:
    """A finished analysis. Nothing is read until it is asked for."""

    def __init__(self, folder: Path) -> None:
        if not any((folder / name).is_file() for name in ("metrics.tsv", INDEX)):
            raise InputError(
                f"{folder} holds no analysis: name the folder of a finished run, results/<name>, or the --out of "
                "`nmt-neighbors analyze`"
            )
        self._folder = folder.absolute()

    def __repr__(self) -> str:
        return f"nmt_neighbors.load({str(self._folder)!r})"

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """The rows of metrics.tsv."""
        return formats.read_tsv(self._folder / "metrics.tsv", COLUMNS)

    def neighbors(
        self,
        system: str | None = None,
        direction: str | None = None,
        seed: int | None = None,
        layer: int | None = None,
        view: str = "all",
        *,
        part: str = "full",
        space: str = "raw",
        word: str | None = None,
    ) -> pd.DataFrame:
        """A row for each pair of a query and a neighbour, in one layer of one model.

        `system`, `direction` and `seed` may be left out where they have one possible value. `layer` is by default the
        highest. `view`, `part` and `space` are as in the metrics. `word` keeps only the queries that are in that word,
        whatever its case.

        The columns are `query rank neighbor cosine word neighbor_word text neighbor_text`, and one for each metric,
        which is NaN where the metric leaves the pair out. `query` and `neighbor` are rows of the bundle.
        """
        stored = choose.one_run(Analysis(self._folder).runs, system, direction, seed)
        chosen_layer = stored.top if layer is None else choose.one_of("layer", layer, stored.layers.numbers)
        view = choose.one_of("view", view, VIEWS)
        part = choose.one_of("part", part, stored.parts(chosen_layer))
        space = choose.one_of("space", space, stored.files.neighbors)

        bundle = stored.annotated
        queries = None if word is None else bundle.rows_of(word)
        listed = stored.lists(chosen_layer, view, queries, space, part)
        if word is not None and listed.empty:
            raise InputError(f"'{word}' has no query in these results; `nmt-neighbors show` searches for any token")
        pairs = Pairs.of(listed)
        context = Context(bundle, stored.relations, stored.settings.k)
        columns = {name: listed[name] for name in listed} | _words_and_sentences(bundle, pairs)
        return pd.DataFrame(columns | _metrics(context, pairs, view), copy=False)
