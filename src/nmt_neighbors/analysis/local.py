"""All the steps of an analysis, one after another in this process, for the command and the Python API."""

import logging
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from nmt_neighbors.analysis import layout, own_bundles
from nmt_neighbors.analysis.across import StoredAcross
from nmt_neighbors.analysis.index import Index
from nmt_neighbors.analysis.layers import InMemory, Layers, open_layers
from nmt_neighbors.analysis.layout import AcrossFiles, RunFiles
from nmt_neighbors.analysis.own_bundles import OwnBundle
from nmt_neighbors.analysis.own_translation import Translation
from nmt_neighbors.analysis.steps import across, annotate, measure, overlap, pool, register, search, text
from nmt_neighbors.analysis.stored import Measured, StoredRun, read_measured
from nmt_neighbors.annotate.parsers import Parser
from nmt_neighbors.bundle.contents import Bundle
from nmt_neighbors.bundle.folder import read_without_states
from nmt_neighbors.bundle.words import automatic_unit, in_words
from nmt_neighbors.choices import PARSERS, POOLS, UNITS
from nmt_neighbors.download.assets import Cache, has_spacy_model
from nmt_neighbors.download.fetch import fetch_all
from nmt_neighbors.errors import InputError, suggestion
from nmt_neighbors.files import formats
from nmt_neighbors.identity import Run, source_of
from nmt_neighbors.languages import short_code
from nmt_neighbors.lexicon.choice import choose, has_wordnet
from nmt_neighbors.lexicon.relations import open_lexicon
from nmt_neighbors.metrics.makeup import require_words
from nmt_neighbors.metrics.notes import of_different_queries
from nmt_neighbors.search.memory import require_memory
from nmt_neighbors.search.settings import Settings

_LOG = logging.getLogger(__name__)


@dataclass(frozen=True)
class Options:
    language: str
    settings: Settings
    lexicon: str | None = None
    parser: str = PARSERS[0]
    standardize: bool = False
    device: str = "cpu"
    unit: str = UNITS[0]
    pool: str = POOLS[0]

    def __post_init__(self) -> None:
        if not re.fullmatch("[a-z]{2,3}", self.language):
            raise InputError(f"the language must be a code such as en or de, not '{self.language}'")
        for name, choices in (("parser", PARSERS), ("unit", UNITS), ("pool", POOLS)):
            value = getattr(self, name)
            if value not in choices:
                raise InputError(f"unknown {name} '{value}'; {suggestion(str(value), choices)}")


def _parser(choice: str, language: str, cache: Cache) -> Parser | None:
    if choice == "stanza":
        return Parser("stanza", cache.stanza(language))
    if choice == "auto" and has_spacy_model(language):
        return Parser("spacy", cache.spacy(language))
    return None


def _annotate(
    bundles: list[Bundle], language: str, lexicon_setting: str | None, options: Options, folder: Path
) -> tuple[int, bool]:
    """Annotate the gathered text. Return the number of the parser's tables, and whether there is a wordnet."""
    cache = Cache()
    wordnet = choose(lexicon_setting, language, cache)
    parser = _parser(options.parser, language, cache) if any(bundle.missing_annotations for bundle in bundles) else None
    fetch_all(cache)
    lexicon = open_lexicon(wordnet, language) if wordnet else None  # a faulty wordnet is refused before the parsing

    sentences = folder / layout.gathered_text(language)
    annotations = [folder / path for path in layout.annotations(language, 1 if parser else 0)]
    if parser:
        annotate.annotate(sentences, language, parser, annotations[0], device=options.device)
    if lexicon is not None:
        annotate.relate(sentences, language, annotations, bundles, lexicon, folder)
    return len(annotations), lexicon is not None


def _search_and_measure(models: dict[Run, Layers], options: Options, folder: Path) -> list[StoredRun]:
    """The folder holds the gathered text already."""
    settings, bundles = options.settings, [layers.text for layers in models.values()]
    for bundle in bundles:  # a text with nothing to analyse, or too much, is refused before the slow steps
        require_words(bundle, settings)
        require_memory(len(settings.queries(bundle.types, bundle.word_counts)), min(settings.depth, len(bundle.tokens)))
    annotated = _annotate(bundles, options.language, options.lexicon, options, folder)

    runs = []
    for run, layers in models.items():
        files = RunFiles.of(run, options.unit == "word", options.standardize, 1, *annotated)
        for space, (shard,) in files.neighbors.items():
            search.search(layers, settings, space, folder / shard, options.device)
        runs.append(StoredRun(folder, files, settings, layers))
        measure.measure(runs[-1].unread())
    return runs


