"""PARSEVAL by layer from spaCy's projected trees, beside that from gold trees of the same words.

    python benchmarks/projection.py TREES MODEL [MODEL ...]

TREES is a folder of English .ptb files, such as GUM's. Each MODEL is a Hugging Face model's name.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import pandas as pd

from nmt_neighbors.annotate import table, trees
from nmt_neighbors.annotate.parsers import Parser
from nmt_neighbors.bundle.dump import dump
from nmt_neighbors.bundle.folder import read_bundle
from nmt_neighbors.corpus import moses
from nmt_neighbors.download.assets import Cache
from nmt_neighbors.download.fetch import fetch_all
from nmt_neighbors.metrics.context import Context
from nmt_neighbors.metrics.families import parseval
from nmt_neighbors.metrics.pairs import Pairs, per_query
from nmt_neighbors.models.opening import open_model
from nmt_neighbors.models.reading import Sentence
from nmt_neighbors.models.sources import HuggingFaceFolder
from nmt_neighbors.search import lists
from nmt_neighbors.search.settings import Settings

METRICS = ["parseval_precision", "parseval_recall", "other_sentence_precision", "tag_accuracy"]


def by_layer(model_folder: Path, text: list[Sentence], parses: dict[str, list[str | None]]) -> pd.DataFrame:
    model, rows = open_model(HuggingFaceFolder(model_folder), "en"), []
    with tempfile.TemporaryDirectory() as scratch:
        dump(model, text, ["all"], {}, Path(scratch) / "bundles")
        bundles = [read_bundle(Path(scratch) / f"bundles/layer-{layer}") for layer in range(model.depth + 1)]
        contexts = {name: Context(replace(bundles[0], trees=own), None, Settings().k) for name, own in parses.items()}
        for layer, bundle in enumerate(bundles):
            for (_, view), listed in lists.find(bundle, Settings()).lists.items():
                for name, context in contexts.items():
                    means = per_query(context, Pairs.of(listed), [parseval])
                    rows += [(view, metric, layer, name, 100 * means[metric].values.mean()) for metric in METRICS]
    frame = pd.DataFrame(rows, columns=["view", "metric", "layer", "trees", "mean"])
    return frame.pivot(index=["view", "metric", "layer"], columns="trees", values="mean")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trees", type=Path)
    parser.add_argument("models", nargs="+")
    options, cache = parser.parse_args(), Cache()
    folders, spacy = {name: cache.huggingface(name, None) for name in options.models}, cache.spacy("en")
    fetch_all(cache)
    gold = [tree for path in sorted(options.trees.glob("*.ptb")) for _, tree in trees.read(path) if tree]
    words = {line: [trees.spelling(leaf.word) for leaf in trees.leaves(tree)] for line, tree in enumerate(gold)}
    projected = table.annotate(Parser("spacy", spacy).open("en", words), words, max_words=250)["tree"].tolist()
    text = [Sentence(own, moses.restore(own, "en")) for own in words.values()]
    print(f"{len(text)} sentences, {sum(map(len, words.values()))} words")
    for name, folder in folders.items():
        means = by_layer(folder, text, {"gold": list(map(trees.write, gold)), "projected": projected})
        print(f"\n{name}\n{means.stack().unstack('layer').round(1).to_string()}")
        for (view, metric), own in means.groupby(["view", "metric"]):
            best = own.droplevel(["view", "metric"]).idxmax().to_dict()
            print(f"{view}, {metric}: Spearman {own['gold'].corr(own['projected'], 'spearman'):.2f}, best layer {best}")


if __name__ == "__main__":
    main()
