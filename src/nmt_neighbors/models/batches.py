"""Batches of sentences of about one length."""

from collections.abc import Iterator, Sequence


def batches(lengths: Sequence[int], max_pieces: int) -> Iterator[list[int]]:
    """Group indices, longest first, into batches of at most `max_pieces` when padded. Lengths of 0 are skipped."""
    order = sorted((index for index, length in enumerate(lengths) if length), key=lambda index: -lengths[index])
    start = 0
    while start < len(order):
        size = max(1, max_pieces // lengths[order[start]])
        yield order[start : start + size]
        start += size
