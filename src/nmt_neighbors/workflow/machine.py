"""Whether this machine has the software, GPUs and disk space that an experiment needs."""

import importlib.util
import os
import shutil
from pathlib import Path

from nmt_neighbors import devices
from nmt_neighbors.annotate.parsers import Parser
from nmt_neighbors.errors import missing_extra
from nmt_neighbors.files.locations import RESULTS, STORE
from nmt_neighbors.lexicon.choice import Wordnet
from nmt_neighbors.toolkit import install
from nmt_neighbors.workflow.experiment import Experiment
from nmt_neighbors.workflow.job import paths_in
from nmt_neighbors.workflow.needs import megabytes

_UNKNOWN_MODEL = {"embed_dim": 256, "layers": 4}  # a small one
_TOKENS_IN_A_SENTENCE, _BYTES_IN_A_TOKEN, _BYTES_IN_AN_ANNOTATED_TOKEN = 20, 7, 100


def uses_fairseq(experiment: Experiment) -> bool:
    return any(not experiment.base(run.system).huggingface for run in experiment.encoded)


def missing_software(experiment: Experiment) -> list[str]:
    kinds = {each.kind for each in experiment.outside.values() if isinstance(each, Parser | Wordnet)}
    missing = []
    if "stanza" in kinds and not importlib.util.find_spec("stanza"):
        missing.append(missing_extra("stanza", "stanza"))
    if "corenlp" in kinds and not shutil.which("java"):
        missing.append("CoreNLP needs `java`, which is not on the PATH")
    return missing + (install.obstacles() if uses_fairseq(experiment) else [])


def pending_downloads(experiment: Experiment) -> dict[str, int]:
    """Each one's megabytes."""
    cache = experiment.cache
    return {name: cache.recipes[name]["megabytes"] for name in cache.pending()}


def _text_megabytes(experiment: Experiment, name: str) -> float:
    """An archive that is still to be fetched counts with a third, since it holds other languages too."""
    paths = list(paths_in(experiment.corpus.sources(name)))
    assets = {experiment.cache.asset_of(path) for path in paths if not path.exists()}
    recipes = [experiment.cache.recipes[asset] for asset in assets if asset]
    return megabytes(paths) + sum(recipe["megabytes"] / 3 for recipe in recipes if recipe["kind"] == "archive")


def _analysed_tokens(experiment: Experiment) -> float:
    corpus = experiment.corpus
    if "heldout" in corpus.drawn:
        return _TOKENS_IN_A_SENTENCE * corpus.drawn["heldout"]
    token_bytes = _BYTES_IN_AN_ANNOTATED_TOKEN if experiment.gold_languages else _BYTES_IN_A_TOKEN
    in_the_files = _text_megabytes(experiment, "heldout") * 1e6 / token_bytes / len(corpus.languages)
    return min(in_the_files, _TOKENS_IN_A_SENTENCE * (experiment.config.corpus.max_heldout or in_the_files))


def _results_megabytes(experiment: Experiment) -> float:
    """A low estimate, so that a run that would fit is not refused."""
    config = experiment.config
    training_text = _text_megabytes(experiment, "train")
    tokens = _analysed_tokens(experiment) * (1.5 if config.states.unit == "word" else 1)  # which are stored too
    types = min(config.subwords.merges, training_text * 1000)
    value_bytes = 2 if config.states.dtype == "float16" else 4
    total = 2 * training_text
    for run in (encoding.run for encoding in experiment.encodings.values() if not encoding.earlier):
        system, shape = config.systems[run.system], experiment.base(run.system).model
        model = shape.as_dict() if shape else _UNKNOWN_MODEL
        layers = model["layers"] + 1 if "all" in system.layers else len(system.layers)
        total += tokens * model.get("hidden_dim", model["embed_dim"]) * value_bytes * layers / 1e6
        if system.arch:
            weights = 2 * types * model["embed_dim"] + 16 * model["layers"] * model["embed_dim"] ** 2
            total += 5 * 4 * weights / 1e6  # the weights, twice the optimiser's worth, the best and its copy
    return total


def _existing(path: Path) -> Path:
    return next(place for place in (path.absolute(), *path.absolute().parents) if place.exists())


def _disk_problems(experiment: Experiment) -> list[str]:
    still_to_write = {
        experiment.cache.folder: sum(pending_downloads(experiment).values()),
        RESULTS: max(0.0, _results_megabytes(experiment) - megabytes([experiment.folder, STORE])),
    }
    faults = []
    by_disk: dict[int, tuple[Path, float]] = {}
    for path, size in still_to_write.items():
        place = _existing(path)
        if size and not os.access(place, os.W_OK):
            faults.append(f"{place} cannot be written to")
        _, earlier = by_disk.get(place.stat().st_dev, (place, 0))
        by_disk[place.stat().st_dev] = place, earlier + size
    for place, size in by_disk.values():
        if size > (free := shutil.disk_usage(place).free / 1e6):
            faults.append(
                f"about {size / 1000:.1f} GB are needed on the disk of {place}, and {free / 1000:.1f} GB are free: "
                "make room, or move results/ or downloads.cache"
            )
    return faults


def problems(experiment: Experiment, needs_gpus_here: bool) -> list[str]:
    config = experiment.config
    gpus = max([1, *(system.training.processes for system in config.systems.values() if system.training)])
    gpus = max([gpus, *(system.huggingface.gpus or 1 for system in config.systems.values() if system.huggingface)])
    lacks_gpus = needs_gpus_here and devices.wanted(config.device) and gpus > len(devices.gpus())
    return ([devices.shortage(gpus)] if lacks_gpus else []) + _disk_problems(experiment)
