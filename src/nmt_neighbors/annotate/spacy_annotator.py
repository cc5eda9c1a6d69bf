"""spaCy's tags and lemmas, with its dependency parse projected into phrases."""

from pathlib import Path
from typing import Any

import spacy
from spacy.tokens import Doc

from nmt_neighbors.annotate import penn, projection
from nmt_neighbors.annotate.base import Annotation
from nmt_neighbors.annotate.projection import Word
from nmt_neighbors.annotate.tags import universal
from nmt_neighbors.errors import InputError


class SpacyAnnotator:
    def __init__(self, folder: Path, parse: bool = True) -> None:
        try:
            self._pipeline = spacy.load(folder, exclude=["ner", "senter"] + ([] if parse else ["parser"]))
        except (OSError, ValueError) as error:
            raise InputError(f"{folder} is not the folder of a spaCy model: {error}") from error
        meta = self._pipeline.meta
        self.name = f"spacy-{meta['lang']}_{meta['name']}-{meta['version']}"
        self._project = projection.project
        if meta["lang"] == "en" and self._pipeline.has_pipe("parser"):
            self.name, self._project = f"{self.name}-penn", penn.project
        self.notes = [
            "The trees are spaCy's dependency parses projected into phrases. They are an approximation of "
            "constituency trees, so PARSEVAL figures are not comparable with the paper's."
        ]

    def _annotation(self, doc: Any) -> Annotation:
        words = [Word(t.text, t.tag_, t.pos_, t.dep_, -1 if t.head.i == t.i else t.head.i) for t in doc]
        # The German model gives all punctuation the lemma "--".
        lemmas = [token.text if token.lemma_ == "--" else token.lemma_ or None for token in doc]
        tree = self._project(words) if self._pipeline.has_pipe("parser") else None
        return Annotation(lemmas, [universal(token.pos_) for token in doc], tree)

    def annotate(self, sentences: dict[int, list[str]]) -> list[Annotation]:
        docs = (
            Doc(self._pipeline.vocab, words=words, sent_starts=[True] + [False] * (len(words) - 1))
            for words in sentences.values()
        )
        return list(map(self._annotation, self._pipeline.pipe(docs, batch_size=128)))
