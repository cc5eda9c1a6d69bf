"""All the numbers and caveats of one model across the two languages of a direction."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from nmt_neighbors import __version__
from nmt_neighbors.across import links, metrics
from nmt_neighbors.across.aggregate import Summary
from nmt_neighbors.across.concepts import Concepts
from nmt_neighbors.across.search import Found
from nmt_neighbors.across.sides import Sides
from nmt_neighbors.bundle.words import tokenization
from nmt_neighbors.identity import Run
from nmt_neighbors.metrics import columns, notes
from nmt_neighbors.metrics.columns import ACROSS_COLUMNS
from nmt_neighbors.search.lists import tie_note
from nmt_neighbors.search.settings import Settings


class Measurement:
    """Gathers one run's results, a layer and space at a time. `resources` go into the signature."""

    def __init__(
        self,
        run: Run,
        sides: Sides,
        settings: Settings,
        gold: pd.DataFrame | None,
        concepts: Concepts | None,
        resources: dict[str, str],
    ) -> None:
        self._run, self._sides, self._settings, self._gold, self._concepts = run, sides, settings, gold, concepts
        self._resources = resources
        self._metrics = list(metrics.of(sides, gold, concepts))
        self._summary, self._word_counts = Summary(sides, settings), links.word_counts(sides)
        self._rows: list[dict[str, Any]] = []
        self._recalls: list[float] = []
        self._tied_layers: dict[str, list[int | None]] = {}  # by note

    def _signature(self, is_approximate: bool) -> str:
        settings, source = self._settings, self._sides.source
        candidates = max(len(settings.in_band(source.types, source.word_counts)), len(self._sides.paired_lines))
        return columns.signature(
            {
                "k": settings.k,
                "band": f"{settings.min_count}-{settings.max_count}",
                "sentences": len(self._sides.lines[1]),
                **self._resources,
                "search": f"{settings.search}-{settings.recall}" if is_approximate else "exact",
                "unit": f"word-{source.pool}" if source.pool else "token",
                **({"sample": settings.sample} if settings.sample and settings.sample < candidates else {}),
                "version": __version__,
            }
        )

    def add(self, layer: int | None, space: str, found: Found, predicted: pd.DataFrame | None) -> None:
        """Measure one layer and space. `predicted` are its links, which are needed only with gold ones."""
        rows = [row for metric in self._metrics for row in self._summary.of_lists(metric, getattr(found, metric.lists))]
        if self._gold is not None and predicted is not None:
            rows.append(self._summary.of_links(links.error_terms(predicted, self._gold, self._word_counts)))
        signature = self._signature(is_approximate=found.recall is not None)
        self._rows += [self._run.columns | {"layer": layer, "space": space, "signature": signature} | r for r in rows]
        self._recalls += [] if found.recall is None else [found.recall]
        if note := tie_note([found.target], 1):
            self._tied_layers.setdefault(note, []).append(layer)

    def table(self) -> pd.DataFrame:
        """Return the rows of across.tsv, with each split's deviation in a further column."""
        table = pd.DataFrame(self._rows, columns=list(ACROSS_COLUMNS)).astype(ACROSS_COLUMNS)
        return table.assign(deviations=pd.Series([row.get("deviations") for row in self._rows], dtype=object))

    def _notes(self) -> Iterator[str]:
        sides, concepts = self._sides, self._concepts
        for note in sides.target.meta["notes"] if isinstance(sides.target.meta.get("notes"), list) else ():
            if note not in (sides.source.meta.get("notes") or ()):
                yield f"{note} This is about the target side."
        if unpaired := int((self._word_counts.any(1)).sum()) - len(sides.paired_lines):
            yield (
                f"{unpaired} sentence pairs have no states on one side, which is empty or too long. They get no links, "
                "and are left out of the measures that need the query's translation."
            )
        if not concepts or not concepts.exist:
            yield "`same_concept` is left out: it needs two wordnets that share synsets, or hang on the ILI."
        elif not concepts.has_tags:
            yield "One side has no tags, so the chance level of `same_concept` is matched by frequency alone."
        if self._recalls:
            yield f"The search across languages is approximate. Its lowest measured recall is {min(self._recalls):.4f}."
        for note, layers in self._tied_layers.items():
            yield note.replace(":", f" across languages{notes.in_layers(layers)}:", 1)

    def about(self) -> dict[str, Any]:
        sides = self._sides
        tokens = tokenization(sides.source) + tokenization(sides.target)
        text = {"language": self._run.language, "tokenization": tokens, "sentences": len(sides.paired_lines)}
        return self._run.columns | text | {"notes": list(self._notes())}
