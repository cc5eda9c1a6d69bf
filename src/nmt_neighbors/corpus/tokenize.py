"""Reading a source as cleaned and tokenised pairs, on several cores."""

import collections
import itertools
from collections.abc import Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from typing import NamedTuple

from nmt_neighbors.corpus.sources import Row, Source, read_rows
from nmt_neighbors.corpus.words import to_analyse, to_train_on
from nmt_neighbors.files.text import clean

_CHUNK = 2000


class Pair(NamedTuple):
    """One line in each language."""

    tokenized: Row
    plain: Row  # cleaned only; empty where the source came tokenised


def _prepare(rows: list[Row], languages: list[str], tokenized: bool) -> list[Pair]:
    cleaned = [tuple(map(clean, row)) for row in rows]
    if tokenized:
        return [Pair(row, ()) for row in cleaned]
    return [Pair(tuple(" ".join(words) for words in map(to_train_on, row, languages)), row) for row in cleaned]


def with_whole_words(pair: Pair, languages: list[str]) -> Pair:
    """Return a pair of the held-out text, whose words are whole in every script."""
    if all(map(str.isascii, pair.plain)):
        return pair
    return pair._replace(tokenized=tuple(" ".join(words) for words in map(to_analyse, pair.plain, languages)))


def read_pairs(source: Source, languages: list[str], threads: int = 1) -> Iterator[Pair]:
    """Stream a source in order, with only a few chunks in memory."""
    rows = read_rows(source, languages)
    chunks = iter(lambda: list(itertools.islice(rows, _CHUNK)), [])
    if threads == 1 or source.tokenized:
        for chunk in chunks:
            yield from _prepare(chunk, languages, source.tokenized)
        return
    with ProcessPoolExecutor(threads) as pool:
        waiting: collections.deque[Future[list[Pair]]] = collections.deque()
        for chunk in chunks:
            waiting.append(pool.submit(_prepare, chunk, languages, False))
            if len(waiting) > 2 * threads:
                yield from waiting.popleft().result()
        for future in waiting:
            yield from future.result()
