"""Stanford CoreNLP, with the tagger and shift-reduce parser that the paper cites."""

import json
import subprocess
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from nmt_neighbors.annotate import trees
from nmt_neighbors.annotate.align import align
from nmt_neighbors.annotate.base import Annotation
from nmt_neighbors.errors import InputError

_ROOT = "edu/stanford/nlp/models"
_TAGGERS = {"en": f"{_ROOT}/pos-tagger/english-left3words-distsim.tagger", "de": f"{_ROOT}/pos-tagger/german-ud.tagger"}
_PARSERS = {
    "en": [f"{_ROOT}/srparser/englishSR.ser.gz", f"{_ROOT}/srparser/englishSR.beam.ser.gz"],
    "de": [f"{_ROOT}/srparser/germanSR.ser.gz", f"{_ROOT}/srparser/germanSR.beam.ser.gz"],
}


def files_in_jars(folder: Path) -> set[str]:
    names = set()
    for jar in sorted(Path(folder).glob("*.jar")):
        try:
            with zipfile.ZipFile(jar) as archive:
                names |= set(archive.namelist())
        except zipfile.BadZipFile as error:
            raise InputError(f"{jar} is damaged: download it again") from error
    return names


def models(folder: Path, language: str, tagger: str | None, parser: str | None) -> tuple[str, str]:
    """The given tagger and parser, or else the language's usual ones: files, or paths inside the jars."""
    tagger = tagger or _TAGGERS.get(language)
    if not parser and (usual := _PARSERS.get(language)):
        present = files_in_jars(folder)  # releases differ in the name
        parser = next((name for name in usual if name in present), usual[0])
    if not (tagger and parser):
        raise InputError(f"annotation.{language}: CoreNLP needs tagger_model and parser_model for this language")
    return tagger, parser


def read_output(output: dict[str, Any], sentences: list[list[str]], origin: str) -> list[Annotation]:
    """Read CoreNLP's JSON. Messages call its n-th sentence line n."""
    parses = [
        (number, trees.parse(item.get("parse", ""), origin, x_fails=True))
        for number, item in enumerate(output["sentences"], 1)
    ]
    return [Annotation.of_tree(tree) for tree in align(parses, sentences, origin)]


class CoreNlp:
    def __init__(self, folder: Path, tagger_and_parser: tuple[str, str], threads: int) -> None:
        tagger, parser = tagger_and_parser
        self.name = f"corenlp-{Path(parser).name.split('.')[0]}"
        self.notes: list[str] = []
        options = {
            "annotators": "tokenize,ssplit,pos,parse",
            "tokenize.whitespace": "true",
            "ssplit.eolonly": "true",
            "pos.model": tagger,
            "parse.model": parser,
            "parse.buildgraphs": "false",
            "parse.nthreads": str(threads),
            "encoding": "utf-8",
            "outputFormat": "json",
        }
        self._command = ["java", "-Xmx6g", f"-XX:ActiveProcessorCount={threads}", "-cp", f"{folder}/*"]
        self._command += ["edu.stanford.nlp.pipeline.StanfordCoreNLP"]
        self._command += [part for name, value in options.items() for part in (f"-{name}", value)]

    def annotate(self, sentences: dict[int, list[str]]) -> list[Annotation]:
        # Since version 4 the models expect brackets as they are. A word *NL* would be taken for a line break.
        given = [["NL" if word == "*NL*" else word for word in words] for words in sentences.values()]
        with tempfile.TemporaryDirectory() as scratch:
            text = Path(scratch) / "text"
            text.write_text("".join(" ".join(words) + "\n" for words in given), "utf-8")
            command = [*self._command, "-file", str(text), "-outputDirectory", scratch]
            done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
            if done.returncode:
                raise InputError(f"CoreNLP stopped with status {done.returncode}: {done.stderr[-1500:]}")
            output = json.loads(text.with_suffix(".json").read_text("utf-8"))
        return read_output(output, given, "CoreNLP's output")
