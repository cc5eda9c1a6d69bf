"""Small model-written files, laid out as the third-party reference data is, so that the same tests read both."""

import gzip
import json

import toy

TREES = [english for english, _ in toy.trees(6)]
PAIRS = toy.pairs(6)
CONLLU = """# text = The dog sleeps.
1|The|the|DET|DT|_|2|det|_|_
2|dog|dog|NOUN|NN|_|3|nsubj|_|_
3|sleeps|sleep|VERB|VBZ|_|0|root|_|SpaceAfter=No
4|.|.|PUNCT|.|_|3|punct|_|_

""".replace("|", "\t")
# The counts were worked out from EVALB's definitions.
EVALB = """gold|test|matched|gold_brackets|test_brackets|crossing|words|correct_tags
(S (NP (DT *) (NN *)) (VB *))|(S (DT *) (VP (NN *) (VB *)))|1|2|2|1|3|3
(NP (JJ *) (NN *))|(NP (DT *) (NN *))|1|1|1|0|2|1
(PP (IN *) (NP (NN *)))|(VP (VB *) (NP (NN *)))|1|2|2|0|2|1
""".replace("|", "\t")
SENSES = [
    {"source": "Bank", "reference": word, "ambig word": "bank", "sense": word, "origin": "books"}
    | {"errors": [{"type": "word_sense", "contrastive": other}]}
    for word, other in [("bench", "bank"), ("bank", "bench")]
]
ACCURACY = "total : 1 2 0.5\nbooks : 1 2 0.5\nbank:bench : 1 1 1.0\nbank:bank : 0 1 0.0\n"


def lines(texts, end="\n"):
    return "".join(f"{text}{end}" for text in texts)


def write(folder):
    english, german = zip(*PAIRS, strict=True)
    segments = lines(f'<seg id="{number}">{line}</seg>' for number, line in enumerate(english, 1))
    files = {
        "newstest/small-src.en.sgm.gz": f'<srcset setid="small">\n<doc docid="1">\n{segments}</doc>\n</srcset>\n',
        "ud/en_pud.conllu.gz": CONLLU,
        "ud/de_pud.conllu.gz": CONLLU,
        "alignment/zh-en.pairs.gz": "我们 喜欢 这个 城市 。 ||| we like this city .\n",
        "evalb/pairs.tsv": EVALB,
        "gum/small.ptb": lines(tree.replace(" (VP", "\n  (VP") for tree in TREES),
        "parser-output/input.en.txt": lines(" ".join(toy.words(tree)) for tree in TREES),
        "parser-output/small.en.ptb": lines(tree.replace("ROOT", "S1") for tree in TREES),
        "parser-output/small.en.json.gz": json.dumps({"sentences": [{"parse": tree} for tree in TREES]}),
        "mucow/cs-en.mucow.scoring.json.gz": json.dumps(SENSES),
        "mucow/nematus.score.cs-en.mucow.txt.gz": "1\n2\n4\n3\n",
        "mucow/acc.nematus.cs-en.mucow.txt": ACCURACY,
        "mucow/tts-deen.de.gz": "Das Schloss ist alt.\n",
        "mucow/tts-deen.en.gz": "The castle is old.\n",
        "mucow/tts-deen.key.tsv.gz": "1\tbooks\tschloss\tcastle\tlock\n",
        "distil-lingeval/small/src.en.gz": lines(english),
        "distil-lingeval/small/tgt.correct.de.gz": lines(german),
        "distil-lingeval/small/tgt.incorrect.de.gz": lines(line.replace("Der", "Die") for line in german),
    }
    for language, side in (("en", english), ("de", german)):
        files[f"newstest/newstest2014.{language}.gz"] = lines(side)
        files[f"small.{language}.gz"] = lines(["", *side, "It&apos;s\x85so."], end="\r\n")
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
