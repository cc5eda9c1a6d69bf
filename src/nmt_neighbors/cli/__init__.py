"""The `nmt-neighbors` command. Each subcommand imports what it needs when it runs."""

import argparse
import importlib
import io
import logging
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from nmt_neighbors import __version__
from nmt_neighbors.choices import PARSERS, POOLS, UNITS
from nmt_neighbors.errors import InputError
from nmt_neighbors.search.engines import ENGINES
from nmt_neighbors.search.settings import Settings

_BUNDLE = "a folder with states.npy and tokens.tsv or .parquet"


def _choice(parser: argparse.ArgumentParser, option: str, choices: Sequence[str], meaning: str) -> None:
    """Add an option whose default is its first choice."""
    parser.add_argument(option, choices=choices, default=choices[0], help=f"{meaning} (default: {choices[0]})")


def _config_options(parser: argparse.ArgumentParser) -> None:
    several: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
    parser.add_argument("--configfile", "--configfiles", **several, metavar="FILE", help="config files or presets")
    parser.add_argument("--config", "-C", **several, metavar="KEY=VALUE", help="settings that go over the files")


def _search_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder to write to")
    for option, kind, meaning in (
        ("--k", int, "neighbours for each query"),
        ("--min-count", int, "a query's type occurs at least so often"),
        ("--max-count", int, "and at most so often"),
        ("--recall", float, "the approximate search's target"),
        ("--memory-mb", int, "for the vectors that the search holds"),
    ):
        default = getattr(Settings, option[2:].replace("-", "_"))
        parser.add_argument(option, type=kind, default=default, help=f"{meaning} (default: {default})")
    parser.add_argument("--sample", type=int, metavar="N", help="search only a seeded random sample of the queries")
    _choice(parser, "--search", list(ENGINES), "the engine")
    _choice(parser, "--device", ["cpu", "gpu"], "where to search, and where Stanza parses")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="nmt-neighbors", description="Look inside translation encoders through the neighbours of their states."
    )
    parser.add_argument("--version", action="version", version=f"nmt-neighbors {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, module: str, summary: str, **options: Any) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary, **options)
        added.set_defaults(module=module)
        return added

    init = command("init", "init", "write a config.yaml, for your own model and text or from a preset")
    init.add_argument("--model", metavar="NAME", help="a Hugging Face model's name or folder")
    init.add_argument("--text", type=Path, metavar="FILE", help="with a sentence on each line, or in CoNLL-U")
    init.add_argument("--lang", help="the text's language (default: en)")
    init.add_argument("--translation", type=Path, metavar="FILE", help="the text's translation, line by line")
    init.add_argument("--translation-lang", metavar="LANG", help="its language, or the one to translate into")
    init.add_argument("--preset", help="demo (the default), layers, study, paper, contrastive or pretrained")
    check = command("check", "workflow", "check the config, inputs, GPUs and disk space, and list every problem")
    _config_options(check)
    check.add_argument(
        "--directory", "-d", default=".", metavar="DIR", help="the folder in which the workflow will run"
    )
    check.add_argument("--cluster", action="store_true", help="jobs will be submitted, so expect no GPU here")
    run = command(
        "run",
        "workflow",
        "run the workflow in this folder, with ./config.yaml or else the demo",
        usage="nmt-neighbors run --cores N [--configfile FILE|PRESET] [--profile NAME] [other snakemake options]",
        allow_abbrev=False,
    )
    _config_options(run)
    run.add_argument("--profile", metavar="NAME", help="a folder, or workstation, slurm or generic")
    command("setup", "workflow", "build and install fairseq now; `run` does so when it is first needed")
    selftest = command("selftest", "selftest", "try every step on this machine's GPU, and compare it with the CPU")
    _choice(selftest, "--device", ["auto", "cpu", "gpu"], "auto is a GPU if there is one")
    selftest.add_argument(
        "--only", nargs="+", action="extend", default=[], metavar="WORD", help="only checks with one of these words"
    )
    selftest.add_argument("--no-speed", action="store_true", help="leave out the measurements at the paper's sizes")
    selftest.add_argument(
        "--keep", type=Path, metavar="DIR", help="work in this new folder, and leave it, with the log"
    )
    analyze = command("analyze", "bundles", "measure and compare bundles of one text, with a report and an explorer")
    analyze.add_argument(
        "bundles",
        type=Path,
        nargs="+",
        metavar="BUNDLE",
        help=f"{_BUNDLE}, or the folder above a model's layer-<n>",
    )
    _search_options(analyze)
    analyze.add_argument("--lang", required=True, help="the text's language, such as en")
    analyze.add_argument("--lexicon", metavar="PATH", help="a WN-LMF file, OMW tab file or GermaNet folder, or none")
    analyze.add_argument("--standardize", action="store_true", help="repeat everything on standardised states")
    _choice(analyze, "--parser", PARSERS, "what computes missing annotations; auto is spaCy for English and German")
    _choice(analyze, "--unit", UNITS, "what has a state; auto is word if the bundles' tokens differ")
    _choice(analyze, "--pool", POOLS, "how a word's state comes from those of its pieces")
    across = analyze.add_argument_group("across languages")
    across.add_argument(
        "--across",
        type=Path,
        nargs="+",
        metavar="BUNDLE",
        help="the same models' states of the translation, in the same order",
    )
    across.add_argument("--translation-lang", metavar="LANG", help="its language, if its meta.json does not say")
    across.add_argument("--translation-lexicon", metavar="PATH", help="its wordnet, as for --lexicon")
    across.add_argument("--alignments", type=Path, metavar="FILE", help="gold links, such as 2-3 and 2p3")
    across.add_argument("--first-index", type=int, choices=[0, 1], default=0, help="of their words (default: 0)")

    neighbors = command("neighbors", "bundles", "write only the neighbour lists of a bundle")
    neighbors.add_argument("bundle", type=Path, metavar="BUNDLE", help=_BUNDLE)
    _search_options(neighbors)
    contrastive = command("contrastive", "contrastive", "write the accuracy of a score file on a contrastive suite")
    contrastive.add_argument(
        "suite",
        type=Path,
        nargs="+",
        metavar="SUITE",
        help="JSON in the form of LingEval97 or ContraWSD; or source, reference and contrastive files, or their folder",
    )
    contrastive.add_argument(
        "--scores", type=Path, required=True, metavar="FILE", help="one a line: each reference, then its variants"
    )
    better = contrastive.add_mutually_exclusive_group()
    better.add_argument("--higher-is-better", action="store_const", const=True, help="for log probabilities")
    better.add_argument(
        "--lower-is-better", dest="higher_is_better", action="store_const", const=False, help="for costs (the default)"
    )
    contrastive.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder to write to")
    show = command("show", "show", "print a word's neighbours in their sentences, and why they are near")
    show.add_argument("results", type=Path, metavar="RESULTS", help="results/<name>, or the --out of `analyze`")
    show.add_argument("word", nargs="?", metavar="WORD", help="in any case; put -- before one that starts with a dash")
    show.add_argument("--text", help='in the place of WORD, a new sentence: "The [bank] of the river"')
    show.add_argument("--source", metavar="TEXT", help="for a decoder: the sentence that --text translates")
    _choice(show, "--format", ["text", "tsv", "json"], "of the output")
    show.add_argument("--occurrence", type=int, default=1, metavar="N", help="which one, from 1 (default: 1)")
    show.add_argument("--line", type=int, metavar="N", help="look only in this line of the analysed text, from 1")
    show.add_argument("--system", action="append", default=[], help="may be repeated (default: the first two)")
    show.add_argument("--direction", help="(default: the first whose text has the word)")
    show.add_argument("--seed", type=int, help="(default: the first)")
    show.add_argument("--layer", type=int, action="append", default=[], help="may be repeated (default: the highest)")
    show.add_argument(
        "--view",
        choices=["all", "other", "across", "centered"],
        help="(default: all, other and, if there is a translation, across)",
    )
    explore = command("explore", "explore", "serve the explorer on this machine, for any word and for typed sentences")
    explore.add_argument("results", type=Path, metavar="RESULTS", help="results/<name>, or the --out of `analyze`")
    explore.add_argument("--port", type=int, default=0, help="(default: any that is free)")
    return parser


def _take_word(arguments: argparse.Namespace, rest: list[str]) -> list[str]:
    """Recover the word of `show`, which argparse misses if an option comes before it."""
    words = rest[1:] if rest[:1] == ["--"] else rest
    if len(words) != 1 or (words is rest and words[0].startswith("-")):
        return rest
    (arguments.word,) = words
    return []


def main(argv: list[str] | None = None) -> int:
    parser = _parser()
    arguments, rest = parser.parse_known_args(argv)
    if arguments.command == "show" and arguments.word is None:
        rest = _take_word(arguments, rest)
    if rest and arguments.command != "run":
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    arguments.rest = rest
    for name in ("word", "text", "source") if arguments.command == "show" else ():
        if typed := getattr(arguments, name):  # an ASCII locale leaves the bytes of UTF-8 undecoded
            setattr(arguments, name, typed.encode(errors="surrogateescape").decode(errors="replace"))
    logging.basicConfig(format="%(message)s")
    if isinstance(sys.stdout, io.TextIOWrapper):  # as every file that we write, whatever the locale
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        getattr(importlib.import_module(f"nmt_neighbors.cli.{arguments.module}"), arguments.command)(arguments)
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    except MemoryError:
        print("Error: the memory ran out: lower --k or --memory-mb, or search a --sample", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
