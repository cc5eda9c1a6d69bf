"""Putting a trained model into a store that lacks it, as after its results were copied without the store."""

import filecmp
import json
import logging
from pathlib import Path

from nmt_neighbors.files import atomic, digest
from nmt_neighbors.files.checksums import files_in
from nmt_neighbors.files.locations import STORE
from nmt_neighbors.train.store import Folder, is_whole


def _set_aside(model: Path) -> None:
    folder = STORE / "replaced" / digest.of_file(model / "model.pt")[:20]
    for file in files_in(model):
        atomic.share(file, folder / file.name)
    logging.getLogger(__name__).warning(
        "Note: the weights in %s are not in the store, and are kept in %s", model, folder
    )


def put_back(model: Path, trains_afresh: bool = False) -> None:
    """Return a model's weights to the store, if it has lost them. `model` is an output of `train` or `control`.

    Weights that must not be used from there are set aside: if another training has that place, or is to take it.
    """
    if not is_whole(model / "model.pt"):
        return
    try:
        summary = json.loads((model / "training.json").read_bytes())
    except (OSError, ValueError):
        return _set_aside(model)
    folder = Folder(Path(summary["store"]))
    best, has_history = folder.kept(summary["best_update"]), (folder.path / "history.json").exists()
    is_taken = is_whole(best) and not filecmp.cmp(best, model / "model.pt", shallow=False)
    if is_taken or (trains_afresh and not has_history) or not folder.path.resolve().is_relative_to(STORE.resolve()):
        return _set_aside(model)
    places = {model / "model.pt": best} | {weights: folder.path / weights.name for weights in model.glob("update-*.pt")}
    for weights, place in places.items():
        if not is_whole(place):
            atomic.share(weights, place)
    if summary["history"] and not has_history:
        folder.record(summary["history"])
