"""Teacher-forced scores for every line of a suite."""

import functools
import logging
import math
from pathlib import Path

from nmt_neighbors.contrastive.suite import Entry, read, targets
from nmt_neighbors.files import atomic
from nmt_neighbors.files.text import clean
from nmt_neighbors.models import guard
from nmt_neighbors.models.abilities import Encoder, Scorer
from nmt_neighbors.models.batches import batches
from nmt_neighbors.models.reading import Ids

_LOG = logging.getLogger(__name__)
_BATCH_PIECES = 1500


def score(model: Scorer, entries: list[Entry], normalize: bool, batch_pieces: int = _BATCH_PIECES) -> list[float]:
    """Return negative log probabilities in nats, in score-file order. `normalize` divides by the target length.

    Lines that the model cannot tell apart are scored once, so they tie exactly. An entry with any line that is too
    long for the model gets infinity throughout, which counts as wrong.
    """
    source_ids = functools.cache(lambda line: model.source_ids(clean(line)))
    target_ids = functools.cache(lambda line: model.target_ids(clean(line)))
    lines = [(source_ids(entry["source"]), list(map(target_ids, targets(entry)))) for entry in entries]
    losses: dict[Ids, dict[Ids, float]] = {}
    for source, variants in lines:
        if source and all(variants):
            losses.setdefault(source, {}).update(dict.fromkeys(variants, math.nan))
    sources, done = list(losses), 0
    for batch in batches(list(map(len, sources)), batch_pieces):
        encoded = model.read_sources([sources[index] for index in batch])
        wanted = [(owner, target) for owner, index in enumerate(batch) for target in losses[sources[index]]]
        for part in batches([len(target) for _, target in wanted], batch_pieces):
            owners, variants = [wanted[index][0] for index in part], [wanted[index][1] for index in part]
            for owner, target, loss in zip(owners, variants, model.losses(encoded, owners, variants), strict=True):
                losses[sources[batch[owner]]][target] = loss / len(target) if normalize else loss
        done += len(batch)
        _LOG.info("scored %d of %d sources", done, len(sources))
    return [
        losses[source][target] if source and all(variants) else math.inf
        for source, variants in lines
        for target in variants
    ]


def write_scores(model: Encoder, suite: Path, normalize: bool, target: Path, allow_bad_input: bool = False) -> None:
    """Score the suite in the folder `suite`. The file is empty if the model has no decoder."""
    scores = []
    if isinstance(model, Scorer) and (suite / "suite.json").exists():
        entries = read(suite / "suite.json")
        for side, reader in {"source": model.reader, "reference": model.target_reader}.items():
            lines = [clean(entry[side]) for entry in entries]
            guard.check_lines(reader, lines, f"the {side}s of the suite {suite.name}", allow_bad_input)
        can_pad = guard.batching_for(model, [clean(entry["source"]) for entry in entries]) == "padded"
        scores = score(model, entries, normalize, _BATCH_PIECES if can_pad else 1)
    atomic.write_text(target, "".join(f"{value!r}\n" for value in scores))
