"""Settings that are wrong only together."""

import codecs
from collections.abc import Iterator

from nmt_neighbors.config import across, suites
from nmt_neighbors.config.settings import Config, OwnText
from nmt_neighbors.config.systems import KINDS, HuggingFace, Shape, System, TrainingSettings
from nmt_neighbors.download.catalog import ARCHIVES, CORPORA, SEMCOR, SUITES
from nmt_neighbors.errors import suggestion
from nmt_neighbors.identity import languages_of, source_of, target_of
from nmt_neighbors.models.prompt import placeholders
from nmt_neighbors.train.architectures import MODEL_DEFAULTS


def _source(where: str, source: str | OwnText, needed: set[str]) -> Iterator[str]:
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
    if bool(source.files) == bool(source.table) or bool(source.table) != bool(source.columns):
        yield f"{where}: give either `files`, or `table` with `columns`"
    elif missing := needed - set(source.languages):
        yield f"{where}: no file or column is named for {', '.join(sorted(missing))}"
    try:
        codecs.lookup(source.encoding)
    except LookupError:
        yield f"{where}: unknown encoding '{source.encoding}'; try utf-8, latin-1 or cp1252"


def _corpus(config: Config) -> Iterator[str]:
    sets = config.corpus.sets
    for name, given in sets.items():
        needed = set(map(source_of, config.directions) if name == "heldout" else config.languages)
        if isinstance(given, list):
            yield from (problem for source in given for problem in _source(f"corpus.{name}", source, needed))
        elif "train" not in sets:
            yield f"corpus.{name}: {given} pairs cannot be drawn without corpus.train"
    if "heldout" not in sets and not all(system.bundle for system in config.systems.values()):
        yield "corpus.heldout: needed, as the text that the models are analysed on"
    if config.corpus.max_heldout and not isinstance(config.corpus.heldout, list):
        yield "corpus.max_heldout: it cuts a corpus.heldout that has its own source, and there is none"
    if any(system.arch for system in config.systems.values()):
        yield from (f"corpus.{name}: needed to train a system" for name in ("train", "valid") if name not in sets)


def _layers(where: str, system: System, base: System) -> Iterator[str]:
    depth = base.model.layers if base.model else None
    if depth and (beyond := [layer for layer in system.layers if isinstance(layer, int) and layer > depth]):
        yield f"{where}.layers: the encoder has layers 0 to {depth}, not {beyond}"


def _trained(where: str, arch: str, model: Shape, training: TrainingSettings) -> Iterator[str]:
    for key in model.as_dict().keys() - MODEL_DEFAULTS[arch].keys():
        yield f"{where}.model: {arch} has no '{key}'; its settings are {', '.join(MODEL_DEFAULTS[arch])}"
    if arch == "transformer" and model.embed_dim and model.heads and model.embed_dim % model.heads:
        yield f"{where}.model: embed_dim {model.embed_dim} must be a multiple of heads {model.heads}"
    if arch == "lstm" and model.hidden_dim and model.hidden_dim % 2:
        yield f"{where}.model: hidden_dim counts both directions, so it must be even"
    if training.max_updates is None and not training.patience:
        yield f"{where}.training: set max_updates or patience, or training would never stop"
    if training.min_improvement and not training.patience:
        yield f"{where}.training: min_improvement says what renews the patience, so set patience too"
    if not (training.batch_tokens or training.batch_sentences):
        yield f"{where}.training: set batch_tokens or batch_sentences"
    if training.schedule == "inverse_sqrt" and not training.warmup_updates:
        yield f"{where}.training: the inverse_sqrt schedule needs warmup_updates"
    if late := [update for update in training.keep_updates if _is_beyond(update, training)]:
        yield f"{where}.training: keep_updates {late} lie beyond max_updates"


def _is_beyond(update: int, training: TrainingSettings) -> bool:
    return training.max_updates is not None and update > training.max_updates


def _follows(where: str, system: System, name: str, config: Config) -> Iterator[str]:
    """Check a control or a decoder against the system that it is of."""
    yield from _layers(where, system, config.lineage(name)[-1])
    kind = "control" if system.control else "decoder"
    yield from (f"{where}.{key}: a {kind} has that of {name}" for key in ("model", "training") if getattr(system, key))
    for key in ("directions", "seeds"):
        if extra := [value for value in getattr(system, key) or [] if value not in config.inherited(name, key)]:
            yield f"{where}.{key}: {name} does not have {extra}"


