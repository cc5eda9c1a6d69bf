"""What a reader must know about the numbers."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from nmt_neighbors.annotate.trees import MAX_NODES
from nmt_neighbors.metrics.context import Context
from nmt_neighbors.search.lists import Recall
from nmt_neighbors.search.settings import Settings

_MORE_IS_ALIKE = ("same_token", "embedding", "wordnet", "wordnet_related", "parseval_precision", "parseval_recall")
_NARROW, _NARROW_IF_FEW_DIMENSIONS = 0.8, 0.5  # mean cosines of random pairs


def of_recall(recall: Recall, settings: Settings, layer: int | None, space: str) -> Iterator[str]:
    """Yield a note on the recall that an approximate search measured in each part."""
    for part in dict.fromkeys(part for part, _ in recall):
        recalls = [recall[part, view] for view in ("all", "other")]
        where = f"part {part}" if layer is None else f"layer {layer}, part {part}"
        where += "" if space == "raw" else f", {space}"
        verdict = "" if min(recalls) >= settings.recall else " That misses the target: raise it, or search exactly."
        yield (
            f"The search is approximate. Its recall against exact search on fresh sampled queries ({where}) is "
            f"{recalls[0]:.4f} in `all` and {recalls[1]:.4f} in `other`, for a target of {settings.recall}.{verdict}"
        )


def of_what_is_left_out(context: Context, settings: Settings) -> Iterator[str]:
    """What was left out of this bundle's numbers, and why."""
    bundle, queries = context.bundle, settings.queries(context.types, context.bundle.word_counts)
    if len(queries) < (everyone := len(settings.in_band(context.types, bundle.word_counts))):
        yield f"The numbers come from a random sample of {len(queries)} of the {everyone} queries."
        yield "Hubness depends on the number of queries, so compare it only at the same sample size."
    if isinstance(bundle.meta.get("notes"), list):
        yield from map(str, bundle.meta["notes"])
    counts = bundle.meta["counts"] if isinstance(bundle.meta.get("counts"), dict) else {}
    if counts.get("too_long"):
        yield f"{counts['too_long']} sentences were too long for the model and are left out."
    if counts.get("unknown_pieces"):
        yield f"{counts['unknown_pieces']} pieces are unknown to the model and were fed as its unknown symbol."
    if counts.get("words_without_piece"):
        yield (
            f"{counts['words_without_piece']} words have no state, because they lie within a piece that starts in an "
            "earlier word, or the tokenizer drops them. They stay in their sentences and trees."
        )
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
    if not context.has_trees:
        yield (
            "PARSEVAL is left out: there are no trees, since no parser ran, or every parse failed or has over "
            f"{MAX_NODES:,} words and phrases."
        )
    elif failed := len(np.unique(context.sentence[context.parsed_word < 0])):
        total = len(np.unique(context.sentence))
        yield f"{failed} of {total} sentences have no tree, or one too large; their pairs are left out of PARSEVAL."


def in_layers(layers: Iterable[Any]) -> str:
    numbers = sorted({int(layer) for layer in layers if pd.notna(layer)})
    return f" in layer{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}" if numbers else ""


def _below_chance(rows: pd.DataFrame) -> str:
    """Describe one metric and view. Parts of speech are named only where the overall mean hides them."""
    row = rows.iloc[0]  # ALL comes first
    named = f"`{row['metric']}` in `{row['view']}`"
    if row["pos"] == "ALL":
        return f"{named} ({row['mean']:.3f} against {row['chance_matched']:.3f})"
    return f"{named} for {' and '.join(rows['pos'])}"


def below_matched_chance(metrics: pd.DataFrame) -> Iterator[str]:
    """Note the means below matched chance, which look like findings beside plain chance."""
    overall = metrics.query("group == 'all' and part == 'full' and space == 'raw'")
    below = overall[overall["metric"].isin(_MORE_IS_ALIKE) & (overall["ci_high"] < overall["chance_matched"])]
    is_lower = (below["layer"] < overall["layer"].max()).fillna(False)
    cases = [_below_chance(rows) for _, rows in below[~is_lower].groupby(["metric", "view"], sort=False)]
    lower = below[is_lower & (below["pos"] == "ALL") & ~below["metric"].isin(below["metric"][~is_lower])]
    cases += [f"`{metric}`{in_layers(rows['layer'])}" for metric, rows in lower.groupby("metric", sort=False)]
    if cases:
        yield (
            f"These are below their matched chance: {'; '.join(cases)}. Random tokens of the query's part of speech "
            "and frequency score higher than its neighbours."
        )


def of_narrow_spaces(geometry: list[dict[str, Any]]) -> Iterator[str]:
    """Note where a few dimensions outweigh all the others (Timkey and van Schijndel, 2021)."""

    def is_narrow(space: dict[str, Any]) -> bool:
        cosine = space["random_cosine"]
        return cosine >= _NARROW or (cosine >= _NARROW_IF_FEW_DIMENSIONS and space["top_5_share"] >= 0.5)

    if narrow := [space for space in geometry if space["space"] == "raw" and is_narrow(space)]:
        worst = max(narrow, key=lambda space: space["random_cosine"])
        part = "" if worst["part"] == "full" else f" in the part {worst['part']}"
        yield (
            f"Random pairs of states have a high mean cosine{in_layers(space['layer'] for space in narrow)}. It "
            f"reaches {worst['random_cosine']:.2f}{part}, of which five dimensions give {worst['top_5_share']:.0%}. A "
            "few dimensions may decide the neighbours: compare with the results of `neighbors.standardize: true` "
            "(for `analyze`, `--standardize`)."
        )


def of_different_queries(runs: list[dict[str, Any]]) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    """A note, and the runs that it is about, for each direction whose systems do not all have the same queries."""
    for text in dict.fromkeys((run["direction"], run["language"]) for run in runs):
        compared = [run for run in runs if (run["direction"], run["language"]) == text]
        if len({(run["queries"]["digest"], run.get("tokenization")) for run in compared}) == 1:
            continue
        counts = {run["system"]: run["queries"]["count"] for run in compared}
        listed = "; ".join(f"{system} has {count:,}" for system, count in counts.items())
        if compared[0]["pool"]:
            yield f"The queries are the same words, less those for which a system has no state ({listed}).", compared
        else:
            note = (
                f"These systems are compared over different queries ({listed}), because they split the text into "
                "different pieces or leave out different sentences. A difference between them is partly one between "
                "their queries, and gets no verdict. With the unit `auto` or `word`, all have the same."
            )
            yield note, compared
