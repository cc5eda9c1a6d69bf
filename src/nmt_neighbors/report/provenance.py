"""What the numbers were made with and from, and whom to cite for it."""

import contextlib
import json
import os
import platform
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from importlib import metadata
from typing import Any

import pandas as pd

from nmt_neighbors import __version__, devices
from nmt_neighbors.download import catalog
from nmt_neighbors.files.locations import COMMAND_VARIABLE, WORKFLOW
from nmt_neighbors.report.study import Study

_PACKAGES = (
    "snakemake torch fairseq transformers faiss-cpu faiss-gpu numba numpy scipy pandas nltk spacy stanza "
    "sacrebleu sacremoses subword-nmt"
)
_NLTK = f"NLTK's data, from the package {catalog.NLTK_DATA.file}"
_ORIGINS = {
    catalog.EUROPARL_SAMPLE: f"COMTRANS, a sample of Europarl, in {_NLTK}",
    catalog.SEMCOR: f"SemCor 3.0, in {_NLTK}",
    "wordnet": f"Princeton WordNet, in {_NLTK}, unless NLTK_DATA has it",
    "open-german": f"the Extended Open Multilingual Wordnet, in {_NLTK}, unless NLTK_DATA has it",
}
_PAPER = (
    "Hamidreza Ghader and Christof Monz (2019). An Intrinsic Nearest Neighbor Analysis of Neural Machine Translation "
    "Architectures. Proceedings of Machine Translation Summit XVII."
)
_REFERENCES = {  # by a pattern for the names of what was used
    "europarl|wmt15": "Philipp Koehn (2005). Europarl: A Parallel Corpus for Statistical Machine Translation. "
    "MT Summit X.",
    "wmt15|commoncrawl|news": "Ondřej Bojar et al. (2015). Findings of the 2015 Workshop on Statistical Machine "
    "Translation. WMT. For a test set, cite the findings of its own year.",
    "semcor": "George A. Miller, Claudia Leacock, Randee Tengi and Ross T. Bunker (1993). A Semantic Concordance. HLT.",
    "wordnet|open-german|omw": "Christiane Fellbaum, ed. (1998). WordNet: An Electronic Lexical Database. MIT Press.",
    "open-german": "Francis Bond and Ryan Foster (2013). Linking and Extending an Open Multilingual Wordnet. ACL.",
    "germanet": "Birgit Hamp and Helmut Feldweg (1997). GermaNet: A Lexical-Semantic Net for German. ACL workshop.",
    "lingeval97": "Rico Sennrich (2017). How Grammatical is Character-level Neural Machine Translation? EACL.",
    "contrawsd": "Annette Rios Gonzales, Laura Mascarell and Rico Sennrich (2017). Improving Word Sense Disambiguation "
    "in Neural Machine Translation with Sense Embeddings. WMT.",
}


def _commit() -> str:
    """Return the commit of a checkout, or of an install from a git address."""
    with contextlib.suppress(OSError, subprocess.CalledProcessError):
        if (WORKFLOW / ".git").exists():
            command = ["git", "describe", "--always", "--abbrev=40", "--exclude=*", "--dirty=, with changes"]
            return subprocess.check_output(command, cwd=WORKFLOW, text=True, stderr=subprocess.DEVNULL).strip()
    with contextlib.suppress(metadata.PackageNotFoundError, KeyError):
        origin = json.loads(metadata.distribution("nmt-neighbors").read_text("direct_url.json") or "{}")
        return origin["vcs_info"]["commit_id"]
    return "not known: the package was not installed from git"


def without_passwords(text: str) -> str:
    """Remove the user name and password from each address, such as a mirror's, since reports are shared."""
    return re.sub(r"(?<=://)[^/\s]*@", "", text)


def _run(study: Study) -> pd.DataFrame:
    processors = {job["processor"] for job in study.background.usage if "processor" in job} or {devices.processor()}
    own_command = shlex.join([os.path.basename(sys.argv[0]), *sys.argv[1:]])
    facts = {
        "nmt-neighbors": __version__,
        "commit": _commit(),
        "command": without_passwords(os.environ.get(COMMAND_VARIABLE, own_command)),
        "Python": f"{platform.python_version()} on {platform.system()} {platform.machine()}",
        "processor": "; ".join(sorted(processors)),
    }
    return pd.DataFrame(facts.items(), columns=["what", "value"])


def describe_source(source: Any) -> str:
    if isinstance(source, dict):
        return ", ".join(dict.fromkeys(source["files"].values())) if "files" in source else source["table"]
    return str(source)


def sources_of(study: Study, name: str) -> list[Any]:
    """Return the sources of a set of the corpus. A set that was drawn has those of `train`."""
    corpus = study.background.config.get("corpus", {})
    given = corpus["test"][name.removeprefix("test.")] if name.startswith("test.") else corpus.get(name, [])
    return sources_of(study, "train") if isinstance(given, int) else given


def _origin(source: Any) -> str:
    if not isinstance(source, str):
        return f"your own: {describe_source(source)}"
    addresses = [f"{catalog.ARCHIVES[path].site}/{path}" for path in catalog.CORPORA[source]]
    return f"{source}: {_ORIGINS.get(source) or ', '.join(addresses)}"


def _data(study: Study) -> Iterator[tuple[str, str]]:
    config = study.background.config
    for name in ("train", "valid", "heldout", *(f"test.{test}" for test in config.get("corpus", {}).get("test", {}))):
        yield from ((f"corpus, {name}", _origin(source)) for source in sources_of(study, name))
    lexicons = study.metrics["signature"].str.extract(r"lexicon:([^|]*)", expand=False)
    for language, name in dict.fromkeys(zip(study.metrics["language"], lexicons, strict=True)):
        setting = config.get("lexicon") or config.get("lexicons", {}).get(language) or name.removesuffix("-3.0")
        if name != "none":
            yield f"wordnet, {language}", f"{name}: {_ORIGINS.get(setting) or f'your own: {setting}'}"
    for name, suite in config.get("contrastive", {}).get("suites", {}).items():
        known = catalog.SUITES.get(suite) if isinstance(suite, str) else None
        own = "generated from the held-out text" if suite == "agreement" else f"your own: {suite}"
        yield f"suite, {name}", f"{suite}: {catalog.SUITE_SITE}/{known.path}" if known else own


def references(study: Study) -> list[str]:
    used = [origin.partition(":")[0] for _, origin in _data(study)]
    return [_PAPER, *(text for pattern, text in _REFERENCES.items() if any(re.match(pattern, name) for name in used))]


def tables(study: Study) -> dict[str, pd.DataFrame]:
    versions = {}
    for name in _PACKAGES.split():
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    background, signed = study.background, [study.metrics, *([study.across.metrics] if study.across else [])]
    frames = {
        "The run": _run(study),
        "Where the data came from": pd.DataFrame(_data(study), columns=["input", "origin"]),
        "Checksums of data and models": pd.DataFrame(background.checksums.items(), columns=["input", "checksum"]),
        "Signatures": pd.concat(rows[["direction", "system", "signature"]] for rows in signed).drop_duplicates(),
        "Sentence pairs: read, dropped by each filter, drawn and kept": (
            pd.DataFrame() if background.counts is None else background.counts.query("pairs > 0")
        ),
        "Package versions": pd.DataFrame(versions.items(), columns=["package", "version"]),
        "Time and memory of each job": pd.DataFrame(background.usage).drop(columns="processor", errors="ignore"),
    }
    return {title: frame for title, frame in frames.items() if len(frame)}