def _control(where: str, system: System, name: str, update: int, config: Config) -> Iterator[str]:
    bases = {name: other for name, other in config.systems.items() if not other.control}
    if not (base := bases.get(name)):
        yield f"{where}.control.of: '{name}' is no system, or is a control itself; {suggestion(name, bases)}"
    elif base.decoder:
        yield f"{where}.control.of: {name} is a decoder; make a control of its translator, and a decoder of that"
    elif base.bundle:
        yield f"{where}.control.of: {name} is given as bundles, so it has no model to make a control from"
    else:
        yield from _follows(where, system, name, config)
        if not base.arch and (update or system.seeds):
            yield f"{where}: {name} is not trained here, so its only control is update 0, without seeds"
        elif base.training and _is_beyond(update, base.training):
            yield f"{where}.control.update: {update} lies beyond the max_updates of {name}"


def _decoder(where: str, system: System, name: str, config: Config) -> Iterator[str]:
    translators = [name for name, other in config.systems.items() if not (other.decoder or other.bundle)]
    if name not in translators:
        yield f"{where}.decoder.of: '{name}' is no system with a model of its own; {suggestion(name, translators)}"
        return
    yield from _follows(where, system, name, config)
    for direction in system.directions or config.inherited(name, "directions"):
        if not (target := target_of(direction)):
            yield f"{where}: a decoder needs a target text, so a direction such as en-de, not {direction}"
        elif not config.corpus.heldout_has(target):
            yield f"{where}: a decoder is analysed on the target text, and corpus.heldout has none in '{target}'"


def _prompted(where: str, model: HuggingFace, directions: list[str]) -> Iterator[str]:
    if not model.prompt:
        yield from [f"{where}: `chat` needs a `prompt`, which is the user's turn"] * bool(model.chat)
    elif model.prefix:
        yield f"{where}: give either `prompt`, for a language model, or `prefix`"
    elif "target_language" in placeholders(model.prompt) and not all(map(target_of, directions)):
        yield f"{where}.prompt: {{target_language}} needs directions with a target language, such as en-de"


def _system(where: str, system: System, config: Config) -> Iterator[str]:
    if len(system.as_dict().keys() & set(KINDS)) != 1:
        yield f"{where}: give exactly one of {', '.join(KINDS)}"
        return
    for key in ("directions", "seeds"):
        if extra := [value for value in getattr(system, key) or [] if value not in getattr(config, key)]:
            yield f"{where}.{key}: {extra} must also be among the experiment's {key}"
    directions = system.directions or config.directions
    if system.control:
        yield from _control(where, system, system.control.of, system.control.update, config)
    elif system.decoder:
        yield from _decoder(where, system, system.decoder.of, config)
    elif system.arch and system.model and system.training:
        yield from _trained(where, system.arch, system.model, system.training)
        yield from _layers(where, system, system)
        if not all(map(target_of, directions)):
            yield f"{where}: training needs directions with a target language, such as en-de"
    else:
        given = system.as_dict().keys() & {"model", "training", "seeds"}
        yield from (f"{where}.{key}: only for trained systems" for key in sorted(given))
    codes = getattr(system.huggingface or system.fairseq, "language_codes", None)
    if codes and not codes.keys() & {language for direction in directions for language in languages_of(direction)}:
        yield f"{where}: language_codes names {', '.join(codes)}, and would not be used for {', '.join(directions)}"
    if system.huggingface:
        yield from _prompted(f"{where}.huggingface", system.huggingface, directions)
    if files := system.fairseq:
        if len(directions) != 1:
            yield f"{where}: a checkpoint has one direction; name it with `directions`"
        if files.bpe_codes and files.sentencepiece_model:
            yield f"{where}.fairseq: give either `bpe_codes` or `sentencepiece_model`"
        elif files.target_sentencepiece_model and not files.sentencepiece_model:
            yield f"{where}.fairseq: `target_sentencepiece_model` needs `sentencepiece_model`, for the source"


def problems(config: Config) -> Iterator[str]:
    for direction in config.directions:
        if source_of(direction) == target_of(direction):
            yield f"directions: {direction} should be of two different languages"
    if len(config.languages) > 2 and (trained := [name for name, system in config.systems.items() if system.arch]):
        yield f"directions: {trained[0]} is trained here, which needs one pair of languages, not {config.directions}"
    if config.neighbors.min_count > config.neighbors.max_count:
        yield "neighbors: min_count is above max_count, so there would be no queries"
    known = {*ARCHIVES, *(suite.path for suite in SUITES.values())}
    for path in config.downloads.checksums.keys() - known:
        yield f"downloads.checksums: unknown archive '{path}'; {suggestion(path, known)}"
    if not config.systems:
        yield "systems: none is left for these directions and seeds"
    for name in config.contrastive.suites:
        if problem := suites.problem_of(name, config):
            yield f"contrastive.suites.{name}: {problem}"
    for language, annotation in config.annotation.items():
        if annotation.parser in ("corenlp", "file") and not annotation.path:
            yield f"annotation.{language}: the parser '{annotation.parser}' needs `path`"
    yield from _corpus(config)
    yield from across.problems(config)
    for name, system in config.systems.items():
        yield from _system(f"systems.{name}", system, config)
