"""What the schema cannot say: settings that are wrong only together."""

import codecs
from collections.abc import Iterator
from typing import Any

from nmt_neighbors.config import suites
from nmt_neighbors.config.layers import Config
from nmt_neighbors.download.catalog import ARCHIVES, CORPORA, SEMCOR, SUITES
from nmt_neighbors.errors import suggestion
from nmt_neighbors.identity import languages_of, source_of, target_of
from nmt_neighbors.train.architectures import MODEL_DEFAULTS

KINDS = ("arch", "huggingface", "fairseq", "bundle", "control", "decoder")
_LARGEST_SEED = 2**32 - 1  # NumPy's limit


def languages(config: Config) -> list[str]:
    return sorted({language for direction in config["directions"] for language in languages_of(direction)})


def corpus_sets(config: Config) -> dict[str, Any]:
    """Each set by its file stem: a number of pairs to draw from train, or a list of sources."""
    corpus = config["corpus"]
    sets = {name: corpus[name] for name in ("train", "valid", "heldout") if corpus.get(name)}
    sets |= {f"test.{name}": value for name, value in corpus["test"].items()}
    return {name: value if isinstance(value, int | list) else [value] for name, value in sets.items()}


def _source(where: str, source: Any, needed: set[str]) -> Iterator[str]:
    if isinstance(source, str):
        if source not in CORPORA:
            yield (
                f"{where}: unknown corpus '{source}'; {suggestion(source, CORPORA)} "
                "(your own files are given as {files: {en: a.en, de: a.de}})"
            )
        elif source == SEMCOR and (where != "corpus.heldout" or needed != {"en"}):
            yield f"{where}: {SEMCOR} has no translation, so it serves only as corpus.heldout, for models that read en"
        elif not needed <= {"en", "de"}:
            yield f"{where}: {source} is English-German, but the directions need {', '.join(sorted(needed))}"
        return
    if ("files" in source) == ("table" in source) or ("table" in source) != ("columns" in source):
        yield f"{where}: give either `files`, or `table` with `columns`"
    elif missing := needed - set(source.get("files") or source.get("columns") or {}):
        yield f"{where}: no file or column is named for {', '.join(sorted(missing))}"
    try:
        codecs.lookup(source["encoding"])
    except LookupError:
        yield f"{where}: unknown encoding '{source['encoding']}'; try utf-8, latin-1 or cp1252"


def _corpus(config: Config) -> Iterator[str]:
    sets = corpus_sets(config)
    sources = {source_of(direction) for direction in config["directions"]}
    for name, value in sets.items():
        if isinstance(value, int):
            if "train" not in sets:
                yield f"corpus.{name}: {value} pairs cannot be drawn without corpus.train"
        else:
            for source in value:
                yield from _source(f"corpus.{name}", source, sources if name == "heldout" else set(languages(config)))
    if "heldout" not in sets and not all("bundle" in system for system in config["systems"].values()):
        yield "corpus.heldout: needed, as the text that the models are analysed on"
    if "max_heldout" in config["corpus"] and not isinstance(sets.get("heldout"), list):
        yield "corpus.max_heldout: it cuts a corpus.heldout that has its own source, and there is none"
    if "train" in sets:
        yield from _seeds("corpus.seed", [config["corpus"]["seed"]])
    if any("arch" in system for system in config["systems"].values()):
        yield from (f"corpus.{name}: needed to train a system" for name in ("train", "valid") if name not in sets)


def _layers(where: str, layers: list[int | str], model: Config) -> Iterator[str]:
    if beyond := [layer for layer in layers if isinstance(layer, int) and layer > model["layers"]]:
        yield f"{where}.layers: the encoder has layers 0 to {model['layers']}, not {beyond}"


def _seeds(where: str, seeds: list[int]) -> Iterator[str]:
    yield from (f"{where}: a seed can be at most {_LARGEST_SEED}, not {seed}" for seed in seeds if seed > _LARGEST_SEED)


def _trained(where: str, system: Config) -> Iterator[str]:
    model, training, defaults = system["model"], system["training"], MODEL_DEFAULTS[system["arch"]]
    for key in model.keys() - defaults.keys():
        yield f"{where}.model: {system['arch']} has no '{key}'; its settings are {', '.join(defaults)}"
    if system["arch"] == "transformer" and model["embed_dim"] % max(1, model["heads"]):
        yield f"{where}.model: embed_dim {model['embed_dim']} must be a multiple of heads {model['heads']}"
    if system["arch"] == "lstm" and model["hidden_dim"] % 2:
        yield f"{where}.model: hidden_dim counts both directions, so it must be even"
    if "max_updates" not in training and "patience" not in training:
        yield f"{where}.training: set max_updates or patience, or training would never stop"
    if "min_improvement" in training and "patience" not in training:
        yield f"{where}.training: min_improvement says what renews the patience, so set patience too"
    if "batch_tokens" not in training and "batch_sentences" not in training:
        yield f"{where}.training: set batch_tokens or batch_sentences"
    if training["schedule"] == "inverse_sqrt" and not training["warmup_updates"]:
        yield f"{where}.training: the inverse_sqrt schedule needs warmup_updates"
    if late := [update for update in training["keep_updates"] if update > training.get("max_updates", update)]:
        yield f"{where}.training: keep_updates {late} lie beyond max_updates"
    yield from _layers(where, system["layers"], model)


