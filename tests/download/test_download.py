import hashlib
import json
import random
import shutil
import zipfile

import mirror
import pytest
from huggingface_hub.constants import HUGGINGFACE_CO_URL_HOME
from project import Project

from nmt_neighbors import InputError
from nmt_neighbors.download import catalog, transfer
from nmt_neighbors.download.assets import Cache
from nmt_neighbors.download.fetch import fetch_all

BODY = random.Random(0).randbytes(600_000)
SHA256, MD5 = hashlib.sha256(BODY).hexdigest(), hashlib.md5(BODY).hexdigest()


@pytest.mark.parametrize("faults", [[], ["cut", "cut"], [503, "cut", "ignore range"]])
@pytest.mark.parametrize("checksum", [SHA256, MD5])
def test_a_download_is_resumed_and_retried(server, tmp_path, faults, checksum):
    (server.root / "file").write_bytes(BODY)
    server.faults += faults
    transfer.download(f"{server.url}/file", tmp_path / "file", checksum, pause=0)
    assert (tmp_path / "file").read_bytes() == BODY
    assert len(server.requests) == len(faults) + 1 - faults.count("ignore range")
    assert bool(server.requests[-1][1]) == bool(faults)


def test_a_download_cut_short_is_kept_but_not_used(server, tmp_path):
    (server.root / "file").write_bytes(BODY)
    server.faults += ["cut"] + [503] * 4
    with pytest.raises(InputError, match="Run again to resume"):
        transfer.download(f"{server.url}/file", tmp_path / "file", SHA256, pause=0)
    assert not (tmp_path / "file").exists()
    size = (tmp_path / "file.part").stat().st_size
    transfer.download(f"{server.url}/file", tmp_path / "file", SHA256)
    assert size and server.requests[-1][1] == f"bytes={size}-"


def test_a_wrong_checksum_is_refused(server, tmp_path):
    (server.root / "file").write_bytes(BODY[1:])
    with pytest.raises(InputError, match="checksum"):
        transfer.download(f"{server.url}/file", tmp_path / "file", SHA256)
    assert not list(tmp_path.glob("file*"))


@pytest.mark.parametrize("member, message", [("../x", "points outside"), ("unrelated", "does not hold newstest2013")])
def test_a_faulty_archive_leaves_nothing(server, tmp_path, member, message):
    checksums = {"wmt13/test.tgz": mirror.pack(server.root / "wmt13/test.tgz", {member: "text"})}
    cache = Cache({"cache": str(tmp_path / "cache"), "mirror": server.url, "checksums": checksums})
    folder = cache.archive("wmt13/test.tgz")
    with pytest.raises(InputError, match=message):
        fetch_all(cache)
    assert not folder.exists() and not list(tmp_path.rglob("x"))


def test_archives_that_a_browser_renamed_are_found(server, tmp_path):
    checksums = mirror.build(tmp_path / "built")
    (tmp_path / "mine").mkdir()
    for number, path in enumerate(checksums):
        shutil.copy(
            tmp_path / "built" / path, tmp_path / "mine" / path.split("/")[-1].replace(".tgz", f" ({number}).tgz")
        )
    cache = Cache(
        {"cache": str(tmp_path / "c"), "folder": str(tmp_path / "mine"), "mirror": server.url, "checksums": checksums}
    )
    folders = list(map(cache.archive, catalog.ARCHIVES))
    fetch_all(cache)
    assert not server.requests and (folders[-1] / "newstest2017-ende-ref.de.sgm").exists()


def test_the_users_nltk_data_is_used(tmp_path, monkeypatch):
    (tmp_path / "own/corpora/wordnet").mkdir(parents=True)
    with zipfile.ZipFile(tmp_path / "own/corpora/comtrans.zip", "w") as archive:
        archive.writestr("comtrans/alignment-de-en.txt", "mine")
    monkeypatch.setenv("NLTK_DATA", str(tmp_path / "own"))
    cache = Cache({"cache": str(tmp_path / "cache")})
    assert cache.nltk(catalog.NLTK_WORDNET) == tmp_path / "own/corpora/wordnet"
    corpus = cache.nltk(catalog.NLTK_EUROPARL)
    assert [recipe["kind"] for recipe in cache.recipes.values()] == ["zip"]
    fetch_all(cache)
    assert corpus.read_text() == "mine"


def test_the_paper_preset_plans_four_trainings_without_a_request(server, tmp_path):
    downloads = {"mirror": server.url, "cache": str(tmp_path / "cache")}
    planned = Project(tmp_path, {"extends": "paper", "downloads": downloads}).planned()
    assert (planned["train"], planned["translate"], planned["annotate"]) == (4, 16, 20)
    assert not server.requests and not (tmp_path / "cache").exists()


def test_stanza_leaves_no_copy_in_hugging_faces_cache(server, tmp_path, monkeypatch):
    model = server.root / "nlp/stanza/resolve/v1/tokenize/toy.pt"
    model.parent.mkdir(parents=True)
    model.write_bytes(BODY)
    english = {"lang_name": "English", "tokenize": {"toy": {"md5": MD5}}, "packages": {"default": {"tokenize": "toy"}}}
    (server.root / "resources_1.json").write_text(json.dumps({"en": english}))
    monkeypatch.setattr("nmt_neighbors.download.fetch.STANZA_PROCESSORS", "tokenize")
    variables = {
        "STANZA_RESOURCES_URL": server.url,
        "STANZA_RESOURCES_VERSION": "1",
        "STANZA_MODEL_URL": HUGGINGFACE_CO_URL_HOME + "nlp/stanza/resolve/v1/{filename}",
        "HF_ENDPOINT": server.url,  # where the hub's library goes instead
        "HF_HOME": str(tmp_path / "hub"),
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    cache = Cache({"cache": str(tmp_path / "cache")})
    folder = cache.stanza("en")
    fetch_all(cache)
    copies = [path for path in tmp_path.rglob("*") if path.is_file() and path.stat().st_size == len(BODY)]
    assert set(copies) == {model, folder / "en/tokenize/toy.pt"}
