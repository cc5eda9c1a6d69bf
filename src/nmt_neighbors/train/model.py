"""Getting a finished model out of the store, training only as much as is missing."""

import json
import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from nmt_neighbors.errors import InputError
from nmt_neighbors.files import atomic, digest
from nmt_neighbors.identity import languages_of
from nmt_neighbors.train.store import FORMAT_VERSION, Folder, Goal, Training, is_whole, model_key

_LOG = logging.getLogger(__name__)


def _train_to(training: Training, folder: Folder, goal: Goal) -> tuple[int, int] | None:
    """The goal's outcome, or None if the folder has trained past it and the weights are pruned."""
    history = folder.history()
    if goal.outcome(history) is None:
        if history and goal.max_updates is not None and history[-1]["update"] > goal.max_updates:
            return None
        from nmt_neighbors.train.loop import advance  # a finished model needs no fairseq

        advance(training, folder, goal)
    else:
        _LOG.info("%s is finished already", folder.path)
    outcome = goal.outcome(folder.history())
    return outcome if outcome and folder.keep(outcome[1]) else None


def _train_or_replay(training: Training, folder: Folder, goal: Goal) -> tuple[Folder, int, int]:
    """A goal that lies behind the folder is trained again in a subfolder, and the longer run stays as it is."""
    while (outcome := _train_to(training, folder, goal)) is None:
        folder = Folder(folder.path / f"until-{goal.max_updates}-patience-{goal.patience}")
        _LOG.warning("the stored training has gone past what is asked for; using %s", folder.path)
    return folder, *outcome


@contextmanager
def _locked(training: Training, store: Path) -> Iterator[Path]:
    key = model_key(training)
    root = store / digest.of_value(key)[:20]
    root.mkdir(parents=True, exist_ok=True)
    lock = FileLock(root / "lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        _LOG.warning("another job is training in %s; waiting for it", root)
        lock.acquire()
    try:
        atomic.write_json(root / "key.json", key)
        yield root
    finally:
        lock.release()


def _weights_at(training: Training, root: Path, update: int, keep: tuple[int, ...]) -> Path:
    holder = Folder(root)
    while not (weights := next(root.rglob(holder.kept(update).name), None)):
        holder = Folder(holder.path / f"until-{update}")
        _LOG.warning("update %d was not kept at the time; training up to it in %s", update, holder.path)
        _train_to(training, holder, Goal(training.system["training"]["validate_every"], update, None, keep))
    return _whole(weights, update)


def _whole(weights: Path, update: int) -> Path:
    """Return the weights' path, after copying them again from the last checkpoint if they are damaged."""
    if is_whole(weights):
        return weights
    folder = Folder(weights.parent)
    if is_whole(folder.last):
        import nmt_neighbors.toolkit.compat  # noqa: F401  (so that torch accepts the checkpoint's classes)

        # isort: split
        import torch

        state = torch.load(folder.last)
        if state["extra_state"]["step"] == update:
            _LOG.warning("%s is damaged, and is written again from %s", weights, folder.last.name)
            del state["last_optimizer_state"]
            with atomic.replacing(weights) as scratch:
                torch.save(state, scratch)
            return weights
    raise InputError(
        f"{weights} is cut short or damaged: restore it from a backup, or delete it and any {folder.best(update).name} "
        f"beside it, and the model is trained again up to update {update}"
    )


def _write(files: dict[str, Path], summary: dict[str, object], target: Path) -> None:
    with atomic.replacing(target, folder=True) as scratch:
        for name, path in files.items():
            shutil.copyfile(path, scratch / name)
        atomic.write_json(scratch / "training.json", summary)


def obtain(
    training: Training, store: Path, codes: Path, lowercase: bool, target: Path, spare: tuple[int, ...] = ()
) -> None:
    """Write `target`: the best weights, the kept ones, and all that is needed to use them.

    The updates in `spare` are kept in the store if training passes them, for the controls that will ask for them.
    """
    settings = training.system["training"]
    keep = tuple(settings["keep_updates"])
    goal = Goal(
        validate_every=settings["validate_every"],
        max_updates=settings.get("max_updates"),
        patience=settings.get("patience"),
        keep_updates=keep + spare,
        min_improvement=settings["min_improvement"],
    )
    source, target_language = languages_of(training.direction)
    with _locked(training, store) as root:
        folder, stopped, best = _train_or_replay(training, Folder(root), goal)
        files = {
            "model.pt": _whole(folder.kept(best), best),
            "source.dict": training.data / f"dict.{source}.txt",
            "target.dict": training.data / f"dict.{target_language}.txt",
            "bpe.codes": codes,
        }
        for update in sorted(keep, reverse=True):
            if update > stopped:
                _LOG.warning("update %d cannot be kept: training stopped at %d", update, stopped)
            else:
                files[f"update-{update}.pt"] = _weights_at(training, root, update, keep + spare)
        summary = {
            "format_version": FORMAT_VERSION,
            "store": str(folder.path),
            "lowercase": lowercase,
            "stopped_at": stopped,
            "best_update": best,
            "history": [entry for entry in folder.history() if entry["update"] <= stopped],
        }
        _write(files, summary, target)


def obtain_earlier(training: Training, store: Path, finished: Path, update: int, target: Path) -> None:
    """Write `target` as the model in `finished` was at `update`."""
    summary = json.loads((finished / "training.json").read_bytes())
    if update > summary["stopped_at"]:
        raise InputError(f"{finished} stopped at update {summary['stopped_at']}: lower control.update from {update}")
    with _locked(training, store) as root:
        files = {name: finished / name for name in ("source.dict", "target.dict", "bpe.codes")}
        files["model.pt"] = _weights_at(training, root, update, (update,))
        _write(files, summary | {"stopped_at": update, "best_update": update, "history": []}, target)
