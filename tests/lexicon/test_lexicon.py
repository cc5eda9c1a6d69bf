import gzip
import tarfile

import pytest
import toy
from germanetpy.germanet import Germanet
from wn import lmf

from nmt_neighbors import InputError
from nmt_neighbors.download.assets import Cache
from nmt_neighbors.download.fetch import fetch_all
from nmt_neighbors.lexicon.choice import choose
from nmt_neighbors.lexicon.relations import open_lexicon, relations


def lexicon(setting, language):
    cache = Cache()
    choice = choose(str(setting), language, cache)
    fetch_all(cache)
    return open_lexicon(choice, language)


@pytest.mark.downloads
def test_princeton_is_exact_and_knows_instances():
    wordnet = lexicon("wordnet", "en")
    assert "uranium" in {word for _, word in wordnet.related("u")} - {word for _, word in wordnet.related("us")}
    assert not list(wordnet.related("dogs"))
    assert ("hypernym", "european_country") in set(wordnet.related("portugal"))
    assert ("hyponym", "portugal") in set(wordnet.related("european_country"))
    assert {word for relation, word in wordnet.related("big") if relation == "antonym"} == {"little", "small"}
    assert relations(wordnet, ["Dog", "puppy", "the"], "en").values.tolist() == [
        ["dog", "hyponym", "puppy"],
        ["dog", "synonym", "dog"],
        ["puppy", "hypernym", "dog"],
        ["puppy", "synonym", "puppy"],
    ]


@pytest.mark.downloads
def test_the_open_german_lemmas_are_named_a_stand_in():
    german = lexicon("open-german", "de")
    assert {("synonym", "groß"), ("antonym", "klein")} <= set(german.related("groß"))
    assert "stand-in for GermaNet" in german.notes[0]


@pytest.mark.downloads
def test_a_tab_file(tmp_path):
    path = tmp_path / "wn-data-fra.tab"
    lines = [
        "# x\tfra",
        "02084071-n\tfra:lemma\tChien",
        "01322604-n\tlemma\tchiot",
        "02084071-n\tfra:def\t0\tun animal",
    ]
    path.write_text("\r\n".join(lines), encoding="utf-8-sig")
    assert set(lexicon(path, "fr").related("chien")) == {("synonym", "chien"), ("hyponym", "chiot")}
    path.write_text("\n".join([*lines, "chat"]))
    with pytest.raises(InputError, match="line 5"):
        lexicon(path, "fr")


def test_lmf_in_every_packing(tmp_path):
    toy.wordnet(tmp_path / "toy.xml")
    (tmp_path / "toy.xml.gz").write_bytes(
        gzip.compress((tmp_path / "toy.xml").read_bytes().replace(b'"hypernym"', b'"instance_hypernym"'))
    )
    with tarfile.open(tmp_path / "toy.tar.xz", "w:xz") as archive:
        archive.add(tmp_path / "toy.xml", "release/toy.xml")
    for name in ("toy.xml", "toy.xml.gz", "toy.tar.xz"):
        german = lexicon(tmp_path / name, "de")
        assert set(german.related("vierbeiner")) == {
            ("synonym", "vierbeiner"),
            ("hyponym", "hund"),
            ("hyponym", "vogel"),
        }
        assert ("antonym", "klein") in set(german.related("groß")) and not list(german.related("dog"))
    with pytest.raises(InputError, match="no WN-LMF <Lexicon> for 'fr'"):
        lexicon(tmp_path / "toy.xml", "fr")


def test_the_format_sample_agrees_with_wn(third_party_data):
    path = third_party_data / "wn-lmf/mini-lmf-1.0.xml"
    for theirs in lmf.load(path, progress_handler=None)["lexicons"]:
        ours = lexicon(path, theirs["language"])
        senses = [
            (entry["lemma"]["writtenForm"].replace(" ", "_"), sense["synset"])
            for entry in theirs["entries"]
            for sense in entry["senses"]
        ]
        for word, _ in senses:
            synonyms = {other for other, synset in senses if (word, synset) in senses}
            assert {other for relation, other in ours.related(word) if relation == "synonym"} == synonyms
    assert ("hypernym", "information") in set(lexicon(path, "en").related("example"))


def test_germanet(tmp_path):
    """A model-written file set in the release's format."""

    def synset(number, category, *units):
        flags = 'sense="1" source="core" namedEntity="no" artificial="no" styleMarking="no"'
        body = "".join(f'<lexUnit id="l{number}{index}" {flags}>{unit}</lexUnit>' for index, unit in enumerate(units))
        kind = "Tier" if category == "nomen" else "Allgemein"
        return f'<synset id="s{number}" category="{category}" class="{kind}">{body}</synset>'

    form = "<orthForm>{}</orthForm>".format
    nouns = synset(1, "nomen", form("Delfin") + "<orthVar>Delphin</orthVar>", form("Tümmler")) + synset(
        2, "nomen", form("Wal")
    )
    adjectives = synset(3, "adj", form("nass") + "<oldOrthForm>naß</oldOrthForm>", form("feucht")) + synset(
        4, "adj", form("trocken")
    )
    (tmp_path / "nomen.Tier.xml").write_text(f"<synsets>{nouns}</synsets>")
    (tmp_path / "adj.Allgemein.xml").write_text(f"<synsets>{adjectives}</synsets>")
    (tmp_path / "gn_relations.xml").write_text(
        '<relations><con_rel name="has_hypernym" from="s1" to="s2" dir="revert" inv="has_hyponym"/>'
        '<lex_rel name="has_antonym" from="l30" to="l40" dir="both"/></relations>'
    )
    germanet = lexicon(tmp_path, "de")
    assert {word for _, word in germanet.related("delphin")} == {"delfin", "delphin", "tümmler", "wal"}
    assert ("hyponym", "delphin") in set(germanet.related("wal"))
    assert set(germanet.related("trocken")) == {("synonym", "trocken"), ("antonym", "nass"), ("antonym", "naß")}
    assert ("antonym", "trocken") not in set(germanet.related("feucht"))
    for unit in Germanet(str(tmp_path), add_ilirecords=False, add_wiktionary=False).lexunits.values():
        above = {other.orthform.lower() for synset in unit.synset.direct_hypernyms for other in synset.lexunits}
        assert {word for relation, word in germanet.related(unit.orthform.lower()) if relation == "hypernym"} == above

    compound = '<compound><modifier>Wal</modifier><head property="nominalisiertesVerb">Fang</head></compound>'
    more = synset(5, "nomen", form("Walfang") + compound)
    (tmp_path / "nomen.Geschehen.xml").write_text(f"<synsets>{more}</synsets>")
    assert set(lexicon(tmp_path, "de").related("walfang")) == {("synonym", "walfang")}
    (tmp_path / "nomen.Tier.xml").unlink()
    with pytest.raises(InputError, match="not a whole GermaNet"):
        lexicon(tmp_path, "de")
    (tmp_path / "gn_relations.xml").write_text("<relations>")
    with pytest.raises(InputError, match=r"gn_relations\.xml is not a whole"):
        lexicon(tmp_path, "de")
