"""From measured speeds to the paper preset's hours."""

EPOCHS = 10  # a guess: the preset trains until its patience runs out
_EPOCH_PIECES = 4.4e6 * 29  # WMT15's pairs, less the held-out ones, and the target pieces of each
_STATES = 2.8e6
_DIRECTIONS = 2
# In searches over 1,024 dimensions: the LSTM's full states, its two halves, and the Transformer's 512
_SEARCHES = 1 + 0.5 + 0.5 + 0.5


def training_hours(pieces_a_second: float) -> float:
    """Return the hours for one architecture in both directions."""
    return _DIRECTIONS * EPOCHS * _EPOCH_PIECES / pieces_a_second / 3600


def search_hours(pairs_a_second: float) -> float:
    """Return the hours for all four models."""
    return _DIRECTIONS * _SEARCHES * _STATES * (_STATES / 2) / pairs_a_second / 3600
