"""What `nmt_neighbors.load` returns."""

from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from nmt_neighbors.analysis import choose, layout
from nmt_neighbors.analysis.index import read_index
from nmt_neighbors.analysis.layout import INDEX
from nmt_neighbors.analysis.stored import Analysis
from nmt_neighbors.bundle.contents import Bundle
from nmt_neighbors.errors import InputError
from nmt_neighbors.files import formats
from nmt_neighbors.files.records import Records
from nmt_neighbors.metrics.columns import COLUMNS
from nmt_neighbors.metrics.context import Context
from nmt_neighbors.metrics.families import FAMILIES
from nmt_neighbors.metrics.labels import is_in_view
from nmt_neighbors.metrics.pairs import Pairs, in_spans
from nmt_neighbors.search.settings import VIEWS


def _words_and_sentences(bundle: Bundle, pairs: Pairs) -> dict[str, pd.Categorical]:
    """Return the pairs' words and sentences as categories, so that each sentence is held once."""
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
        path = self._folder / "metrics.tsv"
        if not path.is_file():
            raise InputError(f"{path} is missing: run the workflow, or `analyze`, again")
        metrics = formats.read_tsv(path, COLUMNS)
        if not self._is_whole(metrics):
            raise InputError(
                f"{path} is cut short, or is not of the results beside it: delete it, and run the workflow, or "
                "`analyze`, again"
            )
        return metrics

    def _is_whole(self, metrics: pd.DataFrame) -> bool:
        """Compare the rows with those that were measured. If only the table is there, look at how it ends."""
        record = Records(self._folder).read("metrics.tsv")
        measured = list(record.inputs) if record else []
        if not measured and (self._folder / INDEX).is_file():
            measured = [layout.measured(files.run) for files in read_index(self._folder).runs]
        counts = [formats.about_table(self._folder / name).get("rows", 0) for name in measured]
        if not (self._folder / "metrics.tsv").read_bytes().endswith(b"\n"):
            return False
        return len(metrics) == sum(counts) if counts and all(counts) else set(metrics["view"]) == set(VIEWS)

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
