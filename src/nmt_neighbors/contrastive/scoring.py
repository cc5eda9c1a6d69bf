"""Teacher-forced scores for every line of a suite."""

import functools
import itertools
import logging
import math
from collections.abc import Iterator
from pathlib import Path

from nmt_neighbors.contrastive.suite import Entry, read, targets
from nmt_neighbors.files import atomic
from nmt_neighbors.files.text import clean
from nmt_neighbors.models import guard
from nmt_neighbors.models.abilities import Encoder, PairScorer, Scorer
from nmt_neighbors.models.batches import batches
from nmt_neighbors.models.reading import Ids

_LOG = logging.getLogger(__name__)
_BATCH_PIECES = 1500


def _with_an_encoder(
    model: Scorer, targets: dict[Ids, list[Ids]], batch_pieces: int
) -> Iterator[tuple[Ids, Ids, float]]:
    """Yield each source and target with its loss. A source is encoded once."""
    sources = list(targets)
    for batch in batches(list(map(len, sources)), batch_pieces):
        encoded = model.read_sources([sources[index] for index in batch])
        wanted = [(owner, target) for owner, index in enumerate(batch) for target in targets[sources[index]]]
        for part in batches([len(target) for _, target in wanted], batch_pieces):
            owners, variants = [wanted[index][0] for index in part], [wanted[index][1] for index in part]
            for owner, target, loss in zip(owners, variants, model.losses(encoded, owners, variants), strict=True):
                yield sources[batch[owner]], target, loss


def _pairs(model: Scorer | PairScorer, entries: list[Entry]) -> list[list[tuple[Ids, Ids]]]:
    """Return, for each line of each entry, the ids that are given and those that are scored."""
    if isinstance(model, PairScorer):
        return [[model.pair_ids(clean(entry["source"]), clean(line)) for line in targets(entry)] for entry in entries]
    source_ids = functools.cache(lambda line: model.source_ids(clean(line)))
    target_ids = functools.cache(lambda line: model.target_ids(clean(line)))
    return [[(source_ids(entry["source"]), target_ids(line)) for line in targets(entry)] for entry in entries]


def score(
    model: Scorer | PairScorer, entries: list[Entry], normalize: bool, batch_pieces: int = _BATCH_PIECES
) -> list[float]:
    """Return negative log probabilities in nats, in score-file order. `normalize` divides by the target length.

    Lines that the model cannot tell apart are scored once, so they tie exactly. An entry with any line that is too
    long for the model gets infinity throughout, which counts as wrong.
    """
    lines = _pairs(model, entries)
    fits = [all(map(all, pairs)) for pairs in lines]
    losses = {pair: math.nan for pairs in itertools.compress(lines, fits) for pair in pairs}
    wanted: dict[Ids, list[Ids]] = {}
    for given, target in losses:
        wanted.setdefault(given, []).append(target)
    scored = (
        model.pair_losses(wanted) if isinstance(model, PairScorer) else _with_an_encoder(model, wanted, batch_pieces)
    )
    for done, (given, target, loss) in enumerate(scored, 1):
        losses[given, target] = loss / len(target) if normalize else loss
        if done % 500 == 0:
            _LOG.info("scored %d of %d lines", done, len(losses))
    return [
        losses[pair] if is_scored else math.inf for pairs, is_scored in zip(lines, fits, strict=True) for pair in pairs
    ]


def write_scores(model: Encoder, suite: Path, normalize: bool, target: Path, allow_bad_input: bool = False) -> None:
    """Score the suite in the folder `suite`. The file is empty if the model has no decoder."""
    scores = []
    if isinstance(model, Scorer | PairScorer) and (suite / "suite.json").exists():
        entries = read(suite / "suite.json")
        for side, reader in {"source": model.reader, "reference": model.target_reader}.items():
            lines = [clean(entry[side]) for entry in entries]
            guard.check_lines(reader, lines, f"the {side}s of the suite {suite.name}", allow_bad_input)
        can_pad = guard.batching_for(model, [clean(entry["source"]) for entry in entries]) == "padded"
        scores = score(model, entries, normalize, _BATCH_PIECES if can_pad else 1)
    atomic.write_text(target, "".join(f"{value!r}\n" for value in scores))