def _control(where: str, system: Config, config: Config) -> Iterator[str]:
    name, update = system["control"]["of"], system["control"]["update"]
    bases = {name: other for name, other in config["systems"].items() if "control" not in other}
    if name not in bases:
        yield f"{where}.control.of: '{name}' is no system, or is a control itself; {suggestion(name, bases)}"
        return
    base = bases[name]
    if "decoder" in base:
        yield f"{where}.control.of: {name} is a decoder; make a control of its translator, and a decoder of that"
        return
    if "bundle" in base:
        yield f"{where}.control.of: {name} is given as bundles, so it has no model to make a control from"
        return
    if "arch" in base:
        yield from _layers(where, system["layers"], base["model"])
    yield from (f"{where}.{key}: a control has that of {name}" for key in ("model", "training") if key in system)
    for key in ("directions", "seeds"):
        if extra := [value for value in system.get(key, []) if value not in base.get(key, config[key])]:
            yield f"{where}.{key}: {name} does not have {extra}"
    if "arch" not in base and (update or "seeds" in system):
        yield f"{where}: {name} is not trained here, so its only control is update 0, without seeds"
    elif "arch" in base and update > base["training"].get("max_updates", update):
        yield f"{where}.control.update: {update} lies beyond the max_updates of {name}"


def _decoder(where: str, system: Config, config: Config) -> Iterator[str]:
    name = system["decoder"]["of"]
    translators = [name for name, other in config["systems"].items() if not {"decoder", "bundle"} & other.keys()]
    if name not in translators:
        yield f"{where}.decoder.of: '{name}' is no system with a model of its own; {suggestion(name, translators)}"
        return
    base = config["systems"][suites.lineage(name, config)[-1]]
    if "arch" in base:
        yield from _layers(where, system["layers"], base["model"])
    yield from (f"{where}.{key}: a decoder has that of {name}" for key in ("model", "training") if key in system)
    for key in ("directions", "seeds"):
        if extra := [value for value in system.get(key, []) if value not in suites.inherited(name, key, config)]:
            yield f"{where}.{key}: {name} does not have {extra}"
    for direction in system.get("directions") or suites.directions_of(name, config):
        if not (target := target_of(direction)):
            yield f"{where}: a decoder needs a target text, so a direction such as en-de, not {direction}"
        elif not suites.heldout_has(target, config):
            yield f"{where}: a decoder is analysed on the target text, and corpus.heldout has none in '{target}'"


def _system(where: str, system: Config, config: Config) -> Iterator[str]:
    if sum(kind in system for kind in KINDS) != 1:
        yield f"{where}: give exactly one of {', '.join(KINDS)}"
        return
    for key in ("directions", "seeds"):
        if extra := [value for value in system.get(key, []) if value not in config[key]]:
            yield f"{where}.{key}: {extra} must also be among the experiment's {key}"
    directions = system.get("directions") or config["directions"]
    if "control" in system:
        yield from _control(where, system, config)
    elif "decoder" in system:
        yield from _decoder(where, system, config)
    elif "arch" in system:
        yield from _trained(where, system)
        yield from _seeds(where, system.get("seeds") or config["seeds"])
        if not all(map(target_of, directions)):
            yield f"{where}: training needs directions with a target language, such as en-de"
    else:
        yield from (
            f"{where}.{key}: only for trained systems" for key in ("model", "training", "seeds") if key in system
        )
        if "fairseq" in system and len(directions) != 1:
            yield f"{where}: a checkpoint has one direction; name it with `directions`"
        if {"bpe_codes", "sentencepiece_model"} <= (files := system.get("fairseq", {})).keys():
            yield f"{where}.fairseq: give either `bpe_codes` or `sentencepiece_model`"
        elif "target_sentencepiece_model" in files and "sentencepiece_model" not in files:
            yield f"{where}.fairseq: `target_sentencepiece_model` needs `sentencepiece_model`, for the source"


def problems(config: Config) -> Iterator[str]:
    into_itself = any(source_of(direction) == target_of(direction) for direction in config["directions"])
    if len(languages(config)) > 2 or into_itself:
        yield f"directions: an experiment covers one pair of different languages, not {config['directions']}"
    if config["neighbors"]["min_count"] > config["neighbors"]["max_count"]:
        yield "neighbors: min_count is above max_count, so there would be no queries"
    known = {*ARCHIVES, *(suite.path for suite in SUITES.values())}
    for path in config["downloads"]["checksums"].keys() - known:
        yield f"downloads.checksums: unknown archive '{path}'; {suggestion(path, known)}"
    if not config["systems"]:
        yield "systems: none is left for these directions and seeds"
    for name in config["contrastive"]["suites"]:
        if problem := suites.describe(name, config)[1]:
            yield f"contrastive.suites.{name}: {problem}"
    for language, annotation in config["annotation"].items():
        if annotation["parser"] in ("corenlp", "file") and "path" not in annotation:
            yield f"annotation.{language}: the parser '{annotation['parser']}' needs `path`"
    yield from _corpus(config)
    for name, system in config["systems"].items():
        yield from _system(f"systems.{name}", system, config)
