"""Writing a suite's folder, whatever it comes from."""

import itertools
from pathlib import Path

from nmt_neighbors.contrastive import aligned, suite
from nmt_neighbors.contrastive.origin import Origin
from nmt_neighbors.files import atomic
from nmt_neighbors.files.text import read_sentences
from nmt_neighbors.files.versions import TABLE_VERSION
from nmt_neighbors.identity import languages_of, source_of

_WithNotes = tuple[list[suite.Entry], list[str]]


def _start(paths: list[Path], count: int) -> list[list[str]]:
    return [words for path in paths for words in itertools.islice(read_sentences(path), count)]


def _agreement(model: Path, language: str, heldout: list[Path], train: list[Path]) -> _WithNotes:
    from nmt_neighbors.contrastive import agreement

    sources, references = (_start([path], agreement.MAX_SENTENCES) for path in heldout)
    more_verb_forms = _start(train, agreement.MAX_SENTENCES - len(references))
    entries = agreement.generate(sources, references, more_verb_forms, language, model)
    if not entries:
        return [], ["It is empty: no finite verb of the held-out text has its other number attested in the corpus."]
    return entries, [
        "It is generated automatically from the held-out text, with a tagger and parser that make mistakes, so some "
        "of its items may plant no real error."
    ]


def _entries(origin: Origin, heldout: list[Path], train: list[Path]) -> _WithNotes:
    if origin.model:
        return _agreement(origin.model, source_of(origin.direction), heldout, train)
    if origin.file:
        return suite.read(origin.file), []
    assert origin.source and origin.reference
    if origin.key:
        _, target_language = languages_of(origin.direction)
        return aligned.senses(origin.source, origin.reference, origin.key, target_language)
    assert origin.contrastive
    return aligned.pairs(origin.source, origin.reference, origin.contrastive, origin.type or "contrastive"), []


def prepare(origin: Origin, heldout: list[Path], train: list[Path], target: Path) -> None:
    """Write the suite. Only that of agreement reads `heldout` (both sides) and `train` (the German side)."""
    entries, notes = _entries(origin, heldout, train)
    with atomic.replacing(target, folder=True) as folder:
        if entries:
            suite.write(entries, folder)
        about = {"generated": bool(origin.model or origin.key), "entries": len(entries), "notes": notes}
        atomic.write_json(folder / "about.json", {"format_version": TABLE_VERSION, **about})
