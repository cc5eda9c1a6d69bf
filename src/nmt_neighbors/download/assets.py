"""Assets: folders of the cache, each filled once and then marked ready."""

import os
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nmt_neighbors.download import catalog
from nmt_neighbors.files import digest
from nmt_neighbors.files.checksums import Checksums
from nmt_neighbors.files.locations import cache_folder
from nmt_neighbors.languages import short_code

READY = "ready"


def _name_of(package: catalog.CondaPackage) -> str:
    return re.sub(r"\W*==", "-", package.spec)


@dataclass
class Cache:
    """Names the place of everything that is downloaded, and remembers how to fetch what was asked for."""

    settings: dict[str, Any] = field(default_factory=dict)  # the config's `downloads`
    recipes: dict[str, dict[str, Any]] = field(default_factory=dict)

    @property
    def folder(self) -> Path:
        return cache_folder(self.settings.get("cache"))

    def _add(self, name: str, **recipe: Any) -> Path:
        self.recipes[name] = recipe
        return self.folder / name

    def asset_of(self, path: str | Path) -> str | None:
        """The asset that `path` lies in, if any."""
        return next((name for name in self.recipes if Path(path).is_relative_to(self.folder / name)), None)

    def pending(self) -> list[str]:
        """Return the assets that were asked for and are not there yet."""
        return [name for name in self.recipes if not (self.folder / name / READY).exists()]

    def archive(self, path: str) -> Path:
        archive = catalog.ARCHIVES[path]
        checksum = self.settings.get("checksums", {}).get(path, archive.checksum)
        return self._add(
            f"{path.split('/')[0]}-{Path(path).stem}-{checksum[:8]}",
            kind="archive",
            path=path,
            checksum=checksum,
            megabytes=archive.megabytes,
        )

    def suite(self, name: str) -> Path:
        suite = catalog.SUITES[name]
        own_checksum = self.settings.get("checksums", {}).get(suite.path)
        version = own_checksum or suite.path.split("/")[2]  # the commit
        recipe = {"kind": "suite", "path": suite.path, "checksum": own_checksum or suite.checksum, "megabytes": 50}
        return self._add(f"{name}-{version[:8]}", **recipe) / "suite.json"

    def _conda(self, package: catalog.CondaPackage, suffix: str = "") -> Path:
        return self._add(_name_of(package) + suffix, kind="conda", **vars(package))

    def spacy(self, language: str) -> Path:
        return self._conda(catalog.SPACY_MODELS[short_code(language)])

    def nltk(self, member: str) -> Path:
        """A file or folder of NLTK's data: the user's own, unpacked or still zipped, before a download."""
        package = "/".join(member.split("/")[:2])
        for root in _nltk_roots():
            if (root / member).exists():
                return root / member
            if (zipped := root / f"{package}.zip").is_file():
                inside = member.removeprefix("corpora/")
                name = f"nltk-own-{zipped.stem}-{digest.of_value([str(zipped), inside])[:8]}"
                return self._add(name, kind="zip", file=str(zipped), prefix=inside, megabytes=40) / inside
        stored = self.folder / _name_of(catalog.NLTK_DATA)
        lacks_member = (stored / READY).exists() and not (stored / member).exists()  # as older caches lack SemCor
        return self._conda(catalog.NLTK_DATA, "-semcor" * lacks_member) / member

    def stanza(self, language: str) -> Path:
        return self._add(f"stanza-{short_code(language)}", kind="stanza", language=short_code(language), megabytes=1500)

    def huggingface(self, model: str, revision: str | None) -> Path:
        name = re.sub(r"[^\w.-]+", "--", f"huggingface/{model}" + (f"/{revision}" if revision else ""))
        return self._add(name, kind="huggingface", model=model, revision=revision, megabytes=1000)


def has_spacy_model(language: str) -> bool:
    return short_code(language) in catalog.SPACY_MODELS


def what_arrived(folder: Path) -> str:
    """Describe a download that no catalog pins, by its commit on the hub and its checksum."""
    if not folder.is_dir():
        return "no longer in the cache"
    notes = sorted(folder.glob(".cache/huggingface/download/*.metadata"))  # each starts with the commit
    commits = [f"commit {commit}" for commit in {note.read_text().split()[0] for note in notes}]
    return ", ".join([*sorted(commits), f"checksum {Checksums().of(folder)}"])


def _nltk_roots() -> list[Path]:
    """Return NLTK's search path, without the second that importing NLTK takes."""
    roots = [Path(root).expanduser().absolute() for root in os.environ.get("NLTK_DATA", "").split(os.pathsep) if root]
    shared = [Path(prefix, name) for prefix in (sys.prefix, "/usr", "/usr/local") for name in ("share", "lib")]
    return roots + [parent / "nltk_data" for parent in (Path.home(), Path(sys.prefix), *shared)]
