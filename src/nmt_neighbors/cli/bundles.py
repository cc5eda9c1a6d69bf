"""The subcommands `analyze` and `neighbors`."""

import sys
from argparse import Namespace
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, fields
from pathlib import Path
from typing import TYPE_CHECKING

from nmt_neighbors import devices
from nmt_neighbors.analysis import out_folder
from nmt_neighbors.analysis.layout import INDEX
from nmt_neighbors.bundle.folder import read_bundle
from nmt_neighbors.bundle.meta import read_meta
from nmt_neighbors.errors import InputError
from nmt_neighbors.files import ownership
from nmt_neighbors.files.locations import FINDINGS
from nmt_neighbors.search import lists
from nmt_neighbors.search.engines import ENGINES
from nmt_neighbors.search.settings import Settings

if TYPE_CHECKING:
    from nmt_neighbors.analysis.own_translation import Translation


def _settings(arguments: Namespace) -> Settings:
    return Settings(**{field.name: getattr(arguments, field.name) for field in fields(Settings)})


def _device(arguments: Namespace) -> AbstractContextManager[str]:
    if arguments.device == "cpu":
        return nullcontext("cpu")
    library = ENGINES[arguments.search].gpu_library
    if not library or not devices.has_gpu_build(library):
        raise InputError("--device gpu needs --search exact, or --search faiss with faiss-gpu")
    return devices.acquire("gpu", 1, False, library)


def neighbors(arguments: Namespace) -> None:
    settings, out = _settings(arguments), arguments.out
    with ownership.locked(out):
        bundle = read_bundle(arguments.bundle)
        out_folder.require_free_lists(out, bundle.parts)
        with _device(arguments) as device:
            found = lists.find(bundle, settings, device=device)
        out_folder.remove_lone_lists(out)
        lists.write(found, settings, out)
    if note := lists.tie_note(found.lists.values(), settings.k):
        print(f"Note: {note}", file=sys.stderr)
    for (part, view), recall in found.recall.items():
        print(f"Measured recall, part {part}, view {view}: {recall:.4f}")


def _name(bundles: list[Path], out: Path) -> str:
    return (bundles[0] if len(bundles) == 1 else out).resolve().name


def _translation(arguments: Namespace) -> "Translation | None":
    from nmt_neighbors.analysis.own_translation import Translation

    options = {name: getattr(arguments, name) for name in ("translation_lang", "translation_lexicon", "alignments")}
    if arguments.across:
        language, lexicon, alignments = options.values()
        sides = arguments.bundles, arguments.across
        return Translation.of(*sides, arguments.lang, language, lexicon, alignments, arguments.first_index)
    for name in filter(options.get, options):
        raise InputError(f"--{name.replace('_', '-')} needs --across, with the bundles of the translation")
    return None


def analyze(arguments: Namespace) -> None:
    # Imported here, so that `neighbors` does not wait for parsers and plotting.
    from nmt_neighbors.analysis import local
    from nmt_neighbors.analysis.across import measured_across, runs_across
    from nmt_neighbors.analysis.stored import Analysis
    from nmt_neighbors.compare import files as compared
    from nmt_neighbors.explore import page as explorer
    from nmt_neighbors.report import page as report
    from nmt_neighbors.report.background import Background

    out, settings = arguments.out, _settings(arguments)
    translation = _translation(arguments)
    models = local.find_models(arguments.bundles, arguments.lang, translation.language if translation else None)
    with ownership.locked(out):
        folder = ownership.OutFolder(out)
        out_folder.require_free(folder, models, is_across=translation is not None)
        folder.require_free("report", ["report.html", *report.EXPORTS])
        parts = read_meta(next(iter(models.values()))[0].folder).get("parts")
        out_folder.require_free_lists(out, ["full", *parts] if isinstance(parts, dict) else ["full"])
        with folder.replacing("analyze", last=INDEX) as scratch, _device(arguments) as device:
            given = {name: getattr(arguments, name) for name in ("lexicon", "parser", "standardize", "unit", "pool")}
            options = local.Options(arguments.lang, settings, device=device, **given)
            measured = local.analyze(models, _name(arguments.bundles, out), options, scratch, out, translation)
            compared.write(measured, scratch)
            if across := measured_across(Analysis(scratch)):
                compared.write_across(across, scratch)
            explorer.write(Analysis(scratch), scratch / "explorer.html")
        folder.remove("report")
        out_folder.remove_lone_lists(out)
        analysis = Analysis(out)
        out_folder.show_lone_lists(analysis)
        # The report comes second, so that a fault in it cannot cost the analysis.
        config = {"lang": arguments.lang, **given, "neighbors": asdict(settings)}
        checksums = {name: value for stored in analysis.runs for name, value in stored.layers.checksums.items()}
        for both in runs_across(analysis):
            checksums |= both.target.layers.checksums
        with folder.replacing("report") as scratch:
            report.write(analysis, Background(config=config, checksums=checksums), scratch)
    if sys.stdout.isatty():
        print((out / FINDINGS).read_text(encoding="utf-8"))
    print(f"Wrote {out / 'report.html'} and {out / 'explorer.html'}")
