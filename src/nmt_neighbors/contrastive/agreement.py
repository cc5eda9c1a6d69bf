"""An agreement suite from German text: the finite verb changes its number, to a form that the corpus attests."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import spacy
from spacy.tokens import Doc

from nmt_neighbors.contrastive.suite import AGREEMENT, Entry
from nmt_neighbors.corpus.moses import detokenize

MAX_SENTENCES = 20_000
_MAX_WORDS = 250
_FINITE = ("VVFIN", "VAFIN", "VMFIN")
# With "sie", and with "das" or "es" before "sind", the other number is good German too.
_PRONOUNS = {"ich": ("1", "Sing"), "wir": ("1", "Plur"), "er": ("3", "Sing"), "man": ("3", "Sing")}
# Such as "eine Reihe von Fragen bleibt" or "bleiben".
_QUANTITIES = "anzahl drittel dutzend hälfte mehrheit mehrzahl menge million prozent reihe viertel vielzahl zahl %"


class Slot(NamedTuple):
    """A place in a verb's paradigm."""

    lemma: str
    tense: str
    mood: str
    person: str
    number: str


def _feature(token: Any, name: str) -> str:
    return "".join(token.morph.get(name))


def _slot(token: Any) -> Slot | None:
    slot = Slot(token.lemma_.lower(), *(_feature(token, name) for name in ("Tense", "Mood", "Person", "Number")))
    word = token.text.lower()
    # The tagger errs, but German endings are regular enough to catch most of it.
    fits = (slot.number == "Plur") == (word.endswith("n") and word not in ("kann", "bin", "begann") or word == "sind")
    return slot if token.tag_ in _FINITE and all(slot) and slot.person != "2" and fits else None


def _paradigms(docs: Iterable[Any]) -> dict[Slot, Counter[str]]:
    forms: dict[Slot, Counter[str]] = defaultdict(Counter)
    for token in (token for doc in docs for token in doc):
        if slot := _slot(token):
            for person in "13" if slot.number == "Plur" else slot.person:  # the two plurals are one form
                forms[slot._replace(person=person)][token.text.lower()] += 1
    return forms


def _subject(verb: Any, slot: Slot) -> Any:
    """The verb's one subject, if it agrees and leaves no doubt about its number."""
    subjects = [child for child in verb.children if child.dep_ == "sb"]
    if len(subjects) != 1 or any(child.dep_ in ("cd", "cj") for child in subjects[0].children):
        return None
    subject = subjects[0]
    word = subject.text.lower()
    if word in _PRONOUNS:
        return subject if _PRONOUNS[word] == (slot.person, slot.number) else None
    copula = slot.lemma == "sein" and any(child.dep_ == "pd" and child.pos_ == "NOUN" for child in verb.children)
    if subject.pos_ not in ("NOUN", "PROPN") or word in _QUANTITIES.split() or copula:
        return None
    return subject if ("3", _feature(subject, "Number")) == (slot.person, slot.number) else None


def _errors(doc: Any, forms: dict[Slot, Counter[str]]) -> Iterator[dict[str, Any]]:
    words = [token.text for token in doc]
    for verb in doc:
        if not (slot := _slot(verb)) or (subject := _subject(verb, slot)) is None:
            continue
        attested = forms.get(slot._replace(number="Sing" if slot.number == "Plur" else "Plur"))
        if not attested:
            continue
        form = attested.most_common(1)[0][0]
        if slot.lemma != "sein" and not os.path.commonprefix([form, verb.text.lower()]):
            continue
        changed = [*words[: verb.i], form.capitalize() if verb.text[0].isupper() else form, *words[verb.i + 1 :]]
        yield {
            "type": AGREEMENT,
            "contrastive": detokenize(changed, "de"),
            "distance": abs(verb.i - subject.i),
            "subject": subject.text,
            "verb": verb.text,
            "replacement": changed[verb.i],
        }


def generate(
    sources: list[list[str]], references: list[list[str]], more: list[list[str]], language: str, model: Path
) -> list[Entry]:
    """Generate the suite. `more` is further German text that attests forms, and `language` is the sources'."""
    pipeline = spacy.load(model, exclude=["ner", "senter"])

    def parse(sentences: Iterable[list[str]], **options: Any) -> Iterator[Any]:
        docs = (Doc(pipeline.vocab, words, sent_starts=[True] + [False] * (len(words) - 1)) for words in sentences)
        return pipeline.pipe(docs, batch_size=128, **options)

    usable = [n for n, words in enumerate(references) if sources[n] and 0 < len(words) <= _MAX_WORDS]
    docs = list(parse(references[number] for number in usable))
    others = parse((words for words in more if 0 < len(words) <= _MAX_WORDS), disable=["parser"])
    forms = _paradigms(doc for group in (docs, others) for doc in group)
    return [
        {
            "source": detokenize(sources[number], language),
            "reference": detokenize(references[number], "de"),
            "origin": f"heldout.{number + 1}",
            "errors": errors,
        }
        for number, doc in zip(usable, docs, strict=True)
        if (errors := list(_errors(doc, forms)))
    ]
