"""The answers that the explorer's page gets from a server: on any word of the text, or of a typed sentence."""

import functools
from collections import Counter
from collections.abc import Callable
from typing import Any

from nmt_neighbors.analysis import choose
from nmt_neighbors.analysis.stored import Analysis, StoredRun
from nmt_neighbors.annotate import trees
from nmt_neighbors.bundle.contents import WORDS_IN_A_LINE
from nmt_neighbors.errors import InputError
from nmt_neighbors.explore import choice, shown
from nmt_neighbors.explore.listing import Occurrence, Typed
from nmt_neighbors.explore.lookup import Lookup
from nmt_neighbors.files.text import clean
from nmt_neighbors.languages import lower
from nmt_neighbors.search.settings import VIEWS

_STRETCH = 200  # of a word's occurrences, in one answer
_NO_PARSER = "No parser reads your sentence, so it has no subtree, and no neighbour is marked for its syntax."
# It takes a sentence with a marked word, its source, and the index of a word to take in place of the marked one.
Encode = Callable[[StoredRun, str, str | None, int | None], Typed]
Question = dict[str, str]


def _number(question: Question, name: str, default: int | None = None) -> int:
    try:
        return int(question.get(name, default))  # type: ignore[arg-type]
    except (TypeError, ValueError) as error:
        raise InputError(f"`{name}` must be a whole number") from error


def _entry(occurrence: Occurrence) -> dict[str, Any]:
    phrase, leaf = occurrence.subtree or (None, 0)
    tree = phrase and shown.without_words(trees.write(phrase))
    where = {"line": occurrence.line, "words": occurrence.words, "index": occurrence.index, "piece": occurrence.piece}
    return where | {"token": occurrence.token, "labels": occurrence.labels, "tree": tree, "leaf": leaf}


def _piece(question: Question, tokens: list[str]) -> int:
    """Return the piece that is asked for by its number and spelling, or else by one of them, or else the first."""
    number, token = _number(question, "piece", 0), question.get("token")
    if 0 <= number < len(tokens) and token in (None, tokens[number]):
        return number
    return tokens.index(token) if token in tokens else 0


class Answers:
    """Each system's first seed is read at the start, so that no question waits for it."""

    def __init__(self, analysis: Analysis, encode: Encode) -> None:
        self._analysis, self._encode = analysis, encode
        self._runs = {stored.run.path: stored for stored in analysis.runs}
        self._lookup = functools.cache(lambda name: Lookup(self._runs[name], analysis))
        self._sentences: dict[str, dict[int, list[str]]] = {}
        for stored in choose.first_seeds(list(self._runs.values())):
            list(self._lookup(stored.run.path).of_token(0, stored.top, ["all"], reads_lists=False))
            self._sentences.setdefault(stored.run.language, {}).update(stored.text.sentences())
        self._places = {language: self._places_of_words(language) for language in self._sentences}

    def _places_of_words(self, language: str) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for line, words in sorted(self._sentences[language].items()):
            for index, word in enumerate(words):
                places.setdefault(lower(word, language), []).append(line * WORDS_IN_A_LINE + index)
        return places

    def about(self) -> dict[str, Any]:
        texts = {}
        for language, runs in shown.by_language(list(self._runs.values())).items():
            counts = Counter(word for words in self._sentences[language].values() for word in words)
            words = [[word, times, times] for word, times in counts.most_common()]
            start = choice.start_words(choice.searched_words(choose.first_seeds(runs))["key"])
            systems = [shown.system(stored, self._analysis) for stored in runs]
            texts[language] = {"start": start, "words": words, "systems": systems}
        return shown.about(self._analysis) | {"texts": texts, "isServed": True}

    def occurrences(self, question: Question) -> dict[str, Any]:
        """Return a stretch of a word's occurrences in text order: from `first`, up to `end`, or around `place`."""
        language = choose.one_of("text", question.get("text"), self._places)
        places = self._places[language].get(lower(clean(question.get("word", "")), language), [])
        place = _number(question, "place", -1)
        first = max(0, _number(question, "first", places.index(place) - _STRETCH // 2 if place in places else 0))
        end = max(0, _number(question, "end", first + _STRETCH))
        first = max(0, end - _STRETCH)
        near = (divmod(place, WORDS_IN_A_LINE) for place in places[first:end])
        entries = [{"line": line, "index": index, "words": self._sentences[language][line]} for line, index in near]
        return {"first": first, "entries": entries, "total": len(places)}

    def listing(self, question: Question) -> dict[str, Any] | None:
        """Return the neighbours of one piece of a word, or None if the system has no state for the word."""
        lookup = self._lookup(choose.one_of("system", question.get("system"), self._runs))
        layers = {shown.layer_number(layer): layer for layer in lookup.stored.layers.numbers}
        layer = layers[choose.one_of("layer", question.get("layer"), layers)]
        views, notes = [choose.one_of("view", question.get("view"), lookup.views)], []
        if "typed" in question:
            index = _number(question, "index") if "index" in question else None
            typed = self._encode(lookup.stored, question["typed"], question.get("source"), index)
            tokens, notes = typed.tokens, typed.notes + [_NO_PARSER] * bool(lookup.bundle.trees and views[0] in VIEWS)
            (listing,) = lookup.of_typed(typed, _piece(question, tokens), layer, views)
        elif rows := lookup.rows_at(min(abs(_number(question, "place")), 2**62)):
            tokens = lookup.bundle.tokens["token"].iloc[rows].tolist()
            (listing,) = lookup.of_token(rows[_piece(question, tokens)], layer, views, reads_lists=False)
        else:
            return None
        return {
            "query": _entry(listing.query),
            "pieces": [{"piece": piece, "token": token} for piece, token in enumerate(tokens)],
            "neighbors": [
                _entry(near) | {"cosine": cosine, "reasons": mask} for near, cosine, mask in listing.neighbors
            ],
            "translation": listing.translation and listing.translation._asdict(),
            "notes": notes,
        }
