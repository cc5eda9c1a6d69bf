"""The part of a lexicon that matters for one text, as a table."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from nmt_neighbors.lexicon import germanet, lmf
from nmt_neighbors.lexicon.base import Lexicon, key_of
from nmt_neighbors.lexicon.choice import STAND_IN


def open_lexicon(choice: dict[str, str], language: str) -> Lexicon:
    kind, path = choice["kind"], Path(choice["path"])
    if kind == "lmf":
        return lmf.read(path, language)
    if kind == "germanet":
        return germanet.read(path)
    from nmt_neighbors.lexicon.princeton import OpenMultilingual, Princeton

    if kind == "princeton":
        return Princeton(path)
    lexicon = OpenMultilingual(path, Path(choice["princeton"]))
    if kind == "open-german":
        lexicon.name, lexicon.notes = "open-german", [STAND_IN]
    return lexicon


def relations(lexicon: Lexicon, words: Iterable[str]) -> pd.DataFrame:
    """Columns key, relation and related, for the pairs in which both words occur."""
    keys = set(map(key_of, set(words)))
    rows = {(key, relation, other) for key in keys for relation, other in lexicon.related(key) if other in keys}
    return pd.DataFrame(sorted(rows), columns=["key", "relation", "related"], dtype="str")
