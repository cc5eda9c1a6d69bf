"""Which lexicon a setting means, and which files it needs. Cheap enough to call while planning."""

import re
from dataclasses import dataclass
from pathlib import Path

from nmt_neighbors.download import catalog
from nmt_neighbors.download.assets import Cache
from nmt_neighbors.errors import InputError
from nmt_neighbors.files.checksums import files_in
from nmt_neighbors.files.text import open_bytes
from nmt_neighbors.languages import short_code

_BUILT_IN = {"wordnet": "en", "open-german": "de"}
NAMES_OF_PRINCETON = ("omw-en", "pwn", "pwn30")  # under which a WN-LMF file may require WordNet 3.0
STAND_IN = (
    "German uses the open Wiktionary lemmas on Princeton WordNet's synsets (Extended Open Multilingual Wordnet, "
    "CC BY-SA) as a stand-in for GermaNet. It is far smaller, so its coverage is not comparable with the paper's. "
    "With a GermaNet licence, set lexicons.de to the folder of its XML files."
)


@dataclass(frozen=True)
class Wordnet:
    kind: str  # princeton, lmf, germanet, omw or open-german
    path: Path
    princeton: Path | None = None  # for one that borrows its relations


def _or_built_in(setting: str | None, language: str) -> str:
    return setting or next((name for name, own in _BUILT_IN.items() if own == short_code(language)), "none")


def has_wordnet(setting: str | None, language: str) -> bool:
    return _or_built_in(setting, language) != "none"


def choose(setting: str | None, language: str, cache: Cache) -> Wordnet | None:
    """Return the wordnet that the setting names, or else the language's built-in one, if it has one."""
    language = short_code(language)
    setting = _or_built_in(setting, language)
    if setting == "none":
        return None
    if _BUILT_IN.get(setting, language) != language:
        raise InputError(f"the lexicon '{setting}' is for {_BUILT_IN[setting]}, not {language}")
    if setting == "wordnet":
        return Wordnet("princeton", cache.nltk(catalog.NLTK_WORDNET))
    path = cache.nltk(catalog.NLTK_GERMAN_LEMMAS) if setting == "open-german" else Path(setting).expanduser()
    kind = setting if setting == "open-german" else _kind(path)
    borrows = kind in ("open-german", "omw") or (kind == "lmf" and _requires_princeton(path))
    return Wordnet(kind, path, cache.nltk(catalog.NLTK_WORDNET) if borrows else None)


def xml_files(path: Path) -> list[Path]:
    """Return the file itself, or a folder's XML files, which may be compressed."""
    return [file for file in files_in(path) if file == path or ".xml" in file.suffixes]


def _requires_princeton(path: Path) -> bool:
    """Return whether a lexicon requires WordNet 3.0, and none beside it is that. Parsing would take too long here."""
    named: set[tuple[bytes, bytes]] = set()
    for file in xml_files(path):
        with open_bytes(file) as stream:
            content = stream.read().replace(b"\0", b"")
        named.update(re.findall(rb"<(Requires|Lexicon)\s(?:[^>]*\s)?(?:id|ref)=[\"']([^\"']*)", content))
    names = map(str.encode, NAMES_OF_PRINCETON)
    return any((b"Requires", name) in named and (b"Lexicon", name) not in named for name in names)


def _kind(path: Path) -> str:
    if (path / "gn_relations.xml").is_file():
        return "germanet"
    if (path / "data.noun").is_file():
        return "princeton"
    if path.is_dir() and xml_files(path) and not any(path.glob("nomen.*.xml")):
        return "lmf"
    if path.is_dir():
        raise InputError(
            f"the lexicon folder {path} holds neither GermaNet's gn_relations.xml nor WordNet's data.noun, nor WN-LMF"
        )
    if not path.exists():
        raise InputError(f"the lexicon {path} does not exist; give a path, wordnet, open-german or none")
    with open_bytes(path) as stream:
        start = stream.read(1 << 16).replace(b"\0", b"")  # UTF-16 then reads as ASCII
    has_synset_offsets = re.search(rb"(?m)^(\xef\xbb\xbf)?\d{8}-[nvars]\t", start)
    return "omw" if has_synset_offsets else "lmf"
