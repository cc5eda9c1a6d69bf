"""What a parser and a wordnet say of the analysed text. Every system of a language shares it."""

from collections.abc import Iterable
from pathlib import Path

from nmt_neighbors.analysis import layout
from nmt_neighbors.analysis.steps import text as analysed_text
from nmt_neighbors.annotate import table
from nmt_neighbors.annotate.parsers import Parser
from nmt_neighbors.bundle.contents import Bundle
from nmt_neighbors.files import formats
from nmt_neighbors.lexicon.base import Lexicon
from nmt_neighbors.lexicon.relations import concepts, relations


def annotate(
    text: Path,
    language: str,
    parser: Parser,
    target: Path,
    shard: int = 0,
    shards: int = 1,
    device: str = "cpu",
    threads: int = 1,
) -> None:
    """Write the lemmas, tags and trees of one shard of the sentences."""
    sentences = analysed_text.read(text)
    annotator = parser.open(language, sentences, device, threads)
    own = {number: words for number, words in sentences.items() if number % shards == shard}
    annotations = table.annotate(annotator, own, parser.max_words, parser.open_lemmatizer(language))
    formats.write_table(target, annotations, name=annotator.name, notes=annotator.notes)


def relate(
    text: Path, language: str, annotations: list[Path], own: Iterable[Bundle], lexicon: Lexicon, folder: Path
) -> None:
    """Write the relations and concepts of the text's words and lemmas. Bundles may bring lemmas of their own."""
    words = {word for sentence in analysed_text.read(text).values() for word in sentence}
    for path in annotations:
        annotated, _ = formats.read_table(path)
        words.update(annotated["lemma"].explode().dropna())
    for bundle in own:
        if "lemma" in bundle.tokens:
            words.update(bundle.tokens["lemma"].dropna().unique())
    about = {"name": lexicon.name, "notes": lexicon.notes}
    formats.write_table(folder / layout.relations(language), relations(lexicon, words, language), **about)
    formats.write_table(folder / layout.concepts(language), concepts(lexicon, words, language), **about)
