"""Which pairs are fit to train on, and which sets are kept as plain text too."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rules:
    max_words: int
    max_ratio: float | None = None
    max_pairs: int | None = None
    drop_duplicates: bool = False
    seed: int = 1  # of the draws

    def fault(self, tokenized: tuple[str, ...]) -> str | None:
        """The filter that drops a pair for its own sake, if any does."""
        if not all(tokenized):
            return "empty"
        lengths = [side.count(" ") + 1 for side in tokenized]
        if max(lengths) > self.max_words:
            return "too_long"
        if self.max_ratio and max(lengths) > self.max_ratio * min(lengths):
            return "length_ratio"
        return None


def has_plain_text(name: str) -> bool:
    """Return whether a set is also kept untokenised, for BLEU and for pretrained models."""
    return name == "heldout" or name.startswith("test.")
