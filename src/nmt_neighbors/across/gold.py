"""A user's word alignments, fitted to the text that they are of."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from nmt_neighbors.across import pharaoh
from nmt_neighbors.across.links import LINK
from nmt_neighbors.bundle.contents import Sentences
from nmt_neighbors.corpus.sources import Source, gold_sentences, read_rows
from nmt_neighbors.errors import InputError
from nmt_neighbors.files.text import clean

_CURE = "`first_index` (for `analyze`, --first-index)"


def _require_within(path: Path, gold: pd.DataFrame, side: str, text: Sentences, first_index: int) -> None:
    # A bundle does not always hold the words of the sentences that it left out.
    lengths = gold["sentence"].map({line: len(words) for line, words in text.items()})
    for line, index in gold[["sentence", side]][(gold[side] < 0) | (gold[side] >= lengths)].head(1).to_numpy():
        raise InputError(
            f"{path}, line {line + 1}: the {side} has no word {index + first_index}, since it has "
            f"{len(text.get(line, ()))} that count from {first_index}. Set {_CURE} to the index of a sentence's first "
            "word, and see that each link names the source word first, in the text's own tokenisation"
        )


def read(path: Path, first_index: int, source: Sentences, target: Sentences, limit: int | None = None) -> pd.DataFrame:
    """Return the links of the first `limit` lines, counted from 0, once they are known to fit the text."""
    gold, line_count = pharaoh.read(path, limit)
    pairs = max(itertools.chain(source, target)) + 1
    if gold.empty:
        raise InputError(f"{path} holds no link")
    if line_count < pairs or gold["sentence"].max() >= pairs:
        raise InputError(
            f"{path} has {line_count if line_count < pairs else gold['sentence'].max() + 1} lines, but the text has "
            f"{pairs} sentence pairs: give a line for each, and leave it empty if the pair has no link"
        )
    gold[["source", "target"]] -= first_index
    if gold[["source", "target"]].to_numpy().min() > 0:
        raise InputError(f"{path} never uses the index {first_index}: set {_CURE} to that of a sentence's first word")
    _require_within(path, gold, "source", source, first_index)
    _require_within(path, gold, "target", target, first_index)
    return gold


def _as_given(source: Source, languages: list[str]) -> Iterator[list[list[str]]]:
    """Yield each pair's words as an aligner counts them: a treebank's own, or what stands between spaces."""
    treebanks = [gold_sentences(source, language) for language in languages]
    for row in read_rows(source, languages):
        sentences = [next(treebank) if treebank else None for treebank in treebanks]
        yield [
            [word.text for word in sentence.words] if sentence else re.findall(r"[^ \t]+", line)
            for sentence, line in zip(sentences, row, strict=True)
        ]


def _in_our_words(gold: pd.DataFrame, side: str, text: Sentences) -> pd.DataFrame:
    """Renumber the links where cleaning drops a word, such as a lone soft hyphen, or parts one at a hard space."""
    ours = {}
    for line, words in text.items():
        if clean(" ".join(words)).split() != words:
            edges = itertools.accumulate((len(clean(word).split()) for word in words), initial=0)
            ours[line] = [list(range(*span)) for span in itertools.pairwise(edges)]
    is_changed = gold["sentence"].isin(list(ours))
    changed = gold[is_changed].copy()
    changed[side] = pd.Series(
        [ours[line][index] for line, index in changed[["sentence", side]].to_numpy()], changed.index, object
    )
    return pd.concat([gold[~is_changed], changed.explode(side).dropna()]).astype("int64")


def of_corpus(
    path: Path, first_index: int, sources: list[Source], languages: list[str], limit: int | None
) -> pd.DataFrame:
    """Return the links between the words of the held-out text as it is analysed."""
    pairs = list(itertools.islice((pair for source in sources for pair in _as_given(source, languages)), limit))
    source, target = ({line: pair[side] for line, pair in enumerate(pairs)} for side in (0, 1))
    gold = read(path, first_index, source, target, limit)
    return _in_our_words(_in_our_words(gold, "source", source), "target", target).sort_values(LINK, ignore_index=True)
