"""Relations that a wordnet takes from another, and spellings that differ between it and the text."""

import tarfile

import numpy as np
import pytest
import wn
from test_lexicon import lexicon

import nmt_neighbors
from nmt_neighbors import InputError
from nmt_neighbors.download import catalog
from nmt_neighbors.lexicon.princeton import synsets_by_ili
from nmt_neighbors.lexicon.relations import relations
from nmt_neighbors.lexicon.spelling import key_of

HEAD = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE LexicalResource SYSTEM "http://globalwordnet.github.io/schemas/WN-LMF-1.1.dtd">
<LexicalResource xmlns:dc="https://globalwordnet.github.io/schemas/dc/">"""
FRENCH = {"chien": "i46360", "caniche": "i46543", "table": "i59684"}


def lmf(path, name, language, ilis, requires=None, hypernyms=()):
    """A model-written wordnet with a synset for each word."""
    entries = "".join(
        f'<LexicalEntry id="{name}-e{n}"><Lemma writtenForm="{word}" partOfSpeech="n"/>'
        f'<Sense id="{name}-s{n}" synset="{name}-{ili}"/></LexicalEntry>'
        for n, (word, ili) in enumerate(ilis.items())
    )
    links = {low: f'<SynsetRelation relType="hypernym" target="{name}-{high}"/>' for low, high in hypernyms}
    synsets = "".join(
        f'<Synset id="{name}-{ili}" ili="{ili}" partOfSpeech="n">{links.get(ili, "")}</Synset>' for ili in ilis.values()
    )
    needs = f'<Requires id="{requires}" version="1"/>' if requires else ""
    about = f'id="{name}" label="{name}" language="{language}" email="" license="" version="1"'
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"{HEAD}<Lexicon {about}>{needs}{entries}{synsets}</Lexicon></LexicalResource>")
    return path


def coverage(words, language, wordnet, lemmas=None):
    """Of a text in which the two words alternate, and so are each other's only neighbours in the view `other`."""
    tokens = {"sentence": range(20), "word_index": [0] * 20, "token": words * 10, "word": words * 10}
    tokens |= {"lemma": lemmas * 10} if lemmas else {}
    states = np.random.default_rng(0).normal(size=(20, 4))
    metrics = nmt_neighbors.analyze(states, tokens, lang=language, lexicon=wordnet, parser="none", k=3)
    return metrics.query("metric == 'wordnet' and view == 'other' and group == 'all'")["mean"].item()


def test_the_interlingual_index_numbers_princetons_synsets(fetched):
    names = synsets_by_ili(fetched("nltk", catalog.NLTK_WORDNET))
    published = {"i10000": "01819976-a", "i46360": "02084071-n", "i46543": "02113335-n", "i100001": "11944569-n"}
    assert {ili: names[ili] for ili in published} == published  # by the Global WordNet Association


@pytest.mark.downloads
def test_a_wordnet_that_requires_princetons_gives_what_the_tab_file_gives(tmp_path):
    (tmp_path / "fr.tab").write_text("02084071-n\tfra:lemma\tchien\n02113335-n\tfra:lemma\tcaniche\n")
    files = tmp_path / "fr.tab", lmf(tmp_path / "fr.xml", "omw-fr", "fr", FRENCH, requires="omw-en")
    assert [coverage(["chien", "caniche"], "fr", file) for file in files] == [1, 1]
    assert coverage(["chien", "table"], "fr", files[1]) == 0
    tab, xml = (relations(lexicon(file, "fr"), ["chien", "caniche"], "fr") for file in files)
    assert tab.equals(xml) and ["caniche", "hypernym", "chien"] in xml.values.tolist()


