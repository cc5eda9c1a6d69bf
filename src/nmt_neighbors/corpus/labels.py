"""The lemmas, tags and labels that the held-out text brings, as a table with a row for each sentence."""

import itertools
from collections.abc import Iterator

import pandas as pd

from nmt_neighbors.corpus import conllu_text, semcor
from nmt_neighbors.corpus.gold import GoldSentence
from nmt_neighbors.corpus.sources import Source, gold_sentences, read_rows
from nmt_neighbors.errors import InputError, suggestion


def _lines(sources: list[Source], languages: list[str], language: str) -> Iterator[GoldSentence | None]:
    """Yield each line's annotations, or None where its source has none."""
    for source in sources:
        unannotated: Iterator[GoldSentence | None] = (None for _ in read_rows(source, languages))
        yield from gold_sentences(source, language) or unannotated


def table(
    sources: list[Source], languages: list[str], language: str, asked: list[str] | None, limit: int | None
) -> pd.DataFrame:
    """Return the first `limit` lines as a table of sentence, and lists of lemma, upos and each `label_<name>`."""
    lines = enumerate(itertools.islice(_lines(sources, languages, language), limit))
    sentences = {number: sentence.words for number, sentence in lines if sentence}
    present = sorted({name for words in sentences.values() for word in words for name in word.labels})
    for name in asked or []:
        if name not in present:
            raise InputError(
                f"corpus.labels: no word of the held-out text in '{language}' has '{name}'; {suggestion(name, present)}"
            )
    defaults = [name for name in (conllu_text.DEFAULT_LABEL, semcor.DEFAULT_LABEL) if name in present]
    columns = {
        "lemma": [[word.lemma for word in words] for words in sentences.values()],
        "upos": [[word.upos for word in words] for words in sentences.values()],
    }
    for name in defaults if asked is None else asked:
        columns[f"label_{name}"] = [[word.labels.get(name) for word in words] for words in sentences.values()]
    return pd.DataFrame({"sentence": list(sentences), **columns})
