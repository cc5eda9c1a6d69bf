"""All the numbers, examples and caveats of one bundle."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from nmt_neighbors import __version__
from nmt_neighbors.bundle import Bundle
from nmt_neighbors.metrics import examples, geometry
from nmt_neighbors.metrics.aggregate import Summary
from nmt_neighbors.metrics.context import Context
from nmt_neighbors.search.lists import Lists
from nmt_neighbors.search.problem import VIEWS, Settings

COLUMNS = {
    **dict.fromkeys(("system", "direction"), "str"),
    **dict.fromkeys(("seed", "layer"), "Int64"),
    **dict.fromkeys(("part", "space", "view", "metric", "pos", "group"), "str"),
    **dict.fromkeys(("value", "n"), "Int64"),
    **dict.fromkeys(("mean", "variance", "chance", "ci_low", "ci_high"), "float64"),
    "signature": "str",
    "chance_matched": "float64",
}


@dataclass
class Provenance:
    """Where a bundle's lexicon and trees came from, and what readers must know about them."""

    lexicon: str = "none"
    parser: str = "none"
    notes: list[str] = field(default_factory=list)


def _cell(text: Any) -> str:
    return re.sub(r'[\s|"]+', "_", str(text))


class Measurement:
    """Gathers one model's results, a layer and space at a time. `identity` has its system, direction and seed."""

    def __init__(
        self,
        annotated: Bundle,
        relations: pd.DataFrame | None,
        settings: Settings,
        provenance: Provenance,
        identity: dict[str, Any],
    ) -> None:
        self._context, self._settings, self._provenance = (
            Context(annotated, relations, settings.k),
            settings,
            provenance,
        )
        queries = settings.queries(self._context.types)
        self._share = len(queries) / len(settings.in_band(self._context.types))
        self._summary, self._identity = Summary(self._context, queries, self._share), identity
        self._tables: list[pd.DataFrame] = []
        self._about: dict[str, Any] = {"notes": list(provenance.notes), "geometry": []}

    def _signature(self, lists: Lists) -> str:
        settings, audited = self._settings, any("recall" in frame.attrs for frame in lists.values())
        signature = {
            "k": settings.k,
            "band": f"{settings.min_count}-{settings.max_count}",
            "lexicon": self._provenance.lexicon,
            "lemmas": "yes" if "lemma" in self._context.tokens else "no",
            "parser": self._provenance.parser,
            "search": f"approximate-{settings.recall}" if audited else "exact",
            **({"sample": settings.sample} if self._share < 1 else {}),
            **({"states": "float16"} if self._context.bundle.states.dtype == np.float16 else {}),
            "version": __version__,
        }
        return "|".join(f"{name}:{_cell(value)}" for name, value in signature.items())

    def add(self, bundle: Bundle, lists: Lists, layer: int | None, highest: bool = True) -> None:
        """Below the highest layer only the overall rows keep their resamples, which take most of the room."""
        shared = self._identity | {"system": _cell(self._identity["system"]), "layer": layer, "space": bundle.space}
        shared["signature"] = self._signature(lists)
        rows = [
            shared | {"part": part, "view": view} | row
            for (part, view), neighbors in lists.items()
            for row in self._summary.rows(neighbors, bundle.parts[part], view)
        ]
        kept = [row.get("deviations") if highest or row["group"] == "all" else None for row in rows]
        table = pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)
        self._tables.append(table.assign(deviations=pd.Series(kept, dtype=object)))
        self._about["notes"] += _audits(lists, self._settings, layer, bundle.space)
        self._about["geometry"] += geometry.describe(self._context, bundle, lists, layer)
        if highest and bundle.space == "raw":
            self._about["examples"] = {
                "occurrences": {
                    view: examples.two_occurrences(self._context, bundle.states, lists["full", view]) for view in VIEWS
                },
                "subtrees": examples.subtrees(self._context, lists["full", "all"]),
            }

    def table(self) -> pd.DataFrame:
        """The rows of metrics.tsv, with each resample's deviation from the mean in a further column."""
        return pd.concat(self._tables, ignore_index=True)

    def about(self) -> dict[str, Any]:
        """The identity, notes, examples and geometry, as the report takes them."""
        notes = self._about["notes"] + list(_caveats(self._context, self._settings))
        return self._identity | {"system": _cell(self._identity["system"])} | self._about | {"notes": notes}


def _audits(lists: Lists, settings: Settings, layer: int | None, space: str) -> Iterator[str]:
    """The recall that an approximate search measured."""
    for part in dict.fromkeys(part for (part, _), frame in lists.items() if "recall" in frame.attrs):
        recalls = [lists[part, view].attrs["recall"] for view in ("all", "other")]
        where = f"part {part}" if layer is None else f"layer {layer}, part {part}"
        where += "" if space == "raw" else f", {space}"
        verdict = "" if min(recalls) >= settings.recall else " That misses the target: raise it, or search exactly."
        yield (
            f"The search is approximate. Its recall against exact search on fresh sampled queries ({where}) is "
            f"{recalls[0]:.4f} in `all` and {recalls[1]:.4f} in `other`, for a target of {settings.recall}.{verdict}"
        )


def _caveats(context: Context, settings: Settings) -> Iterator[str]:
    """What was left out of this bundle's numbers, and why."""
    bundle, queries = context.bundle, settings.queries(context.types)
    if len(queries) < (everyone := len(settings.in_band(context.types))):
        yield f"The numbers come from a random sample of {len(queries)} of the {everyone} queries."
        yield "Hubness depends on the number of queries, so compare it only at the same sample size."
    if isinstance(bundle.meta.get("notes"), list):
        yield from map(str, bundle.meta["notes"])
    counts = bundle.meta["counts"] if isinstance(bundle.meta.get("counts"), dict) else {}
    if counts.get("too_long"):
        yield f"{counts['too_long']} sentences were too long for the model and are left out."
    if counts.get("unknown_pieces"):
        yield f"{counts['unknown_pieces']} pieces are unknown to the model and were fed as its unknown symbol."
    if bundle.embeddings is None:
        yield "Embedding coverage is left out: it needs both embeddings.npy and vocab.txt."
    elif missing := int((context.vocab_row[queries] < 0).sum()):
        yield f"{missing} queries have a type with no embedding and are left out of embedding coverage."
    if context.relations is None:
        yield "WordNet coverage is left out: there is no wordnet for this language."
    elif "lemma" not in context.tokens:
        yield "There are no lemmas, so inflected words miss the wordnet and its coverage is far too low."
    if "upos" not in context.tokens:
        yield "The rows for parts of speech and the matched chance level are left out: there are no universal tags."
    elif untagged := int(context.tokens["upos"].isna().sum()):
        yield f"{untagged} tokens have no universal tag and count only under ALL."
    if bundle.trees is None:
        yield "PARSEVAL is left out: there are no trees, since no parser ran or none of its parses succeeded."
    elif failed := len(np.unique(context.sentence[context.parsed_word < 0])):
        total = len(np.unique(context.sentence))
        yield f"{failed} of {total} sentences have no tree; pairs that touch them are left out of PARSEVAL."
