"""A made-up parallel text with its word links and wordnets, and the bundles of a made-up multilingual model."""

import json
from typing import NamedTuple

import numpy as np
import pandas as pd

CONCEPTS, WIDTH = 40, 12
TAGS = ("NOUN", "VERB", "DET", "ADJ")


class Text(NamedTuple):
    concepts: list  # for each side and line, each word's concept
    sure: set  # of (line, source word, target word)
    possible: set

    @property
    def words(self):
        return [
            [[word(concept, side) for concept in line] for line in lines] for side, lines in enumerate(self.concepts)
        ]


def word(concept, side):
    """Every seventh is spelled alike in both languages, and every third is long enough to have two pieces."""
    letters = "".join(chr(97 + int(digit)) for digit in f"{concept:02}")
    return ("name" if concept % 7 == 0 else ("w", "v")[side]) + letters + "long" * (concept % 3 == 0)


def text(lines, rng):
    """A translation has the words in another order, less one and with one of its own."""
    weights = 1 / (np.arange(CONCEPTS) + 4)
    source = [rng.choice(CONCEPTS, rng.integers(3, 9), p=weights / weights.sum()).tolist() for _ in range(lines)]
    target, sure, possible = [], set(), set()
    for line, concepts in enumerate(source):
        order = rng.permutation(len(concepts))[1:].tolist()
        target.append([concepts[index] for index in order] + [int(rng.integers(CONCEPTS))])
        sure |= {(line, index, place) for place, index in enumerate(order) if place % 3}
        possible |= {(line, index, place) for place, index in enumerate(order) if not place % 3} | {
            (line, 0, len(order))
        }
    return Text([source, target], sure, possible)


def encode(made, rng, noise=0.8, model=0):
    """Each side's tokens and states. A state mixes its concept, its sentence's topic, its language, and noise."""
    fixed = np.random.default_rng(model).normal(size=(CONCEPTS + 2, WIDTH))
    topics = rng.normal(size=(len(made.concepts[0]), WIDTH))
    for side, lines in enumerate(made.concepts):
        rows = [
            (line, piece, index, spelled, spelled.removesuffix("long"), TAGS[concept % 4], concept)
            for line, concepts in enumerate(lines)
            for index, concept in enumerate(concepts)
            for spelled in [word(concept, side)]
            for piece in ([spelled[:-4], "##long"] if spelled.endswith("long") else [spelled])
        ]
        tokens = pd.DataFrame(rows, columns=["sentence", "token", "word_index", "word", "lemma", "upos", "concept"])
        states = fixed[tokens.pop("concept")] + 0.6 * topics[tokens["sentence"]] + 0.6 * fixed[CONCEPTS + side]
        yield tokens, (states + noise * rng.normal(size=states.shape)).astype(np.float32)


def write_bundle(folder, tokens, states, words, **meta):
    folder.mkdir(parents=True)
    tokens.to_parquet(folder / "tokens.parquet")
    np.save(folder / "states.npy", states)
    (folder / "words.txt").write_text("".join(" ".join(line) + "\n" for line in words))
    (folder / "meta.json").write_text(json.dumps({"format_version": 2} | meta))
    return str(folder)


def pharaoh(made, first_index=0):
    marked = [(*link, "-") for link in made.sure] + [(*link, "p?"[link[0] % 2]) for link in made.possible]
    lines = [[] for _ in made.concepts[0]]
    for line, source, target, mark in sorted(marked):
        lines[line].append(f"{source + first_index}{mark}{target + first_index}")
    return "".join(" ".join(links) + "\n" for links in lines)


def synsets(side):
    """Neighbouring concepts share a synset. The wordnets lack every fifth word, and hold only lemmas."""
    known = (concept for concept in range(CONCEPTS) if concept % 5 != side)
    return {word(concept, side).removesuffix("long"): {f"i{concept}", f"i{concept + 4}"} for concept in known}


def write_wordnet(path, side, language):
    entries = "".join(
        f'<LexicalEntry id="{lemma}"><Lemma writtenForm="{lemma}" partOfSpeech="n"/>'
        + "".join(f'<Sense id="{lemma}{ili}" synset="{language}{ili}"/>' for ili in own)
        + "</LexicalEntry>"
        for lemma, own in synsets(side).items()
    )
    entries += "".join(f'<Synset id="{language}i{number}" ili="i{number}"/>' for number in range(CONCEPTS + 4))
    path.write_text(
        f'<LexicalResource><Lexicon id="toy" language="{language}" version="1">{entries}</Lexicon></LexicalResource>'
    )
    return str(path)
