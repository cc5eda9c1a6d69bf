"""The checks that a bundle passes before anything is analysed. `origin` is what a message calls the thing checked."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from nmt_neighbors.annotate import trees
from nmt_neighbors.annotate.tags import UNIVERSAL, universal
from nmt_neighbors.blocks import each, pieces
from nmt_neighbors.bundle.contents import LABEL, SAME_WORD, Bundle, Sentences
from nmt_neighbors.bundle.scale import SAFE
from nmt_neighbors.errors import InputError

REQUIRED_COLUMNS = ("sentence", "token", "word_index", "word")
_NUMBER_COLUMNS = ["sentence", "word_index"]


def check_vectors(vectors: np.ndarray, origin: str) -> None:
    if vectors.ndim != 2 or not vectors.size or vectors.dtype.kind != "f":
        raise InputError(
            f"{origin} must be a matrix of floats, one row each, not {vectors.dtype} {list(vectors.shape)}"
        )

    def check_block(piece: slice) -> None:
        block = vectors[piece]
        faults = {"holds NaN or infinity": ~np.isfinite(block).all(1), "is all zeros": ~block.any(1)}
        for fault, is_bad in faults.items():
            if is_bad.any():
                raise InputError(
                    f"{origin}, row {piece.start + int(is_bad.argmax())} (from 0) {fault}, so it has no cosine: "
                    "leave out padding, and dump in float32 if half precision overflowed"
                )
        if block.dtype.itemsize > 4:
            largest = np.abs(block).max(1)
            if (is_extreme := (largest < SAFE[0]) | (largest > SAFE[1])).any():
                row = piece.start + int(is_extreme.argmax())
                raise InputError(f"{origin}, row {row} (from 0) differs in size from row 0 by a factor of over 1e50")

    each(check_block, pieces(len(vectors)))


def _is_used(column: Any) -> bool:
    return column in (*REQUIRED_COLUMNS, "lemma", "upos") or (str(column).startswith(LABEL) and column != LABEL)


def notes_on_columns(columns: Iterable[Any]) -> list[str]:
    """A nameless column is the index that pandas writes."""
    unused = ", ".join(f"`{name}`" for name in columns if not _is_used(name) and name != "")
    return [f"These columns are not used: {unused}. One named `{LABEL}<name>` would be measured."] if unused else []


def _label_names(tokens: pd.DataFrame, origin: str) -> dict[str, str]:
    """Each column of labels, and its name as a metric, which must fit a cell of a table."""
    names = {name: re.sub(r'[\s|"]+', "_", name) for name in tokens if _is_used(name) and name.startswith(LABEL)}
    if len(set(names.values())) < len(names) or any(name.endswith(SAME_WORD) for name in names.values()):
        raise InputError(f"{origin}: each column of labels needs a name of its own that does not end in {SAME_WORD}")
    return names


def check_tokens(
    tokens: pd.DataFrame, origin: str, lines: Sequence[int] | None = None, words: Sentences | None = None
) -> pd.DataFrame:
    """The table with its proper types. `lines` are the rows' lines in a TSV file, and `words` those of words.txt."""

    def refuse(is_bad: Any, fault: str) -> None:
        if np.any(is_bad):
            row = int(np.argmax(is_bad))
            line = f"; line {lines[row]}" if lines else ""
            raise InputError(f"{origin}, row {row} (from 0{line}): {fault}")

    if missing := [name for name in REQUIRED_COLUMNS if name not in tokens]:
        raise InputError(f"{origin} lacks the columns {', '.join(missing)}; it has {', '.join(map(str, tokens))}")
    if tokens.empty:
        raise InputError(f"{origin} has no rows")
    labels = _label_names(tokens, origin)
    used = [name for name in (*REQUIRED_COLUMNS, "lemma", "upos", *labels) if name in tokens]
    tokens = tokens[used].reset_index(drop=True).rename(columns=labels)

    for name in _NUMBER_COLUMNS:
        numbers = pd.to_numeric(tokens[name], errors="coerce").astype(float)
        refuse(~(numbers.between(0, 1e8) & (numbers % 1 == 0)), f"`{name}` must be a whole number from 0")
        tokens[name] = numbers.astype(np.int64)
    for name in tokens.columns.difference(_NUMBER_COLUMNS):
        tokens[name] = tokens[name].astype("str").replace("", None)
        is_empty = tokens[name].isna()
        if name in REQUIRED_COLUMNS:
            refuse(is_empty, f"`{name}` is empty (pandas reads NA and null so, unless keep_default_na=False)")
        elif is_empty.all():
            del tokens[name]
    if "upos" in tokens:
        tags = {tag: universal(tag) for tag in tokens["upos"].dropna().unique()}
        is_unknown = tokens["upos"].isin([tag for tag, mapped in tags.items() if mapped is None and tag != "_"])
        refuse(is_unknown, f"`upos` must be one of {' '.join(sorted(UNIVERSAL))}, or a Penn or STTS tag")
        tokens["upos"] = tokens["upos"].map(tags)

    word_index = tokens["word_index"].to_numpy()
    sentence_step = np.diff(tokens["sentence"].to_numpy(), prepend=-1)
    word_step = np.diff(word_index, prepend=0)
    starts_sentence = sentence_step > 0
    refuse(sentence_step < 0, "`sentence` goes down; rows must be in text order")
    if words is None:
        cure = ". A bundle in which a word has no token needs words.txt and format_version 2"
        refuse(starts_sentence & (word_index != 0), f"`word_index` must be 0 at the start of a sentence{cure}")
        skips = ~starts_sentence & ~np.isin(word_step, (0, 1))
        refuse(skips, f"`word_index` must stay or go up by 1 within a sentence{cure}")
    else:
        refuse(~starts_sentence & (word_step < 0), "`word_index` goes down; rows must be in text order")
        rows = zip(tokens["sentence"].tolist(), word_index.tolist(), tokens["word"].tolist(), strict=True)
        listed = (("".join(words.get(line, [])[index : index + 1]), word) for line, index, word in rows)
        is_other_word = [one != other and normalize("NFC", one) != normalize("NFC", other) for one, other in listed]
        refuse(is_other_word, "`word` is not the word at that place in words.txt")
    continues_word = ~starts_sentence & (word_step == 0)
    refuse(continues_word & (tokens["word"] != tokens["word"].shift()), "pieces of one word differ in `word`")
    return tokens


