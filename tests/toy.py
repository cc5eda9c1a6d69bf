"""A model-written English-German grammar: the project's own corpus, with trees and a wordnet."""

import random

NOUNS = [
    *[("dog", "Hund"), ("animal", "Vierbeiner"), ("teacher", "Lehrer"), ("doctor", "Arzt"), ("baker", "Bäcker")],
    *[("king", "König"), ("bird", "Vogel"), ("garden", "Garten"), ("table", "Tisch"), ("tree", "Baum")],
    *[("river", "Fluss"), ("friend", "Freund"), ("enemy", "Feind"), ("mountain", "Berg"), ("key", "Schlüssel")],
]
ADJECTIVES = [
    ("big", "groß"),
    ("small", "klein"),
    ("old", "alt"),
    ("young", "jung"),
    ("green", "grün"),
    ("good", "gut"),
]
VERBS = [("sees", "sieht"), ("finds", "findet"), ("likes", "mag"), ("hates", "hasst"), ("paints", "malt")]
ADVERBS = [("today", "heute"), ("often", "oft"), ("again", "wieder"), ("here", "hier")]


def _phrase(rng, article, ending):
    noun, adjectives = rng.choice(NOUNS), rng.sample(ADJECTIVES, rng.randrange(3))
    english = f"(DT {'The' if article == 'Der' else 'the'})" + "".join(f" (JJ {a})" for a, _ in adjectives)
    german = f"(ART {article})" + "".join(f" (ADJA {a}{ending})" for _, a in adjectives)
    return f"(NP {english} (NN {noun[0]}))", f"(NP {german} (NN {noun[1]}))"


def trees(count, seed=0):
    """Pairs of bracketed trees, all different."""
    rng, found = random.Random(seed), {}
    while len(found) < count:
        subject, target, verb = _phrase(rng, "Der", "e"), _phrase(rng, "den", "en"), rng.choice(VERBS)
        rest = ["", ""]
        if rng.random() < 0.5:
            rest = [f" (ADVP ({tag} {word}))" for tag, word in zip(("RB", "ADV"), rng.choice(ADVERBS), strict=True)]
        elif rng.random() < 0.5:
            place = _phrase(rng, "dem", "en")
            rest = [f" (PP (IN beside) {place[0]})", f" (PP (APPR neben) {place[1]})"]
        english = f"(ROOT (S {subject[0]} (VP (VBZ {verb[0]}) {target[0]}{rest[0]}) (. .)))"
        found[english] = f"(ROOT (S {subject[1]} (VVFIN {verb[1]}) {target[1]}{rest[1]} ($. .)))"
    return list(found.items())


def words(tree):
    return [part.rstrip(")") for part in tree.split() if not part.startswith("(")]


def pairs(count, seed=0):
    return [tuple(" ".join(words(tree)).replace(" .", ".") for tree in pair) for pair in trees(count, seed)]


def write(folder, name, count, seed=0):
    """Write aligned files, and return them as a config's source."""
    files = {language: folder / f"{name}.{language}" for language in ("en", "de")}
    for path, side in zip(files.values(), zip(*pairs(count, seed), strict=True), strict=True):
        path.write_text("".join(f"{line}\n" for line in side), encoding="utf-8")
    return {"files": {language: str(path) for language, path in files.items()}}


def wordnet(path, antonyms=True):
    """One synset for each word; animal is above dog and bird, and big is the opposite of small."""
    lexicons = []
    for side, language in enumerate(("en", "de")):
        links = {"dog": ("hypernym", "animal"), "bird": ("hypernym", "animal")}
        links |= {"big": ("antonym", "small"), "friend": ("antonym", "enemy")} if antonyms else {}
        body = "".join(
            f'<LexicalEntry id="e-{language}-{pair[0]}"><Lemma writtenForm="{pair[side]}" partOfSpeech="n"/>'
            f'<Sense id="s-{language}-{pair[0]}" synset="{language}-{pair[0]}"/></LexicalEntry>'
            f'<Synset id="{language}-{pair[0]}" ili="">'
            + (f'<SynsetRelation relType="{link[0]}" target="{language}-{link[1]}"/>' if link else "")
            + "</Synset>"
            for pair in NOUNS + ADJECTIVES
            for link in [links.get(pair[0])]
        )
        lexicons.append(f'<Lexicon id="toy-{language}" language="{language}" version="1">{body}</Lexicon>')
    path.write_text(f"<LexicalResource>{''.join(lexicons)}</LexicalResource>", encoding="utf-8")
    return str(path)


MODELS = {
    "lstm": {"embed_dim": 16, "hidden_dim": 24, "decoder_dim": 16},
    "transformer": {"embed_dim": 16, "ffn_dim": 32, "layers": 2, "heads": 2, "normalize_before": True},
    "convs2s": {"embed_dim": 16, "hidden_dim": 16, "layers": 3},
}


def system(arch, **training):
    defaults = {"lr": 0.01, "batch_sentences": 16, "validate_every": 5, "max_updates": 10}
    return {"arch": arch, "model": dict(MODELS[arch]), "training": defaults | training}


def config(folder, size=600, systems=("lstm", "transformer"), directions=("en-de", "de-en")):
    lexicon = wordnet(folder / "toy wordnet.xml")
    return {
        "name": "tiny",
        "directions": list(directions),
        "device": "cpu",
        "corpus": {"train": [write(folder, "toy corpus", size)], "valid": 20, "heldout": 120, "test": {"toy": 12}},
        "subwords": {"merges": 120},
        "systems": {name: system(name) for name in systems},
        "translation": {"beam": 1},
        "lexicons": {"en": lexicon, "de": lexicon},
        "neighbors": {"k": 5, "min_count": 3, "max_count": 100},
    }
