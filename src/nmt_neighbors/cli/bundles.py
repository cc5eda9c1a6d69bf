"""The subcommands `analyze` and `neighbors`."""

import sys
from argparse import Namespace
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, fields
from pathlib import Path

from nmt_neighbors import devices
from nmt_neighbors.analysis import out_folder
from nmt_neighbors.bundle.folder import read_bundle
from nmt_neighbors.errors import InputError
from nmt_neighbors.files.locations import FINDINGS
from nmt_neighbors.search import lists
from nmt_neighbors.search.engines import ENGINES
from nmt_neighbors.search.settings import Settings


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
    out_folder.require_usable(arguments.out)
    settings = _settings(arguments)
    bundle = read_bundle(arguments.bundle)
    with _device(arguments) as device:
        frames = lists.find(bundle, settings, device=device)
    out_folder.remove_lists(arguments.out)
    lists.write(frames, settings, arguments.out)
    for (part, view), frame in frames.items():
        if "recall" in frame.attrs:
            print(f"Measured recall, part {part}, view {view}: {frame.attrs['recall']:.4f}")


def _name(bundles: list[Path], out: Path) -> str:
    """For the pages' titles."""
    return (bundles[0] if len(bundles) == 1 else out).resolve().name


def analyze(arguments: Namespace) -> None:
    # Imported here, so that `neighbors` does not wait for parsers and plotting.
    from nmt_neighbors.analysis import local
    from nmt_neighbors.analysis.stored import Analysis
    from nmt_neighbors.bundle.words import pooling
    from nmt_neighbors.compare import files as compared
    from nmt_neighbors.explore import page as explorer
    from nmt_neighbors.report import page as report
    from nmt_neighbors.report.background import Background

    out, settings = arguments.out, _settings(arguments)
    pool = pooling(arguments.unit, arguments.pool)
    models = local.find_models(arguments.bundles, arguments.lang)
    with out_folder.replacing_analysis(out) as scratch, _device(arguments) as device:
        options = local.Options(
            arguments.lang, arguments.lexicon, arguments.parser, settings, arguments.standardize, device, pool
        )
        measured = local.analyze(models, _name(arguments.bundles, out), options, scratch, out)
        compared.write(measured, scratch)
        explorer.write(Analysis(scratch), scratch / "explorer.html")
        out_folder.show_lone_lists(Analysis(scratch))

    analysis = Analysis(out)
    given = {name: getattr(arguments, name) for name in ("lang", "lexicon", "parser", "unit", "pool")}
    checksums = {name: value for stored in analysis.runs for name, value in stored.layers.checksums.items()}
    report.write(analysis, Background(config=given | {"neighbors": asdict(settings)}, checksums=checksums))
    if sys.stdout.isatty():
        print((out / FINDINGS).read_text(encoding="utf-8"))
    print(f"Wrote {out / 'report.html'} and {out / 'explorer.html'}")