def test_the_relations_of_a_wordnet_beside_it_are_those_that_wn_finds(tmp_path, monkeypatch):
    french = lmf(tmp_path / "both/fr.xml", "fr", "fr", FRENCH, requires="mini")
    with pytest.raises(InputError, match="takes its relations from the wordnet 'mini', which it does not hold"):
        lexicon(french, "fr")
    english = {"dog": "i46360", "poodle": "i46543", "animal": "i35563"}
    links = [("i46543", "i46360"), ("i46360", "i35563")]
    lender = lmf(tmp_path / "both/en.xml", "mini", "en", english, hypernyms=links)
    with tarfile.open(tmp_path / "both.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "both", "both")
    monkeypatch.setattr(wn.config, "data_directory", tmp_path)
    for file in (lender, french):
        wn.add(file, progress_handler=None)
    theirs = wn.Wordnet("fr", expand="mini")
    expected = {
        word: {name for above in theirs.synsets(word)[0].hypernyms() for name in above.lemmas()} for word in FRENCH
    }
    assert expected["caniche"] == {"chien"}
    for ours in (lexicon(tmp_path / name, "fr") for name in ("both", "both.tar.gz")):
        assert {word: {name for kind, name in ours.related(word) if kind == "hypernym"} for word in FRENCH} == expected


def test_an_extension_adds_to_its_base(tmp_path):
    base = lmf(tmp_path / "both/base.xml", "fr", "fr", FRENCH)
    link = '<ExternalSynset id="fr-i46543"><SynsetRelation relType="hypernym" target="fr-i46360"/></ExternalSynset>'
    more = f'<LexiconExtension id="more" language="fr"><Extends id="fr" version="1"/>{link}</LexiconExtension>'
    (tmp_path / "both/more.xml").write_text(f"{HEAD}{more}</LexicalResource>")
    assert "counts only synonyms" in lexicon(base, "fr").notes[0]
    assert ("hyponym", "caniche") in set(lexicon(tmp_path / "both", "fr").related("chien"))


@pytest.mark.downloads
def test_a_row_of_a_tab_file_without_a_synset_is_skipped_and_counted(tmp_path):
    rows = ["02084071-n\tlemma\tchien\n", "02113335-n\tlemma\tcaniche\n", "02084072-n\tlemma\tchien\n"]
    (path := tmp_path / "fr.tab").write_text("".join(rows))
    assert coverage(["chien", "caniche"], "fr", path) == 1
    assert lexicon(path, "fr").notes[0].startswith("1 of the 3 rows of fr.tab name no synset")
    path.write_text(rows[2])
    with pytest.raises(InputError, match="for another release"):
        lexicon(path, "fr")


@pytest.mark.parametrize(
    "language, entries, words, lemmas",
    [
        ("fi", ["kotikoira", "eläin"], ["kotikoiran", "eläin"], ["koti#koira", "eläin"]),
        ("he", ["כֶּלֶב", "חַיָּה"], ["כלב", "חיה"], None),
        ("vi", ["sinh viên", "người"], ["sinh_viên", "người"], None),
    ],
)
def test_a_word_is_found_under_the_wordnets_spelling(tmp_path, language, entries, words, lemmas):
    path = lmf(
        tmp_path / "own.xml", "own", language, dict(zip(entries, ("i1", "i2"), strict=True)), None, [("i1", "i2")]
    )
    assert coverage(words, language, path, lemmas) == 1


@pytest.mark.parametrize(
    "language, one, other",
    [("ar", "كَلْب", "كلب"), ("ru", "ёлка", "елка"), ("ru", "соба́ка", "собака"), ("la", "cānus", "canus")]
    + [
        ("et", "kodu_koer", "kodukoer"),
        ("fr", "aujourd’hui", "aujourd'hui"),
        ("ro", "ţară", "țară"),
        ("hr", "kȕća", "kuća"),
    ],
)
def test_marks_that_ordinary_writing_leaves_out_do_not_count(language, one, other):
    assert key_of(one, language) == key_of(other, language) == other


@pytest.mark.parametrize(
    "language, one, other",
    [
        ("de", "schön", "schon"),
        ("ru", "мой", "мои"),
        ("hr", "kuća", "kuca"),
        ("es", "sí", "si"),
        ("en", "go_on", "goon"),
    ]
    + [("ar", "سأل", "سال"), ("hi", "कम", "काम"), ("vi", "má", "mà"), ("mk", "сѐ", "се"), ("en", "c#", "c")],
)
def test_marks_that_tell_words_apart_stay(language, one, other):
    assert key_of(one, language) != key_of(other, language)