def check_trees(
    bundle: Bundle, trees_by_line: Iterable[tuple[int, trees.Phrase | None]], origin: str
) -> Iterator[str | None]:
    """The trees in plain form, once their leaves are known to be the sentences' words."""
    sentences = bundle.sentences()
    number = -1
    for number, (line, tree) in enumerate(trees_by_line):
        if tree and number in sentences:
            leaves, words = [leaf.word for leaf in trees.leaves(tree)], sentences[number]
            if leaves != words and list(map(trees.spelling, leaves)) != list(map(trees.spelling, words)):
                raise InputError(
                    f"{origin}, line {line}: tree {number} has the leaves '{' '.join(leaves)}' but sentence {number} "
                    f"is '{' '.join(words)}'. Parse the bundle's own words, and write (()) for a failed parse"
                )
        yield trees.write(tree) if tree else None
    if number < max(sentences):
        raise InputError(
            f"{origin} has {number + 1} trees, so sentence {max(sentences)} (from 0) has none: write (()) for a failed "
            "parse"
        )


def _check_parts(bundle: Bundle, origins: dict[str, str]) -> None:
    parts, width = bundle.meta.get("parts") or {}, bundle.states.shape[1]
    for name, span in (parts if isinstance(parts, dict) else {"full": parts}).items():
        is_pair = isinstance(span, list | tuple) and len(span) == 2 and all(isinstance(end, int) for end in span)
        if not (is_pair and 0 <= span[0] < span[1] <= width) or name == "full" or not name.isidentifier():
            raise InputError(
                f'{origins["meta"]}: parts must be like {{"forward": [0, {width // 2}]}}, not {name}: {span}'
            )
        check_vectors(bundle.states[:, slice(*span)], f"{origins['states']} (part {name})")


def _check_embeddings(embeddings: np.ndarray, vocab: list[str], tokens: pd.Series, origins: dict[str, str]) -> None:
    check_vectors(embeddings, origins["embeddings"])
    if len(embeddings) != len(vocab):
        raise InputError(
            f"{origins['embeddings']} has {len(embeddings)} rows but {origins['vocab']} has {len(vocab)} "
            f"types, so row {min(len(embeddings), len(vocab))} has no partner: give one row a type"
        )
    is_repeated = pd.Index(vocab).duplicated()
    if is_repeated.any():
        row = is_repeated.argmax()
        raise InputError(f"{origins['vocab']}, line {row + 1}: '{vocab[row]}' is there twice")
    if not tokens.isin(vocab).any():
        raise InputError(f"{origins['vocab']} holds none of the tokens: give one type a line, without counts")


def check_arrays(bundle: Bundle, origins: dict[str, str]) -> None:
    """Check the arrays against the tables. `origins` names the states, tokens, embeddings, vocab and meta."""
    check_vectors(bundle.states, origins["states"])
    states, tokens = len(bundle.states), len(bundle.tokens)
    if states != tokens:
        raise InputError(
            f"{origins['states']} has {states} rows but {origins['tokens']} has {tokens}, so row "
            f"{min(states, tokens)} has no partner: give one state a token, none for EOS or padding"
        )
    _check_parts(bundle, origins)
    if bundle.embeddings is not None and bundle.vocab is not None:
        _check_embeddings(bundle.embeddings, bundle.vocab, bundle.tokens["token"], origins)
