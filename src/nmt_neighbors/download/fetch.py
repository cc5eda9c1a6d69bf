"""Filling an asset's folder from its recipe."""

import asyncio
import logging
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path, PurePosixPath
from typing import Any

from filelock import FileLock

from nmt_neighbors.download import transfer
from nmt_neighbors.download.assets import READY, Cache
from nmt_neighbors.download.catalog import ARCHIVES, SUITE_SITE
from nmt_neighbors.download.unpack import unpack
from nmt_neighbors.errors import InputError, import_extra
from nmt_neighbors.files import atomic

_LOG = logging.getLogger(__name__)
Recipe = dict[str, Any]
STANZA_PROCESSORS = "tokenize,pos,lemma,constituency"
# A model and an adapter: its config, its weights, and those in torch's format, which serve only without the first
_WEIGHT_FILES = (
    ("config.json", "model*.safetensors", "pytorch_model*.bin"),
    ("adapter_config.json", "adapter_model.safetensors", "adapter_model.bin"),
)


def _already_downloaded(cache: Cache, name: str, checksum: str) -> Path | None:
    """Find the file in downloads.folder by its checksum, since five WMT archives are called test.tgz."""
    if "folder" not in cache.settings:
        return None
    candidates = sorted(Path(cache.settings["folder"]).expanduser().rglob(f"*{name.split('.')[0]}*"))
    matching = next((path for path in candidates if transfer.matches(path, checksum)), None)
    if candidates and not matching:
        _LOG.warning("no file like %s in %s has the checksum %s", name, cache.settings["folder"], checksum)
    return matching


def _archive(cache: Cache, recipe: Recipe, folder: Path) -> None:
    path, checksum = recipe["path"], recipe["checksum"]
    file = _already_downloaded(cache, Path(path).name, checksum)
    if file is None:
        file = cache.folder / "archives" / checksum[:8] / Path(path).name
        site = cache.settings.get("mirror", ARCHIVES[path].site).rstrip("/")
        transfer.download(f"{site}/{path}", file, checksum)
    wanted = set(ARCHIVES[path].members.values())
    unpack(file, folder, lambda name: base if (base := PurePosixPath(name).name) in wanted else None)
    if missing := sorted(name for name in wanted if not (folder / name).exists()):
        raise InputError(f"{file} does not hold {', '.join(missing)}")


def _suite(cache: Cache, recipe: Recipe, folder: Path) -> None:
    path, checksum = recipe["path"], recipe["checksum"]
    file = _already_downloaded(cache, Path(path).name, checksum)
    if file is None:
        file = cache.folder / "archives" / path
        transfer.download(f"{cache.settings.get('mirror', SUITE_SITE).rstrip('/')}/{path}", file, checksum)
    shutil.copyfile(file, folder / "suite.json")


def _conda_url(cache: Cache, recipe: Recipe) -> str:
    from rattler import Gateway

    gateway = Gateway(cache_dir=cache.folder / "archives" / "index")
    try:
        by_platform = asyncio.run(
            gateway.query(["conda-forge"], ["linux-64", "noarch"], [recipe["spec"]], recursive=False)
        )
        return next(
            str(record.url) for records in by_platform for record in records if record.file_name == recipe["file"]
        )
    except Exception as error:
        raise InputError(
            f"cannot find {recipe['file']} on conda-forge ({error}). Without a network, put it in downloads.folder"
        ) from error


def _conda(cache: Cache, recipe: Recipe, folder: Path) -> None:
    file = _already_downloaded(cache, recipe["file"], recipe["checksum"])
    if file is None:
        file = cache.folder / "archives" / recipe["file"]
        with FileLock(cache.folder / f".{recipe['file']}.lock"):  # two assets come from NLTK's archive
            if not transfer.matches(file, recipe["checksum"]):
                transfer.download(_conda_url(cache, recipe), file, recipe["checksum"])
    _LOG.info("unpacking %s, which can take some minutes", file.name)
    prefixes = tuple(recipe["root"] + member for member in recipe["members"])

    def place(name: str) -> str | None:
        return name.removeprefix(recipe["root"]) if name.startswith(prefixes) else None

    unpack(file, folder, place)


def _zip(cache: Cache, recipe: Recipe, folder: Path) -> None:
    with zipfile.ZipFile(recipe["file"]) as archive:
        members = [name for name in archive.namelist() if name.startswith(recipe["prefix"])]
        if not members:
            raise InputError(f"{recipe['file']} does not hold {recipe['prefix']}: update or remove it")
        archive.extractall(folder, members)
    for path in folder.rglob("*"):
        path.chmod(0o755 if path.is_dir() else 0o644)


def _stanza(cache: Cache, recipe: Recipe, folder: Path) -> None:
    """Stanza copies each model out of Hugging Face's cache, so it runs in a process whose cache is then deleted."""
    import_extra("stanza", "stanza")
    call = "import stanza, sys; stanza.download(*sys.argv[1:3], package=None, processors=sys.argv[3])"
    with tempfile.TemporaryDirectory(dir=folder) as copies:
        done = subprocess.run(
            [sys.executable, "-c", call, recipe["language"], folder, STANZA_PROCESSORS],
            env=os.environ | {"HF_HUB_CACHE": copies, "HF_XET_CACHE": copies},
            capture_output=True,
            text=True,
            check=False,
        )
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2]
        raise InputError(
            f"cannot download Stanza's models for '{recipe['language']}' ({cause}). "
            "If you have them, name their folder in annotation.<language>.path"
        )


def _huggingface(cache: Cache, recipe: Recipe, folder: Path) -> None:
    import huggingface_hub as hub

    others = ["*/*", "*.h5", "*.msgpack", "*.ot", "*.onnx", "*.tflite", "*.gguf", "*.py", "*.bin"]
    try:
        options = {"revision": recipe["revision"], "local_dir": folder}
        hub.snapshot_download(recipe["model"], ignore_patterns=others, **options)
        for config, safe, other in _WEIGHT_FILES:
            if (folder / config).exists() and not any(folder.glob(safe)):
                hub.snapshot_download(recipe["model"], allow_patterns=[other], **options)
    except Exception as error:
        raise InputError(
            f"'{recipe['model']}' is not a folder here, and could not be downloaded from Hugging Face: {error}"
        ) from error


_FILLERS = {
    "archive": _archive,
    "suite": _suite,
    "conda": _conda,
    "zip": _zip,
    "stanza": _stanza,
    "huggingface": _huggingface,
}


def fetch(cache: Cache, name: str) -> None:
    """Make the asset ready. Its folder appears whole, so one that exists is never fetched again."""
    folder, recipe = cache.folder / name, cache.recipes[name]
    if (folder / READY).exists():
        return
    cache.folder.mkdir(parents=True, exist_ok=True)
    with FileLock(cache.folder / f".{name}.lock"):
        if not (folder / "recipe.json").exists():
            with atomic.replacing(folder, folder=True) as scratch:
                _FILLERS[recipe["kind"]](cache, recipe, scratch)
                atomic.write_json(scratch / "recipe.json", recipe)
        (folder / READY).touch()


def fetch_all(cache: Cache) -> None:
    for name in cache.recipes:
        fetch(cache, name)
