"""What can be known of the user's files before a long job starts."""

import itertools
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nmt_neighbors import devices
from nmt_neighbors.across import pharaoh
from nmt_neighbors.annotate import corenlp
from nmt_neighbors.annotate.parsers import Parser
from nmt_neighbors.config import across
from nmt_neighbors.config.settings import Config
from nmt_neighbors.contrastive import aligned, suite
from nmt_neighbors.contrastive.origin import Origin
from nmt_neighbors.corpus import xml_text
from nmt_neighbors.corpus.sources import read_rows
from nmt_neighbors.errors import InputError
from nmt_neighbors.files.checksums import Checksums
from nmt_neighbors.languages import short_code
from nmt_neighbors.lexicon.choice import STAND_IN
from nmt_neighbors.models.huggingface_files import has_decoder, is_language_model, read_json, require_whole
from nmt_neighbors.models.sources import HuggingFaceFolder
from nmt_neighbors.search.engines import ENGINES
from nmt_neighbors.workflow.experiment import Experiment
from nmt_neighbors.workflow.job import paths_in
from nmt_neighbors.workflow.machine import pending_downloads

_STANZA_PARSES = ["da", "de", "en", "es", "id", "it", "ja", "pt", "vi", "zh"]
_MARKERS = {"spacy": "meta.json", "stanza": "resources.json"}


def _corenlp(parser: Parser, language: str) -> Iterator[str]:
    inside = corenlp.files_in_jars(parser.path)
    if "edu/stanford/nlp/pipeline/StanfordCoreNLP.class" not in inside:
        yield f"{parser.path} does not hold CoreNLP's jar"
    for model in corenlp.models(parser.path, language, parser.tagger_model, parser.parser_model):
        if model not in inside and not Path(model).is_file():
            yield (
                f"no jar in {parser.path} holds {model}: use CoreNLP 4 or later, and add its models jar for the "
                "language (for English, the extra one with the shift-reduce parser)"
            )


def _parser(parser: Parser, language: str) -> Iterator[str]:
    if parser.kind in _MARKERS and not (parser.path / _MARKERS[parser.kind]).is_file():
        yield f"{parser.path} is not a folder of {parser.kind} models: it has no {_MARKERS[parser.kind]}"
    elif parser.kind == "spacy" and (own := read_json(parser.path / "meta.json").get("lang")) not in (language, "xx"):
        yield f"{parser.path} is a spaCy model for '{own}', not for '{language}'"
    elif parser.kind == "stanza":
        folders = [parser.path / language / part for part in ("pos", "constituency")]
        yield from (f"{folder} holds no model" for folder in folders if not any(folder.glob("*.pt")))
    elif parser.kind == "corenlp":
        yield from _corenlp(parser, language)


def is_at_hand(experiment: Experiment, described: Any) -> bool:
    """Return whether none of its files has still to be downloaded."""
    pending = pending_downloads(experiment)
    return not any(experiment.cache.asset_of(path) in pending for path in paths_in(described))


def _contents(experiment: Experiment, key: str, described: Any, own: list[Path]) -> Iterator[str]:
    """A quick look inside the user's own files. A reader that meets a fault raises it."""
    section, name = key.split(".", 1)
    if section == "corpus":
        languages = experiment.corpus.languages_of(name)
        for source in described:
            is_whole = source.columns or source.files  # the config's check names a source that is not
            if is_whole and set(paths_in(source)) & set(own):
                start = "".join(map("".join, itertools.islice(read_rows(source, languages), 100)))
                if name == "heldout" and start.strip() and not any(map(str.isalpha, start)):
                    yield f"the text has nothing to analyse: its first lines have no letter, only '{start[:20]}'"
    elif section == "metrics":
        described.require_defined()
    elif section == "across":
        pharaoh.read(described, most_lines=100)
    elif isinstance(described, Parser) and described.path in own:
        yield from _parser(described, short_code(name))
    elif isinstance(described, Parser) and described.kind == "stanza" and short_code(name) not in _STANZA_PARSES:
        yield f"Stanza has constituency models only for {', '.join(_STANZA_PARSES)}: give your own as `path`"
    elif isinstance(described, Origin) and described.file in own:
        suite.read(described.file)
    elif isinstance(described, Origin) and described.source in own:
        aligned.rows(own)
    elif isinstance(described, HuggingFaceFolder) and is_at_hand(experiment, described):
        require_whole(described)
        if experiment.config.systems[name].decoder and not (described.prompt or has_decoder(described.folder)):
            cure = ": give it a `prompt`" * is_language_model(described.folder)
            yield f"it is to be a decoder, but {described.name or described.folder} has none that translates{cure}"


def _inputs(experiment: Experiment) -> Iterator[str]:
    for key, described in experiment.outside.items():
        own = [path for path in paths_in(described) if not experiment.cache.asset_of(path)]
        if absent := [path for path in own if not os.access(path, os.R_OK)]:
            yield from (f"{key}: {path} does not exist or cannot be read (from {Path.cwd()})" for path in absent)
            continue
        try:
            yield from (f"{key}: {problem}" for problem in _contents(experiment, key, described, own))
        except InputError as error:
            yield f"{key}: {error}"
    if (folder := experiment.config.downloads.folder) and not Path(folder).expanduser().is_dir():
        yield f"downloads.folder: {folder} is not a folder"


def planned(
    config: Config | None, problems: list[str], checksums: Checksums | None = None
) -> tuple[Experiment | None, list[str]]:
    """The experiment, if the config has the shape of one, with the problems of the config and of its inputs."""
    if not config:
        return None, problems
    experiment = Experiment(config, checksums)
    return experiment, [*problems, *experiment.problems, *_inputs(experiment)]


def notes(experiment: Experiment, cluster: bool) -> Iterator[str]:
    """Return warnings to show before a long run."""
    for name in experiment.corpus.names:
        for source in experiment.corpus.sources(name):
            paths = [path.resolve() for path in (source.files or {}).values()]
            if len(set(paths)) < len(paths) and not xml_text.kind_of(paths[0]):
                yield f"corpus.{name} names {paths[0]} for both languages, so both sides get the same text."
    for language in experiment.analysed_languages:
        wordnet = experiment.outside[f"lexicons.{language}"]
        if wordnet is None:
            yield f"'{language}' has no wordnet (lexicons.{language}), so WordNet coverage is left out."
        elif wordnet.kind == "open-german":
            yield STAND_IN
        if not experiment.parse_shards(language):
            yield f"'{language}' has no parser (annotation.{language}), so PARSEVAL and parts of speech are left out."
    for name in dict.fromkeys(run.system for run, _ in experiment.translations + experiment.scorings):
        model = experiment.outside[f"systems.{name}"]
        if (
            isinstance(model, HuggingFaceFolder)
            and is_at_hand(experiment, model)
            and not (model.prompt or has_decoder(model.folder))
        ):
            needs = "a language model, which needs a `prompt` to translate"
            reason = needs if is_language_model(model.folder) else "an encoder alone"
            yield f"{name} gets no BLEU and no contrastive scores: it is {reason}."
    yield from across.notes(experiment.config)
    if pending := pending_downloads(experiment):
        yield f"To be fetched into {experiment.cache.folder}: {', '.join(pending)}."
    device, engine = experiment.config.device, experiment.config.neighbors.search
    if device == "cpu":
        return
    if not cluster and not devices.wanted(device):
        yield devices.FALLBACK_NOTE
    elif not devices.has_gpu_build(ENGINES[engine].gpu_library):
        yield f"The {engine} search runs on the CPU: only `exact` uses a GPU, and `faiss` with faiss-gpu."
