import functools
import hashlib
import http.server
import importlib.util
import itertools
import os
import re
import subprocess
import threading
from pathlib import Path

import hypothesis
import pytest
import small_data
import toy
from project import ROOT

from nmt_neighbors.corpus import subwords
from nmt_neighbors.corpus.filters import Rules
from nmt_neighbors.corpus.prepare import split_train
from nmt_neighbors.corpus.sources import Source
from nmt_neighbors.download import fetch as fetching
from nmt_neighbors.download.assets import Cache
from nmt_neighbors.download.fetch import fetch_all
from nmt_neighbors.train.model import obtain

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
hypothesis.settings.load_profile("seeded")
os.environ["NMT_NEIGHBORS_CACHE"] = str(ROOT / "resources")
LONGEST_FIRST = [
    "test_cluster",
    "test_selftest",
    "test_study",
    "test_multilingual",
    "test_installed",
    "test_reruns",
    "test_released",
    "test_pretend_gpu",
    "test_lexicon",
    "test_own_text",
    "test_own_models",
    "test_three_seeds",
    "test_terminal",
    "test_own_bundles",
    "test_every_family",
    "test_updates",
]


# `make test-quick` runs these, less the tests that download.
QUICK = re.compile(
    r"tests/((annotate|bundle|compare|config|corpus|files|lexicon)/|metrics/(?!test_intervals)|test_docs|test_layers"
    r"|analysis/test_out_folder|contrastive/test_suites|models/test_fairseq_text|report/test_queries|search/test_outside_queries)"
)


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="only the tests that are fast and download nothing")


@pytest.fixture(autouse=True)
def no_downloads_if_quick(request, monkeypatch):
    if request.config.getoption("quick"):
        monkeypatch.setattr(fetching, "fetch", lambda cache, name: pytest.fail(f"a quick test asks for {name}"))


def pytest_sessionstart(session):
    """The toy workflows need these, and two Snakemakes must not both be making one download's marker."""
    if session.config.getoption("numprocesses", None) and not session.config.getoption("quick"):
        cache = Cache()
        for language in ("en", "de"):
            cache.spacy(language)
        cache.huggingface("google-t5/t5-small", None)
        fetch_all(cache)


def pytest_collection_modifyitems(config, items):
    def is_quick(item):
        return QUICK.match(item.nodeid) and "fetched" not in item.fixturenames and "downloads" not in item.keywords

    for item in items:  # no mark can name one parameter of a module's fixture for one test
        if item.name == "test_a_run_trains_nothing_and_keeps_the_means[79cafac]":
            item.add_marker(pytest.mark.slow)
    items[:] = filter(is_quick, items) if config.getoption("quick") else items
    items.sort(key=lambda item: [*LONGEST_FIRST, item.path.stem].index(item.path.stem))


@pytest.fixture(scope="session")
def third_party_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the third-party reference data, which may not be redistributed, is not beside the checkout")
    return folder


@pytest.fixture(scope="session", params=["model-written", "third-party"])
def reference_data(request, tmp_path_factory):
    """A folder of data in others' formats. Only the third-party one is called `data`."""
    if request.param == "third-party":
        return request.getfixturevalue("third_party_data")
    small_data.write(folder := tmp_path_factory.mktemp("small"))
    return folder


@pytest.fixture(scope="session")
def example():
    return ROOT / "tests" / "data" / "example"


@pytest.fixture(scope="session")
def fetched():
    """fetched("spacy", "en") is the asset's path in the checkout's cache."""

    def fetch(kind, *arguments):
        cache = Cache()
        path = getattr(cache, kind)(*arguments)
        fetch_all(cache)
        return path

    return fetch


@pytest.fixture(scope="session")
def prepared(tmp_path_factory):
    """The toy corpus up to its binarised form."""
    from nmt_neighbors.toolkit.binarize import binarize

    folder = tmp_path_factory.mktemp("prepared")
    source = Source({language: Path(path) for language, path in toy.write(folder, "raw", 300)["files"].items()})
    split_train([source], ["de", "en"], {"valid": 20, "heldout": 60, "test.toy": 10}, [], Rules(50), folder)
    subwords.learn([folder / "train.en", folder / "train.de"], 100, False, folder / "codes")
    binarize(folder, ["de", "en"], subwords.Segmenter(folder / "codes"), folder / "binary")
    return folder


@pytest.fixture(scope="session")
def train(prepared):
    def run(folder, system, name="model", data=None):
        from trainers import training_for  # it loads fairseq

        training = training_for(prepared, system, data=data)
        obtain(training, folder / "store", prepared / "codes", False, folder / name)
        return folder / name

    return run


@pytest.fixture(scope="session")
def trained(train, tmp_path_factory):
    return functools.cache(lambda arch: train(tmp_path_factory.mktemp(arch), toy.system(arch, max_updates=40)))


@pytest.fixture(scope="session")
def pretend_gpu(tmp_path_factory):
    """pretend_gpu(environment) is that environment with the GPU of tests/pretend_gpu."""
    torch = Path(importlib.util.find_spec("torch").origin).parent
    folder, guard = ROOT / "tests/pretend_gpu", tmp_path_factory.mktemp("guard") / "guard.so"
    libraries = [f"-I{torch}/include", f"-L{torch}/lib", "-lc10", "-ltorch_cpu"]
    subprocess.run(["g++", "-std=c++20", "-shared", "-fPIC", folder / "guard.cpp", *libraries, "-o", guard], check=True)
    gpus = itertools.count()

    def extend(environment=os.environ):
        return {name: value for name, value in environment.items() if name != "CUDA_VISIBLE_DEVICES"} | {
            "PATH": f"{folder / 'bin'}{os.pathsep}{environment['PATH']}",
            "PYTHONPATH": os.pathsep.join([str(folder), *filter(None, [environment.get("PYTHONPATH")])]),
            "PRETEND_GPU_GUARD": str(guard),
            "PRETEND_GPU_ID": f"{os.getpid()}-{next(gpus)}",  # so that no test waits for another's lock
        }

    return extend


@pytest.fixture(scope="module")
def no_figures():
    """Drawing takes nearly all the time of a small analysis, so tests that look at no figure leave it out."""
    from nmt_neighbors.report import items

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(items, "_write_figure", lambda *_: {"images": [], "panels": []})
        yield


@pytest.fixture
def server(tmp_path):
    """Serves its `root` on loopback. `faults` are used up one a request: "cut", "ignore range" or a status."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            """As Hugging Face's hub describes a file."""
            body = (site.root / self.path.lstrip("/")).read_bytes()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("ETag", hashlib.sha256(body).hexdigest())
            self.send_header("X-Repo-Commit", "0" * 40)
            self.end_headers()

        def do_GET(self):
            path, fault = site.root / self.path.lstrip("/"), site.faults.pop(0) if site.faults else None
            site.requests.append((self.path, self.headers.get("Range")))
            if isinstance(fault, int) or not path.is_file():
                return self.send_error(fault if isinstance(fault, int) else 404)
            start = 0 if fault == "ignore range" else int(self.headers.get("Range", "bytes=0-")[6:-1])
            if start >= path.stat().st_size:
                return self.send_error(416)
            body = path.read_bytes()[start:]
            self.send_response(206 if start else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[: len(body) // 2] if fault == "cut" else body)

        def log_message(self, *arguments):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as site:
        site.root, site.faults, site.requests = Path(tmp_path / "site"), [], []
        site.url = f"http://127.0.0.1:{site.server_port}"
        site.root.mkdir()
        threading.Thread(target=site.serve_forever, args=(0.02,), daemon=True).start()
        yield site
        site.shutdown()
