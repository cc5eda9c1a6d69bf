"""Stanza's tagger, lemmatiser and constituency parser, on our own words."""

import logging
from pathlib import Path

from nmt_neighbors.annotate import trees
from nmt_neighbors.annotate.align import with_words
from nmt_neighbors.annotate.base import Annotation
from nmt_neighbors.annotate.tags import universal
from nmt_neighbors.errors import InputError, import_extra

_LOG = logging.getLogger(__name__)


class StanzaAnnotator:
    def __init__(self, folder: Path, language: str, device: str) -> None:
        stanza = import_extra("stanza", "stanza")
        from nmt_neighbors import precision

        precision.choose()
        self.name = f"stanza-{stanza.__version__}"
        self.notes: list[str] = []
        try:
            # With given tokens Stanza neither splits sentences nor expands contractions such as "am".
            self._pipeline = stanza.Pipeline(
                language,
                dir=str(folder),
                processors="tokenize,pos,lemma,constituency",
                tokenize_pretokenized=True,
                download_method=None,
                use_gpu=device == "cuda",
                logging_level="WARNING",
            )
        except Exception as error:
            raise InputError(f"cannot load Stanza's '{language}' models from {folder}: {error}") from error

    def _run(self, sentences: list[list[str]]) -> list[Annotation]:
        annotations = []
        for words, parsed in zip(sentences, self._pipeline(sentences).sentences, strict=True):
            if len(parsed.words) != len(words):
                raise ValueError("Stanza changed the number of words")
            parsed.constituency = parsed.constituency.replace_words(["w"] * len(words))
            tree = trees.parse(str(parsed.constituency))
            lemmas, upos = [word.lemma for word in parsed.words], [universal(word.upos or "") for word in parsed.words]
            annotations.append(Annotation(lemmas, upos, with_words(tree, [[word] for word in words]) if tree else None))
        return annotations

    def _isolating(self, sentences: list[list[str]]) -> list[Annotation]:
        """Halve a batch that fails, until the failure belongs to one sentence."""
        try:
            return self._run(sentences)
        except (ValueError, AssertionError, IndexError, AttributeError, RecursionError) as error:
            if len(sentences) == 1:
                _LOG.warning("Stanza failed on %r: %r", " ".join(sentences[0]), error)
                return [Annotation()]
            half = len(sentences) // 2
            return self._isolating(sentences[:half]) + self._isolating(sentences[half:])

    def annotate(self, sentences: dict[int, list[str]]) -> list[Annotation]:
        return self._isolating(list(sentences.values()))
