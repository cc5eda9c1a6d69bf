"""The parsers by name. One is imported only when it is opened."""

from dataclasses import dataclass
from pathlib import Path

from nmt_neighbors.annotate.base import Annotator
from nmt_neighbors.annotate.respell import Respelling
from nmt_neighbors.languages import short_code


@dataclass(frozen=True)
class Parser:
    kind: str  # spacy, stanza, corenlp or file
    path: Path
    max_words: int = 250  # a longer sentence gets no annotation
    lemma_model: Path | None = None  # spaCy's, for a parser that gives no lemmas
    tagger_model: str | None = None  # CoreNLP's, and likewise `parser_model`
    parser_model: str | None = None

    def open(self, language: str, text: dict[int, list[str]], device: str = "cpu", threads: int = 1) -> Annotator:
        """Load the annotator. `text` is the whole text by line, to which a file of trees is fitted."""
        language = short_code(language)
        if self.kind == "spacy":
            from nmt_neighbors.annotate.spacy_annotator import SpacyAnnotator

            return Respelling(SpacyAnnotator(self.path), language, expands_contractions=False)
        if self.kind == "stanza":
            from nmt_neighbors.annotate.stanza_annotator import StanzaAnnotator

            return Respelling(StanzaAnnotator(self.path, language, device), language, expands_contractions=True)
        if self.kind == "corenlp":
            from nmt_neighbors.annotate import corenlp

            models = corenlp.models(self.path, language, self.tagger_model, self.parser_model)
            return Respelling(corenlp.CoreNlp(self.path, models, threads), language, expands_contractions=True)
        from nmt_neighbors.annotate.tree_file import TreeFile

        return TreeFile(self.path, [text.get(number, []) for number in range(max(text) + 1)])

    def open_lemmatizer(self, language: str) -> Annotator | None:
        if self.lemma_model is None:
            return None
        from nmt_neighbors.annotate.spacy_annotator import SpacyAnnotator

        lemmatizer = SpacyAnnotator(self.lemma_model, parse=False)
        return Respelling(lemmatizer, short_code(language), expands_contractions=False)
