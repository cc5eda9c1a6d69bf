"""The subcommand `show`."""

import os
import sys
from argparse import Namespace
from collections.abc import Iterator

import pandas as pd

from nmt_neighbors.analysis import choose
from nmt_neighbors.analysis.across import across_of
from nmt_neighbors.analysis.layout import Layer
from nmt_neighbors.analysis.stored import Analysis, StoredRun
from nmt_neighbors.bundle.contents import WORDS_IN_A_LINE
from nmt_neighbors.errors import InputError
from nmt_neighbors.explore import terminal
from nmt_neighbors.explore.listing import ACROSS_VIEWS, Listing
from nmt_neighbors.explore.lookup import Lookup
from nmt_neighbors.files import formats

_SYSTEMS_BY_DEFAULT = 2


def _narrow(runs: list[StoredRun], column: str, asked: list[object]) -> list[StoredRun]:
    """A model without seeds stays, whichever seed is asked for."""
    values = [stored.run.columns[column] for stored in runs]
    wanted = [choose.one_of(f"--{column}", value, values) for value in asked if value is not None]
    return [stored for stored, value in zip(runs, values, strict=True) if not wanted or value in (*wanted, None)]


def _runs(analysis: Analysis, arguments: Namespace) -> list[StoredRun]:
    """One seed of each system and direction that is asked for."""
    runs = _narrow(analysis.runs, "system", arguments.system)
    runs = _narrow(runs, "direction", [arguments.direction])
    if arguments.view in ACROSS_VIEWS:  # those that have it; if none has, the first will say so
        runs = [stored for stored in runs if across_of(analysis, stored.run)] or runs
    return choose.first_seeds(_narrow(runs, "seed", [arguments.seed]))


def _occurrences(runs: list[StoredRun], word: str, line: int | None) -> tuple[StoredRun, pd.DataFrame]:
    """The first run that has a state for the word, and the first token of each occurrence there."""
    for stored in runs:
        text = stored.text
        occurrences = text.tokens.iloc[text.rows_of(word)].drop_duplicates(["sentence", "word_index"])
        if line is not None:
            occurrences = occurrences[occurrences["sentence"] == line - 1]
        if len(occurrences):
            return stored, occurrences
    raise InputError(f"'{word}' is not a word of {'the analysed text' if line is None else f'line {line}'}")


def _layers(stored: StoredRun, asked: list[int]) -> list[Layer]:
    for layer in asked:
        if layer not in stored.layers.numbers:
            has = "does not say its layer" if stored.top is None else f"has the layers {stored.layers.numbers}"
            raise InputError(f"{stored.run.system} {has}, not {layer}")
    return list(dict.fromkeys(asked)) or [stored.top]


def _of_one_text(runs: list[StoredRun], first: StoredRun, asked: list[str]) -> list[StoredRun]:
    same = [
        each for each in runs if (each.run.direction, each.run.language) == (first.run.direction, first.run.language)
    ]
    return same[: len(asked) or _SYSTEMS_BY_DEFAULT]


def _views(lookup: Lookup, arguments: Namespace) -> list[str]:
    return [arguments.view] if arguments.view else [view for view in lookup.views if view != "centered"]


def _by_view(listings: list[Listing], views: list[str]) -> list[Listing]:
    return sorted(listings, key=lambda listing: views.index(listing.view))


def _of_a_word(analysis: Analysis, runs: list[StoredRun], arguments: Namespace) -> Iterator[Listing | str]:
    first, occurrences = _occurrences(runs, arguments.word, arguments.line)
    if not 1 <= arguments.occurrence <= len(occurrences):
        raise InputError(f"--occurrence must be from 1 to {len(occurrences)}")
    sentence, word_index = occurrences[["sentence", "word_index"]].iloc[arguments.occurrence - 1]
    layers = {stored: _layers(stored, arguments.layer) for stored in _of_one_text(runs, first, arguments.system)}
    yield f"Occurrence {arguments.occurrence} of {len(occurrences)}; --occurrence or --line chooses another."
    for stored, own_layers in layers.items():
        lookup = Lookup(stored, analysis)
        views = _views(lookup, arguments)
        if not (rows := lookup.rows_at(sentence * WORDS_IN_A_LINE + word_index)):
            yield (
                f"== {stored.run} has no state for this word of line {sentence + 1}: the line may have been too long "
                "for the model, or the word lies within another word's piece"
            )
        for layer in own_layers:
            listings = [listing for row in rows for listing in lookup.of_token(row, layer, views)]
            yield from _by_view(listings, views)


def _of_a_sentence(analysis: Analysis, runs: list[StoredRun], arguments: Namespace) -> Iterator[Listing]:
    from nmt_neighbors.cli.typed import SentenceEncoder  # it loads the tokeniser

    encoder = SentenceEncoder(analysis)
    if not arguments.system:  # those that can take the sentence; if none can, the first will say why
        able = [stored for stored in runs if encoder.has_model(stored.run)]
        runs = [stored for stored in able if stored.run.is_decoder == bool(arguments.source)] or able or runs
    for stored in _of_one_text(runs, runs[0], arguments.system):
        layers, typed = _layers(stored, arguments.layer), encoder.encode(stored, arguments.text, arguments.source)
        lookup = Lookup(stored, analysis)
        views = _views(lookup, arguments)
        for note in typed.notes:
            print(note, file=sys.stderr)
        for layer in layers:
            pieces = range(len(typed.tokens))
            yield from _by_view(
                [each for piece in pieces for each in lookup.of_typed(typed, piece, layer, views)], views
            )


def _print(shown: Iterator[Listing | str], form: str) -> None:
    """Print the listings. With a table or JSON, the remarks go to the standard error."""
    listings = []
    for item in shown:
        if isinstance(item, str):
            print(item, file=sys.stdout if form == "text" else sys.stderr)
        elif form == "text":
            print(*terminal.lines(item), sep="\n", flush=True)
        else:
            listings.append(item)
    if form == "tsv":
        formats.print_tsv(sys.stdout, terminal.table(listings))
    elif form == "json":
        print(terminal.table(listings).to_json(orient="records", force_ascii=False, indent=1, double_precision=8))


def show(arguments: Namespace) -> None:
    if (arguments.word is None) == (arguments.text is None):
        raise InputError('give either a WORD of the analysed text, or a new sentence: --text "The [bank] of the river"')
    analysis = Analysis(arguments.results)
    shown = (_of_a_word if arguments.text is None else _of_a_sentence)(analysis, _runs(analysis, arguments), arguments)
    try:
        _print(shown, arguments.format)
    except BrokenPipeError:  # a pager was closed
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
