"""What can be downloaded, from where, and with which checksum."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Archive:
    site: str
    checksum: str
    megabytes: int  # packed and unpacked together, roughly
    members: dict[str, str]  # language -> base name, since mirrors disagree about the folders


def _sides(pattern: str) -> dict[str, str]:
    return {language: pattern.format(language) for language in ("en", "de")}


def _newstest(stem: str) -> dict[str, str]:
    return {"en": f"{stem}-src.en.sgm", "de": f"{stem}-ref.de.sgm"}


_STATMT, _DATA = "https://statmt.org", "https://data.statmt.org"

# Keyed by the path on the site, which is also the path on a mirror. The sha256 digests are those that
# tensorflow-datasets 4.9.10 states, and the md5 digests those of sacrebleu 2.6.0.
ARCHIVES = {
    "wmt13/training-parallel-europarl-v7.tgz": Archive(
        _STATMT,
        "0224c7c710c8a063dfd893b0cc0830202d61f4c75c17eb8e31836103d27d96e7",
        1300,
        _sides("europarl-v7.de-en.{}"),
    ),
    "wmt13/training-parallel-commoncrawl.tgz": Archive(
        _STATMT,
        "c7a74e2ea01ac6c920123108627e35278d4ccb5701e15428ffa34de86fa3a9e5",
        1600,
        _sides("commoncrawl.de-en.{}"),
    ),
    "wmt15/training-parallel-nc-v10.tgz": Archive(
        _STATMT,
        "11e053e7ea29e87e69a1ad05e61cb559820947ecec144ea8c1d6cf05017c9602",
        200,
        _sides("news-commentary-v10.de-en.{}"),
    ),
    "wmt13/test.tgz": Archive(_STATMT, "48eca5d02f637af44e85186847141f67", 5, _sides("newstest2013-src.{}.sgm")),
    "wmt14/test-full.tgz": Archive(_STATMT, "a8cd784e006feb32ac6f3d9ec7eb389a", 5, _newstest("newstest2014-deen")),
    "wmt15/test.tgz": Archive(_STATMT, "67e3beca15e69fe3d36de149da0a96df", 5, _newstest("newstest2015-ende")),
    "wmt16/translation-task/test.tgz": Archive(
        _DATA, "3d809cd0c2c86adb2c67034d15c4e446", 5, _newstest("newstest2016-ende")
    ),
    "wmt17/translation-task/test.tgz": Archive(
        _DATA, "86a1724c276004aa25455ae2a04cef26", 5, _newstest("newstest2017-ende")
    ),
}

_EUROPARL, _COMMON_CRAWL, _NEWS_COMMENTARY, *_NEWSTESTS = ARCHIVES
EUROPARL_SAMPLE = "europarl-sample"  # COMTRANS, which comes with NLTK's data
SEMCOR = "semcor"  # so does this; it is English, and serves only as held-out text
CORPORA = {
    EUROPARL_SAMPLE: [],
    SEMCOR: [],
    "wmt15": [_EUROPARL, _COMMON_CRAWL, _NEWS_COMMENTARY],
    "europarl-v7": [_EUROPARL],
    "commoncrawl": [_COMMON_CRAWL],
    "news-commentary-v10": [_NEWS_COMMENTARY],
    **{f"newstest{year}": [path] for year, path in enumerate(_NEWSTESTS, 2013)},
}


@dataclass(frozen=True)
class Suite:
    path: str  # on the site, and on a mirror
    direction: str
    checksum: str  # the authors publish none, so it is git's name for the file's content at that commit


SUITE_SITE = "https://raw.githubusercontent.com"
SUITES = {
    "lingeval97": Suite(
        "rsennrich/lingeval97/2d906f37f25f81018462fd6a374933a532e74a3b/lingeval97.json",
        "en-de",
        "24987f18021ec81460563e957f54325625c88483",
    ),
    "contrawsd": Suite(
        "ZurichNLP/ContraWSD/ad8c36acbe97fd8c504e4736d3b4b2f45812e39c/de-en.final.json",
        "de-en",
        "7628d990abc826846707bcd70426e60d5e733e86",
    ),
}


@dataclass(frozen=True)
class CondaPackage:
    spec: str
    file: str
    checksum: str
    megabytes: int
    root: str  # the folder inside the package that becomes the asset's folder
    members: tuple[str, ...] = ("",)  # prefixes, below `root`, of what is unpacked


NLTK_WORDNET = "corpora/wordnet/"
NLTK_GERMAN_LEMMAS = "corpora/extended_omw/wikt/wn-wikt-deu.tab"
NLTK_EUROPARL = "corpora/comtrans/alignment-de-en.txt"
NLTK_SEMCOR = "corpora/semcor/"
NLTK_DATA = CondaPackage(
    "nltk_data ==2022.05.27",
    "nltk_data-2022.05.27-ha770c72_0.tar.bz2",
    "d29646b53ef23631c7ce77058ef4523531b31b307e960c5225a4af2c0690ef3e",
    560,
    "lib/nltk_data/",
    (
        NLTK_WORDNET,
        NLTK_GERMAN_LEMMAS,
        NLTK_EUROPARL,
        NLTK_SEMCOR,
        "corpora/extended_omw/wikt/LICENSE",
        "corpora/comtrans/README",
    ),
)


def _spacy(model: str, checksum: str) -> CondaPackage:
    package = f"spacy-model-{model}"
    root = f"site-packages/{model}/{model}-3.8.0/"
    return CondaPackage(f"{package} ==3.8.0", f"{package}-3.8.0-pyhd8ed1ab_0.conda", checksum, 35, root)


SPACY_MODELS = {
    "en": _spacy("en_core_web_sm", "27649bd0e680285e186c71d8e3e7ac393a6ead2b857b5fb45e391579280e4121"),
    "de": _spacy("de_core_news_sm", "5b21a34874c4b6c77b34f3df43e5c95c6215551d92961ddaaf208f4887ab9dfc"),
}
