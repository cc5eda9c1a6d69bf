import json
import shutil

import mirror
import numpy as np
import pandas as pd
import pytest
from project import Project

from nmt_neighbors.selftest import tiny_stanza


@pytest.mark.slow
def test_the_paper_preset_from_download_to_report(server, tmp_path, fetched):
    """Stanza's own downloader is pointed at the mirror, where it finds tiny models."""
    import stanza

    checksums = mirror.build(server.root)
    models = tiny_stanza.build(server.root / "stanza")
    shutil.copy(models / "resources.json", models / f"resources_{stanza.__resources_version__}.json")
    short = {"training": {"max_updates": 2}}
    config = {
        "extends": "paper",
        "name": "paper",
        "device": "cpu",
        "corpus": {"heldout": 100},
        "systems": {"lstm": short, "transformer": short},
    }
    project = Project(tmp_path, config | {"downloads": {"mirror": server.url, "checksums": checksums}})
    project.environment |= {
        "NMT_NEIGHBORS_CACHE": str(tmp_path / "cache"),
        "NLTK_DATA": str(fetched("nltk", "corpora/wordnet/").parents[1]),
        "STANZA_RESOURCES_URL": f"{server.url}/stanza",
        "STANZA_MODEL_URL": f"{server.url}/stanza/{{lang}}/{{filename}}",
    }
    assert "stand-in for GermaNet" in project.run("--", "downloads")
    assert {path.lstrip("/") for path, _ in server.requests} >= set(checksums)
    server.requests.clear()
    project.run()
    assert not server.requests
    for system, layer, width in (("lstm", 2, 1024), ("transformer", 6, 512)):
        assert np.load(project.out / f"bundles/{system}/de-en/1/layer-{layer}/states.npy").shape[1] == width
        assert json.loads((project.out / f"models/{system}/en-de/1/training.json").read_text())["stopped_at"] == 2
    counts = (
        pd.read_csv(project.out / "tables/filters.tsv", sep="\t").query("set == 'train'").set_index("step")["pairs"]
    )
    assert counts["read"] == 450 == counts.drop("read").sum()
    metrics = project.table("metrics.tsv")
    assert len(project.table("bleu.tsv")) == 16 and metrics["signature"].str.contains("parser:stanza").all()
    assert (metrics.groupby(["system", "direction"])["metric"].nunique() == 18).all()
    page = (project.out / "report.html").read_text()
    assert "stand-in for GermaNet" in page and "Left out." not in page