def _across(runs: list[StoredRun], translation: Translation, options: Options, folder: Path) -> list[AcrossFiles]:
    """The folder holds the target side's bundles, text and gold links already."""
    annotated = 0, False
    if runs[0].files.relations and has_wordnet(translation.lexicon, translation.language):
        targets = [open_layers(folder / layout.targets(stored.run)).text for stored in runs]
        annotated = _annotate(targets, translation.language, translation.lexicon, options, folder)
    paired = []
    for stored in runs:
        target = RunFiles.of(stored.run.on_the_target_side, False, False, 1, *annotated)
        paired.append(AcrossFiles.of(stored.files, target, 1, has_gold=translation.alignments is not None))
        both = StoredAcross(folder, paired[-1], options.settings)
        across.search(both, folder / both.files.shards[0], options.device)
        across.align(both, folder / layout.alignments(stored.run))
        across.measure(both)
    return paired


def _measured(runs: list[StoredRun], folder: Path, across_runs: list[dict[str, Any]] | None = None) -> Measured:
    """Read back, with each note logged once."""
    measured = read_measured([folder / layout.measured(stored.run) for stored in runs])
    systems_of: dict[str, dict[str, None]] = {}
    noted = [(note, [about]) for about in measured.runs + (across_runs or []) for note in about["notes"]]
    for note, subjects in [*noted, *of_different_queries(measured.runs)]:
        systems_of.setdefault(note, {}).update(dict.fromkeys(about["system"] for about in subjects))
    for note, systems in systems_of.items():
        _LOG.warning("Note%s: %s", f" on {', '.join(systems)}" if len(runs) > 1 else "", note)
    return measured


def analyze_in_memory(bundle: Bundle, system: str, options: Options, folder: Path) -> Measured:
    """Analyse one bundle without storing its states. `folder` holds the steps' intermediate files."""
    text.gather({"the bundle": bundle}, folder / layout.gathered_text(options.language))
    run = Run.of_encoder(system, options.language, seed=None)
    bundle = in_words(bundle, options.language, options.pool) if options.unit == "word" else bundle
    return _measured(_search_and_measure({run: InMemory(bundle)}, options, folder), folder)


def find_models(paths: list[Path], language: str, target_language: str | None = None) -> dict[Run, list[OwnBundle]]:
    """Group the bundles into runs. They keep their own direction only if all agree on it."""
    bundles = own_bundles.find(paths)
    read = {bundle: bundle.language or source_of(bundle.direction) for bundle in bundles if bundle.direction}
    for bundle, own in read.items():
        if short_code(own) != short_code(language):
            raise InputError(
                f"{bundle.folder} is of {bundle.direction} and so in '{own}', not in '{language}': give --lang {own}, "
                "or correct its meta.json. A decoder's states need their `language` there"
            )
    direction, *others = {bundle.direction for bundle in bundles}
    if target_language:
        direction = f"{language}-{target_language}"
    elif others or not direction or set(read.values()) != {language}:
        direction = language
    return own_bundles.group([(Run(bundle.system, direction, bundle.seed, language), bundle) for bundle in bundles])


def analyze(
    models: dict[Run, list[OwnBundle]],
    name: str,
    options: Options,
    folder: Path,
    final: Path,
    translation: Translation | None = None,
) -> Measured:
    """Write a whole analysis into `folder`, from which it will be moved to `final`."""
    sentences = folder / layout.gathered_text(options.language)
    highest = [layers[-1].folder for layers in models.values()]
    texts = {str(path): read_without_states(path) for path in highest}
    text.gather(texts, sentences)
    if options.unit == "auto":
        options = replace(options, unit=automatic_unit([texts.values()]))
    del texts
    searched: dict[Run, Layers] = {}
    for run, layers in models.items():
        register.register(layers, sentences, folder / layout.bundles(run), final / layout.bundles(run))
        searched[run] = open_layers(folder / layout.bundles(run))
        if options.unit == "word":
            pool.pool(searched[run], options.language, options.pool, folder / layout.words(run))
            searched[run] = open_layers(folder / layout.words(run))
    if translation:
        translation.register(models, folder, final)
    runs = _search_and_measure(searched, options, folder)
    overlap.write(runs, folder)
    paired = _across(runs, translation, options, folder) if translation else []
    Index(name, [stored.files for stored in runs], options.settings, across=paired).write(folder)
    across_runs = [formats.about_table(folder / layout.measured_across(files.source.run)) for files in paired]
    return _measured(runs, folder, across_runs)
