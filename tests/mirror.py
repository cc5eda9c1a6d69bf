"""Small archives with the layout of WMT's, written out here so that the catalog is checked against them."""

import hashlib
import io
import tarfile

import toy

LAYOUT = {
    "wmt13/training-parallel-europarl-v7.tgz": ["training/europarl-v7.de-en.en", "training/europarl-v7.de-en.de"],
    "wmt13/training-parallel-commoncrawl.tgz": ["commoncrawl.de-en.en", "commoncrawl.de-en.de"],
    "wmt15/training-parallel-nc-v10.tgz": ["./news-commentary-v10.de-en.en", "./news-commentary-v10.de-en.de"],
    "wmt13/test.tgz": ["test/newstest2013-src.en.sgm", "test/newstest2013-src.de.sgm"],
    "wmt14/test-full.tgz": ["test-full/newstest2014-deen-src.en.sgm", "test-full/newstest2014-deen-ref.de.sgm"],
    "wmt15/test.tgz": ["test/newstest2015-ende-src.en.sgm", "test/newstest2015-ende-ref.de.sgm"],
    "wmt16/translation-task/test.tgz": ["test/newstest2016-ende-src.en.sgm", "test/newstest2016-ende-ref.de.sgm"],
    "wmt17/translation-task/test.tgz": ["test/newstest2017-ende-src.en.sgm", "test/newstest2017-ende-ref.de.sgm"],
}


def pack(path, members):
    """Write a .tgz and return its sha256."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, "w:gz") as archive:
        for name, text in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return hashlib.sha256(path.read_bytes()).hexdigest()


def build(root):
    """Return the checksums, as a config gives them."""
    checksums = {}
    for seed, (path, names) in enumerate(LAYOUT.items()):
        members = {"training/europarl-v7.fr-en.en": "another language pair\n"}
        for name, lines in zip(names, zip(*toy.pairs(3 if "test" in path else 150, seed), strict=True), strict=True):
            if "nc-v10" in path and name.endswith("de"):
                lines = [line.replace(" ", "\r", 1) for line in lines]
            if name.endswith("sgm"):
                lines = [
                    '<srcset setid="x">',
                    *(f'<seg id="{n}">{line}</seg>' for n, line in enumerate(lines)),
                    "</srcset>",
                ]
            members[name] = "\n".join(lines) + "\n"
        checksums[path] = pack(root / path, members)
    return checksums
