"""Filtering pairs, and writing sets that share no sentence."""

import hashlib
import itertools
import tempfile
from array import array
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from nmt_neighbors.corpus import moses
from nmt_neighbors.corpus.filters import Rules, has_plain_text
from nmt_neighbors.corpus.sources import Source, gold_sentences
from nmt_neighbors.corpus.tokenize import Pair, read_pairs, with_whole_words
from nmt_neighbors.corpus.words import joined
from nmt_neighbors.errors import InputError
from nmt_neighbors.files import atomic
from nmt_neighbors.files.text import read_sentences

_FILTERS = ("empty", "too_long", "length_ratio", "duplicate", "in_another_set", "over_max_pairs")


def identity(sentence: str) -> int:
    """Return a key that is equal for sentences that differ only in case or tokenisation."""
    return int.from_bytes(hashlib.blake2b(sentence.lower().replace(" ", "").encode(), digest_size=8).digest())


def _plain(name: str, source: Source, tokenized: str, language: str) -> str:
    """Detokenise a line that came tokenised. The user's own held-out text stays as it was given."""
    if name != "heldout":
        return joined(tokenized.split(), language)
    return moses.restore(tokenized.split(), language) if source.comtrans else tokenized


@contextmanager
def _set_writer(folder: Path, name: str, languages: list[str]) -> Iterator[Callable[[Pair, Source], None]]:
    with ExitStack() as stack:
        tokenized = [stack.enter_context(atomic.writing(folder / f"{name}.{language}")) for language in languages]
        plain = [
            stack.enter_context(atomic.writing(folder / "plain" / f"{name}.{language}"))
            for language in (languages if has_plain_text(name) else [])
        ]

        def write(pair: Pair, source: Source) -> None:
            for stream, line in zip(tokenized, pair.tokenized, strict=True):
                stream.write(line + "\n")
            for side, stream in enumerate(plain):
                line = pair.plain[side] if pair.plain else _plain(name, source, pair.tokenized[side], languages[side])
                stream.write(line + "\n")

        yield write


def read_heldout(source: Source, languages: list[str], threads: int = 1) -> Iterator[Pair]:
    """Yield the pairs with the words that are analysed. A treebank's annotations are of its own, so those stay."""
    treebanks = [gold_sentences(source, language) for language in languages]
    for read in read_pairs(source, languages, threads):
        pair = with_whole_words(read, languages)
        tokenized, plain = list(pair.tokenized), list(pair.plain or pair.tokenized)
        for side, treebank in enumerate(treebanks):
            if treebank and (sentence := next(treebank)):
                tokenized[side], plain[side] = " ".join(word.text for word in sentence.words), sentence.plain
        yield Pair(tuple(tokenized), tuple(plain)) if any(treebanks) else pair


def _write_counts(path: Path, name: str, counts: Counter[str], drawn: list[str]) -> None:
    steps = ["read", *_FILTERS, *(f"drawn_for_{other}" for other in drawn), "kept"]
    atomic.write_text(path, "set\tstep\tpairs\n" + "".join(f"{name}\t{step}\t{counts[step]}\n" for step in steps))


def prepare_set(
    name: str, sources: list[Source], languages: list[str], rules: Rules, folder: Path, threads: int = 1
) -> None:
    """Write a set that has its own sources, up to `rules.max_pairs` lines. Only the validation set is filtered."""
    counts: Counter[str] = Counter()
    read = read_heldout if name == "heldout" else read_pairs
    pairs = ((pair, source) for source in sources for pair in read(source, languages, threads))
    with _set_writer(folder, name, languages) as write:
        for pair, source in itertools.islice(pairs, rules.max_pairs):
            fault = rules.fault(pair.tokenized) if name == "valid" else None
            counts.update(["read", fault or "kept"])
            if not fault:
                write(pair, source)
        if not counts["kept"]:
            raise InputError(f"corpus.{name} has no usable line among the {counts['read']} that were read")
    _write_counts(folder / "counts" / f"{name}.tsv", name, counts, [])


