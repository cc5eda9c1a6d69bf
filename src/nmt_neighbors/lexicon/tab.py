"""A tab file of the Open Multilingual Wordnet: lemmas on the synsets of Princeton WordNet 3.0."""

import re
from pathlib import Path

from nmt_neighbors.errors import InputError
from nmt_neighbors.files import digest
from nmt_neighbors.files.text import read_lines
from nmt_neighbors.lexicon.base import Graph
from nmt_neighbors.lexicon.princeton import Borrowing, synsets_by_ili
from nmt_neighbors.lexicon.spelling import key_of


def _entries(path: Path, language: str) -> list[tuple[str, str]]:
    """Return each (synset, key)."""
    entries = set()
    for number, line in enumerate(read_lines(path), 1):
        if line.startswith("#") or not line.strip():
            continue
        fields = [field.strip() for field in line.split("\t")]
        if len(fields) < 3 or not re.fullmatch(r"\d{8}-[nvars]", fields[0]):
            raise InputError(f"{path}, line {number}: expected `00001740-n<tab>deu:lemma<tab>word`")
        if fields[1].rpartition(":")[2] == "lemma":
            entries.add((fields[0].replace("-s", "-a"), key_of(fields[2], language)))
    if not entries:
        raise InputError(f"{path} holds no lemma")
    return sorted(entries)


def read(path: Path, princeton: Path, language: str) -> Borrowing:
    entries, known = _entries(path, language), {name: ili for ili, name in synsets_by_ili(princeton).items()}
    graph = Graph(f"omw-{digest.of_value(entries)[:8]}", language)
    graph.concept_of = known
    if skipped := [synset for synset, _ in entries if synset not in known]:
        fault = f"{len(skipped)} of the {len(entries)} rows of {path.name} name no synset of WordNet 3.0"
        if len(skipped) > len(entries) / 2:  # the others would then match only by accident
            raise InputError(f"{fault}, so it is for another release: {skipped[0]} is the first")
        graph.notes.append(f"{fault}, such as {skipped[0]}, and are skipped.")
    for synset, key in entries:
        if synset in known:
            graph.add_sense(f"{synset} {key}", synset, [key])
    return Borrowing(graph, {synset: [synset] for synset, _ in entries if synset in known}, princeton)
