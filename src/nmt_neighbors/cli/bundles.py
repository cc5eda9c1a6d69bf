"""The subcommands `analyze` and `neighbors`."""

from argparse import Namespace

from nmt_neighbors import bundle, digest, formats, standalone
from nmt_neighbors.errors import InputError
from nmt_neighbors.report import page
from nmt_neighbors.report.study import Study
from nmt_neighbors.search import lists
from nmt_neighbors.search.problem import Settings

_BUNDLE_FILES = ("states.npy", "tokens.parquet", "tokens.tsv", "embeddings.npy", "vocab.txt", "trees.ptb")


def _open(arguments: Namespace) -> tuple[bundle.Bundle, Settings]:
    if arguments.out.exists() and not arguments.out.is_dir():
        raise InputError(f"--out {arguments.out} is a file: name a folder")
    return bundle.read(arguments.bundle), Settings(arguments.k, arguments.min_count, arguments.max_count)


def neighbors(arguments: Namespace) -> None:
    loaded, settings = _open(arguments)
    lists.write(lists.find(loaded, settings), settings, arguments.out)


def analyze(arguments: Namespace) -> None:
    loaded, settings = _open(arguments)
    name = arguments.bundle.resolve().name
    analysis = standalone.analyze(loaded, name, arguments.lang, arguments.lexicon, arguments.parser, settings)
    lists.write(analysis.lists, settings, arguments.out)
    formats.write_tsv(arguments.out / "metrics.tsv", analysis.metrics)
    config = {
        "lang": arguments.lang,
        "lexicon": arguments.lexicon,
        "parser": arguments.parser,
        "neighbors": vars(settings),
    }
    checksums = {file: digest.of_file(path) for file in _BUNDLE_FILES if (path := arguments.bundle / file).exists()}
    page.write(Study(name, analysis.metrics, [analysis.run], config, checksums=checksums), arguments.out)
    print(f"Wrote {arguments.out / 'report.html'}")