def _draw(identities: np.ndarray, order: np.ndarray, sizes: dict[str, int], taken: list[set[int]]) -> dict[int, str]:
    """Give rows to the drawn sets, never one with a sentence that is taken. Adds what it draws to `taken`."""
    wanted = [name for name, size in sizes.items() for _ in range(size)]
    drawn: dict[int, str] = {}
    for row in order:
        if len(drawn) == len(wanted):
            break
        sides = list(zip(identities[row].tolist(), taken, strict=True))
        if not any(sentence in seen for sentence, seen in sides):
            drawn[int(row)] = wanted[len(drawn)]
            for sentence, seen in sides:
                seen.add(sentence)
    if len(drawn) < len(wanted):
        raise InputError(
            f"corpus.train has only {len(drawn)} distinct usable pairs, too few to draw "
            + ", ".join(f"{size} for {name}" for name, size in sizes.items())
        )
    return drawn


def _select(
    identities: np.ndarray, sizes: dict[str, int], taken: list[set[int]], rules: Rules, counts: Counter[str]
) -> tuple[dict[int, str], np.ndarray]:
    """The drawn rows with their sets, and a mask of the rows to train on."""
    order = np.random.RandomState(rules.seed).permutation(len(identities))  # the one stream NumPy keeps stable
    drawn = _draw(identities, order, sizes, taken)
    keep = np.ones(len(identities), bool)
    keep[list(drawn)] = False

    def drop(reason: str, mask: np.ndarray) -> None:
        counts[reason] += int((keep & mask).sum())
        keep[mask] = False

    for side, seen in enumerate(taken):
        drop("in_another_set", np.isin(identities[:, side], np.fromiter(seen, np.uint64, len(seen))))
    if rules.drop_duplicates:
        repeated = np.ones(len(identities), bool)
        repeated[np.unique(identities, axis=0, return_index=True)[1]] = False
        drop("duplicate", repeated)
    if rules.max_pairs:
        surplus = np.zeros(len(identities), bool)
        surplus[order[keep[order]][rules.max_pairs :]] = True
        drop("over_max_pairs", surplus)
    counts.update({f"drawn_for_{name}": size for name, size in sizes.items()}, kept=int(keep.sum()))
    if not keep.any():
        raise InputError(f"no pair of corpus.train is left to train on: {dict(+counts)}")
    return drawn, keep


def split_train(
    sources: list[Source],
    languages: list[str],
    sizes: dict[str, int],
    others: list[Path],
    rules: Rules,
    folder: Path,
    threads: int = 1,
) -> None:
    """Write the training set and the sets of `sizes` that are drawn from it.

    `others` are the tokenised files of the sets with their own sources. A pair that shares either side with any
    other set is not trained on. Text waits on disk between the two passes; memory holds 8 bytes a sentence.
    """
    taken = [
        {identity("".join(words)) for path in others if path.suffix == f".{language}" for words in read_sentences(path)}
        for language in languages
    ]
    counts: Counter[str] = Counter()
    identities = array("Q")
    needs_plain = any(map(has_plain_text, sizes))
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n", dir=folder) as pool, ExitStack() as stack:
        for number, source in enumerate(sources):
            for pair in read_pairs(source, languages, threads):
                counts["read"] += 1
                if fault := rules.fault(pair.tokenized):
                    counts[fault] += 1
                else:
                    identities.extend(map(identity, pair.tokenized))
                    pool.write("\t".join([str(number), *pair.tokenized, *(pair.plain if needs_plain else ())]) + "\n")
        drawn, keep = _select(np.array(identities, np.uint64).reshape(-1, len(languages)), sizes, taken, rules, counts)
        writers = {name: stack.enter_context(_set_writer(folder, name, languages)) for name in ["train", *sizes]}
        pool.seek(0)
        for row, line in enumerate(pool):
            if name := "train" if keep[row] else drawn.get(row):
                origin, *fields = line[:-1].split("\t")
                pair = Pair(tuple(fields[: len(languages)]), tuple(fields[len(languages) :]))
                writers[name](with_whole_words(pair, languages) if name == "heldout" else pair, sources[int(origin)])
    _write_counts(folder / "counts" / "train.tsv", "train", counts, list(sizes))
