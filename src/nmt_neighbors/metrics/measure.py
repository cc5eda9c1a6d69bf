"""All the numbers, examples and caveats of one bundle."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib import metadata
from typing import Any

import numpy as np
import pandas as pd

from nmt_neighbors.bundle import Bundle
from nmt_neighbors.metrics import examples
from nmt_neighbors.metrics.aggregate import summarize
from nmt_neighbors.metrics.context import Context
from nmt_neighbors.search.lists import Lists
from nmt_neighbors.search.problem import Settings

COLUMNS = {
    **dict.fromkeys(("system", "direction"), "str"),
    **dict.fromkeys(("seed", "layer"), "Int64"),
    **dict.fromkeys(("part", "space", "view", "metric", "pos", "group"), "str"),
    **dict.fromkeys(("value", "n"), "Int64"),
    **dict.fromkeys(("mean", "variance", "chance", "ci_low", "ci_high"), "float64"),
    "signature": "str",
}


@dataclass
class Provenance:
    """Where a bundle's lexicon and trees came from, and what readers must know about them."""

    lexicon: str = "none"
    parser: str = "none"
    notes: list[str] = field(default_factory=list)


def _cell(text: Any) -> str:
    return re.sub(r'[\s|"]+', "_", str(text))


def table(
    context: Context, lists: Lists, settings: Settings, provenance: Provenance, identity: dict[str, Any]
) -> pd.DataFrame:
    """The rows of metrics.tsv. `identity` has their system, direction, seed and layer."""
    share = len(settings.queries(context.types)) / len(settings.in_band(context.types))
    audited = any("recall" in frame.attrs for frame in lists.values())
    signature = {
        "k": settings.k,
        "band": f"{settings.min_count}-{settings.max_count}",
        "lexicon": provenance.lexicon,
        "lemmas": "yes" if "lemma" in context.tokens else "no",
        "parser": provenance.parser,
        "search": f"approximate-{settings.recall}" if audited else "exact",
        **({"sample": settings.sample} if share < 1 else {}),
        **({"states": "float16"} if context.bundle.states.dtype == np.float16 else {}),
        "version": metadata.version("nmt-neighbors"),
    }
    shared = identity | {"system": _cell(identity["system"]), "space": "raw"}
    shared["signature"] = "|".join(f"{name}:{_cell(value)}" for name, value in signature.items())
    rows = [
        shared | {"part": part, "view": view} | row
        for (part, view), neighbors in lists.items()
        for row in summarize(context, neighbors, share)
    ]
    return pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)


def illustrate(context: Context, bundle: Bundle, lists: Lists) -> dict[str, Any]:
    return {
        "occurrences": {
            view: examples.two_occurrences(context, bundle.states, lists["full", view]) for view in ("all", "other")
        },
        "subtrees": examples.subtrees(context, lists["full", "all"]),
    }


def audits(lists: Lists, settings: Settings, layer: int | None) -> Iterator[str]:
    """The recall that an approximate search measured."""
    for part in dict.fromkeys(part for (part, _), frame in lists.items() if "recall" in frame.attrs):
        recalls = [lists[part, view].attrs["recall"] for view in ("all", "other")]
        where = f"part {part}" if layer is None else f"layer {layer}, part {part}"
        verdict = "" if min(recalls) >= settings.recall else " That misses the target: raise it, or search exactly."
        yield (
            f"The search is approximate. Its recall against exact search on fresh sampled queries ({where}) is "
            f"{recalls[0]:.4f} in `all` and {recalls[1]:.4f} in `other`, for a target of {settings.recall}.{verdict}"
        )


def caveats(context: Context, settings: Settings) -> Iterator[str]:
    """What was left out of this bundle's numbers, and why."""
    bundle, queries = context.bundle, settings.queries(context.types)
    if len(queries) < (everyone := len(settings.in_band(context.types))):
        yield f"The numbers come from a random sample of {len(queries)} of the {everyone} queries."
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
        yield "The rows for parts of speech are left out: there are no universal tags."
    elif untagged := int(context.tokens["upos"].isna().sum()):
        yield f"{untagged} tokens have no universal tag and count only under ALL."
    if bundle.trees is None:
        yield "PARSEVAL is left out: there are no trees, since no parser ran or none of its parses succeeded."
    elif failed := len(np.unique(context.sentence[context.parsed_word < 0])):
        total = len(np.unique(context.sentence))
        yield f"{failed} of {total} sentences have no tree; pairs that touch them are left out of PARSEVAL."
