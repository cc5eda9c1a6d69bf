"""What an annotator gives for a sentence."""

from dataclasses import dataclass
from typing import Protocol

from nmt_neighbors.annotate.tags import universal
from nmt_neighbors.annotate.trees import Phrase, leaves


@dataclass
class Annotation:
    """One sentence's annotation, with a list entry for each of our words. What is unknown is None."""

    lemmas: list[str | None] | None = None
    upos: list[str | None] | None = None
    tree: Phrase | None = None

    @classmethod
    def of_tree(cls, tree: Phrase | None) -> "Annotation":
        return cls(upos=[universal(leaf.tag) for leaf in leaves(tree)] if tree else None, tree=tree)


class Annotator(Protocol):
    name: str  # goes into the signature
    notes: list[str]

    def annotate(self, sentences: dict[int, list[str]]) -> list[Annotation]:
        """One annotation for each sentence, in order. The keys are lines of the held-out text."""
