"""The metrics beside the tests' per-pair oracle, and how far approximate lists move them.

    PYTHONPATH=tests python benchmarks/metrics.py results/NAME LISTS

The first run of results/NAME is measured, and LISTS is the --out of benchmarks/search.py on its highest layer. The
oracle is timed on a sample of the queries and scaled, with its nearest types found beforehand. Ours does the same job,
each query's means, and counts all of its preparation.
"""

import argparse
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import oracle
import pandas as pd

from nmt_neighbors.analysis.stored import Analysis
from nmt_neighbors.metrics.context import Context
from nmt_neighbors.metrics.families import FAMILIES
from nmt_neighbors.metrics.measure import Measurement, Provenance
from nmt_neighbors.metrics.pairs import Pairs, per_query
from nmt_neighbors.search import lists


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("results", "lists"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    stored = Analysis(options.results).runs[0]
    loaded, relations, settings = stored.annotated, stored.relations, stored.settings
    states = replace(stored.states(stored.top), meta={})
    shards = {"exact": stored.shards(stored.top), "approximate": [options.lists / "approximate"]}
    exact_lists = {("full", view): lists.read_one(shards["exact"], "full", view, settings) for view in ("all", "other")}

    def table(name: str) -> pd.Series:
        searched = replace(settings, search=name)
        measurement = Measurement(stored.run, loaded, relations, searched, Provenance())
        deep = partial(lists.read_one, shards[name], settings=searched, deep=name == "exact")
        measurement.add(states, deep, {}, layer=None, highest=True)
        return measurement.table().query("group == 'all'").set_index(["view", "metric", "pos"])["mean"]

    started, context = time.perf_counter(), Context(loaded, relations, settings.k)
    for frame in exact_lists.values():
        per_query(context, Pairs.of(frame), FAMILIES)
    ours, started = time.perf_counter() - started, time.perf_counter()
    exact = table("exact")
    print(f"everything, with chance levels, intervals, breakdowns and geometry: {time.perf_counter() - started:.1f} s")

    queries = settings.queries(context.types)
    sample = np.random.default_rng(0).permutation(queries)[:500]
    nearest = oracle.nearest_types(loaded.embeddings, loaded.vocab, loaded.tokens["token"][sample], settings.k)
    started = time.perf_counter()
    text = oracle.Text(loaded.tokens, loaded.trees, relations.groupby("key")["related"].agg(set).to_dict(), nearest)
    theirs = time.perf_counter() - started
    for frame in exact_lists.values():
        some = frame[frame["query"].isin(sample)]
        listed = {
            query: list(zip(rows["neighbor"], rows["cosine"], strict=True)) for query, rows in some.groupby("query")
        }
        started = time.perf_counter()
        means = pd.DataFrame({query: text.means(query, pairs) for query, pairs in listed.items()})
        theirs += (time.perf_counter() - started) * len(queries) / len(sample)
        for name, (rows, values) in per_query(context, Pairs.of(some), FAMILIES).items():
            np.testing.assert_allclose(values, means.loc[name, rows], atol=1e-9)
    print(exact.xs("ALL", level="pos").unstack("view").round(4))
    print(f"ours {ours:.1f} s, per-pair Python {theirs:.1f} s: {theirs / ours:.1f}x")
    moved = (table("approximate") - exact).abs()
    print("approximate lists move these table means most:", moved.nlargest(4).round(5).to_dict())


if __name__ == "__main__":
    main()
