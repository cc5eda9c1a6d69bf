"""What the queries are made of, and how many of them the wordnet and the parser knew."""

from typing import Any

import numpy as np
import pandas as pd

from nmt_neighbors.bundle.contents import Bundle
from nmt_neighbors.errors import InputError
from nmt_neighbors.metrics.context import Context
from nmt_neighbors.search.settings import Settings

_EXAMPLES = 5


def _has_a_letter(words: pd.Series) -> np.ndarray:
    return words.isin([word for word in words.unique() if any(map(str.isalpha, word))]).to_numpy()


def _commonest(words: pd.Series) -> list[str]:
    return words.value_counts().index[:_EXAMPLES].tolist()


def require_words(text: Bundle, settings: Settings) -> None:
    """Refuse a text whose queries are mostly without a letter. Its numbers would be about punctuation."""
    words = text.tokens["word"].iloc[settings.in_band(text.types, text.word_counts)]
    if text.tokens["word"].str.isdecimal().all():  # ids stand in for the words
        return
    if len(others := words[~_has_a_letter(words)]) > len(words) / 2:
        raise InputError(
            f"the text has nothing to analyse: {len(others) / len(words):.0%} of its queries have no letter, such as "
            f"{' '.join(_commonest(others))}. If its words are there but too rare, use more text or lower min_count"
        )


def describe(context: Context, queries: np.ndarray) -> dict[str, Any]:
    """Return the shares and examples with which the report opens. What cannot be known is left out."""
    tokens = context.tokens.iloc[queries]
    words = tokens["word"]
    punctuation = words.isin([word for word in words.unique() if not any(map(str.isalnum, word))])
    makeup = {"types": tokens["token"].nunique(), "commonest": _commonest(tokens["token"])}
    makeup["punctuation"] = float(punctuation.mean())
    chosen = _has_a_letter(words)  # without tags, these stand in for the content words
    if "upos" in tokens:
        chosen = context.is_content_word[queries]
        makeup["content"] = float(chosen.mean())
    rows = queries[chosen]
    if len(rows) and context.relations is not None:
        is_known = context.is_in_lexicon(rows)
        makeup |= {"in_wordnet": float(is_known.mean()), "unknown": _commonest(words[chosen][~is_known])}
    if len(rows) and "lemma" in tokens:
        makeup["with_lemma"] = float(tokens["lemma"][chosen].notna().mean())
    if len(rows) and context.has_trees:
        makeup["with_tree"] = float((context.parsed_word[rows] >= 0).mean())
    return makeup
