"""Every Hugging Face family on awkward sentences, against transformers called directly on the plain text."""

import json
from dataclasses import dataclass, field

import families
import numpy as np
import pytest
import torch
import transformers as hf
from families import PREFIX, sentence
from sacremoses import MosesPunctNormalizer

from nmt_neighbors.bundle.dump import dump
from nmt_neighbors.bundle.folder import read_bundle
from nmt_neighbors.bundle.words import in_words
from nmt_neighbors.choices import POOLS
from nmt_neighbors.contrastive import scoring
from nmt_neighbors.models.abilities import Translator
from nmt_neighbors.models.opening import open_model
from nmt_neighbors.models.sources import HuggingFaceFolder

LINES = [
    "Yes, it works.",
    "“It's a well-known café,” he said (twice).",
    "I don’t pay $3.50 – or 20%… for 日本 tea 🙂!",
    'The U.S. dog & the "old" king',
    "a",
]
REFERENCES = ["Ja, es geht.", "„Ein Café“, sagte er (zweimal).", "Ich zahle 3,50 $ nicht!", "Der „alte“ König", "ein"]
MARKERS = ("▁", "Ġ", " ")


@dataclass
class Family:
    name: str  # on the hub, or of a tiny model
    prefix: str = ""  # that the library has to be given
    codes: tuple = ()
    settings: dict = field(default_factory=dict)
    forced: int = 0  # target ids that are given to the decoder, and not scored
    is_causal: bool = False


TRANSLATORS = [
    Family("google-t5/t5-small", PREFIX, settings={"prefix": PREFIX}),
    *map(Family, ["marian", "marian-separate", "fsmt", "byt5"]),
    Family("marian-tags", ">>deu<< "),
    Family("mbart", codes=("en_XX", "de_DE")),
    Family("mbart50", codes=("en_XX", "de_DE"), forced=1),
    Family("m2m", codes=("en", "de"), forced=1),
    Family("nllb", "", ("eng_Latn", "deu_Latn"), {"language_codes": {"en": "eng_Latn", "de": "deu_Latn"}}, forced=1),
]
OTHERS = [
    Family("google-bert/bert-base-multilingual-cased"),
    Family("distilbert/distilbert-base-uncased"),
    Family("FacebookAI/roberta-base"),
    Family("FacebookAI/xlm-roberta-base"),
    Family("distilbert/distilgpt2", is_causal=True),
    Family("HuggingFaceTB/SmolLM2-135M-Instruct", is_causal=True),
]


class Library:
    """The model as its own documentation would use it, one sentence at a time."""

    def __init__(self, family, folder):
        self.family, self.folder = family, folder
        languages = dict(zip(("src_lang", "tgt_lang"), family.codes, strict=False))
        self.tokenizer = hf.AutoTokenizer.from_pretrained(folder, **languages)
        kind = hf.AutoModelForSeq2SeqLM if family in TRANSLATORS else hf.AutoModel
        self.model = kind.from_pretrained(folder, dtype=torch.float32)
        self.plain = MosesPunctNormalizer().normalize if family.name == "nllb" else str  # as its training text was

    def inputs(self, line):
        return self.tokenizer(self.family.prefix + self.plain(line), return_tensors="pt")["input_ids"]

    def labels(self, line):
        if self.family.name != "fsmt":
            return self.tokenizer(text_target=self.plain(line), return_tensors="pt")["input_ids"]
        files = (str(self.folder / name) for name in ("vocab-tgt.json", "vocab-src.json", "merges.txt"))
        return hf.FSMTTokenizer(["de", "en"], *files)(line, return_tensors="pt")["input_ids"]

    def rows(self, ids, skipped, side):
        """The places of the sentence's own pieces, and those pieces."""
        name = {"fsmt": "vocab-tgt.json", "marian-separate": "target_vocab.json"}.get(self.family.name)
        vocabulary = json.loads((self.folder / name).read_text()) if name and side else self.tokenizer.get_vocab()
        pieces = {symbol: piece for piece, symbol in vocabulary.items()}
        special = set(self.tokenizer.all_special_ids) - {self.tokenizer.unk_token_id}
        own = [place for place, symbol in enumerate(ids) if symbol not in special and symbol in pieces][skipped:]
        own = [place for place in own if pieces[ids[place]] not in MARKERS]
        return own, [pieces[ids[place]] for place in own]

    @torch.no_grad()
    def encoder_states(self, line):
        ids, encoder = self.inputs(line), self.model.get_encoder() if self.family in TRANSLATORS else self.model
        out = encoder(input_ids=ids, output_hidden_states=True)
        places, pieces = self.rows(ids[0].tolist(), len(self.tokenizer.tokenize(self.family.prefix.strip())), side=0)
        return pieces, [states[0, places].numpy() for states in (*out.hidden_states[:-1], out.last_hidden_state)]

    @torch.no_grad()
    def teacher_forced(self, line, reference):
        labels = self.labels(reference)
        given = {"labels": labels}
        if self.family.name == "fsmt":
            given["decoder_input_ids"] = torch.cat([torch.tensor([[2]]), labels[:, :-1]], 1)
        return labels[0], self.model(input_ids=self.inputs(line), **given, use_cache=False, output_hidden_states=True)


def name_of(family):
    return family.name.split("/")[-1]


of_translators = pytest.mark.parametrize("both", TRANSLATORS, indirect=True, ids=name_of)


@pytest.fixture(scope="module", params=TRANSLATORS + OTHERS, ids=name_of)
def both(request, fetched, tmp_path_factory):
    family = request.param
    if "/" in family.name:
        folder = fetched("huggingface", family.name, None)
    else:
        folder = families.tiny(family.name, tmp_path_factory.mktemp("tiny") / "model")
    return open_model(HuggingFaceFolder(folder, **family.settings), "en-de"), Library(family, folder)


def dumped(model, text, folder):
    dump(model, text, ["all"], {}, folder / "out")
    return [read_bundle(folder / f"out/layer-{layer}") for layer in range(model.depth + 1)]


def assert_close(ours, theirs):
    np.testing.assert_allclose(ours, theirs, atol=2e-4 * max(1, np.abs(theirs).max()))


def test_states_equal_the_librarys(both, tmp_path):
    model, library = both
    bundles = dumped(model, [*map(sentence, LINES), sentence(""), sentence("dog " * 9000)], tmp_path)
    tokens, counts = bundles[0].tokens, bundles[0].meta["counts"]
    assert (counts["sentences"], counts["empty"], counts["too_long"]) == (len(LINES), 1, 1)
    assert not any("spell" in note for note in bundles[0].meta["notes"])
    assert any("decoder-only" in note for note in model.notes) == library.family.is_causal
    assert isinstance(model, Translator) == (library.family in TRANSLATORS)
    for number, line in enumerate(LINES):
        rows, (pieces, layers) = (tokens["sentence"] == number).to_numpy(), library.encoder_states(line)
        assert tokens["token"][rows].tolist() == pieces
        for bundle, states in zip(bundles, layers, strict=True):
            assert_close(bundle.states[rows], states)
        for pool in POOLS:
            words, index = in_words(bundles[-1], "en", pool), tokens["word_index"][rows].to_numpy()
            by_word = [layers[-1][index == word] for word in np.unique(index)]
            expected = [{"mean": some.mean(0), "first": some[0], "last": some[-1]}[pool] for some in by_word]
            assert_close(words.states[words.tokens["sentence"] == number], np.array(expected))


def test_each_piece_lies_in_its_word(both):
    """A word that is one ASCII letter or more must be spelled by its own pieces, whatever surrounds it."""
    model, _ = both
    for line in LINES:
        reading, words = model.reader.read(sentence(line)), sentence(line).words
        for index, word in enumerate(words):
            own = "".join(token.piece for token in reading.tokens if token.word_index == index)
            if word.isascii() and word.isalpha() and words[index - 1] != "’":
                assert "".join(filter(str.isalpha, own.replace("</w>", "").replace("Ġ", ""))).lower() == word.lower()


def pairs(references):
    return [
        sentence(target, "de")._replace(source=sentence(line)) for line, target in zip(LINES, references, strict=False)
    ]


@of_translators
def test_a_decoders_states_equal_the_librarys(both, tmp_path):
    model, library = both
    bundles = dumped(model.decoder(), pairs(REFERENCES), tmp_path)
    for number, pair in enumerate(zip(LINES, REFERENCES, strict=True)):
        labels, out = library.teacher_forced(*pair)
        places, pieces = library.rows(labels.tolist(), 0, side=1)
        rows = (bundles[0].tokens["sentence"] == number).to_numpy()
        assert bundles[0].tokens["token"][rows].tolist() == pieces
        for bundle, states in zip(bundles, out.decoder_hidden_states, strict=True):
            assert_close(bundle.states[rows], states[0, np.add(places, 1)].numpy())
    ids = dict(zip(pieces, labels[places].tolist(), strict=True))
    ours = bundles[0].embeddings[[bundles[0].vocab.index(piece) for piece in ids]]
    np.testing.assert_array_equal(ours, library.model.get_decoder().embed_tokens.weight[list(ids.values())].detach())


def test_a_later_word_moves_no_earlier_state(both):
    model, library = both
    if library.family in TRANSLATORS:
        model = model.decoder()
    readings = [model.reader.read(pairs([f"Der Hund sieht {last}"])[0]) for last in ("den", "Berg")]
    shared = sum(token.word_index < 3 for token in readings[0].tokens)
    ((one, other),) = model.encode(readings, [model.depth])
    is_causal = library.family.is_causal or library.family in TRANSLATORS
    assert np.allclose(one[:shared], other[:shared], atol=1e-4 * np.abs(one).max()) == is_causal
    assert not np.allclose(one[-1], other[-1], atol=1e-3)


@of_translators
def test_scores_equal_the_librarys_loss_without_a_forced_tag(both):
    model, library = both
    expected = []
    for pair in zip(LINES, REFERENCES, strict=True):
        labels, out = library.teacher_forced(*pair)
        each = torch.nn.functional.cross_entropy(out.logits[0], labels, reduction="none")
        assert each.mean().item() == pytest.approx(out.loss.item(), rel=1e-4)
        expected.append(each[library.family.forced :].mean().item())
    entries = [{"source": a, "reference": b, "errors": []} for a, b in zip(LINES, REFERENCES, strict=True)]
    for batch in (1, 1000):
        np.testing.assert_allclose(scoring.score(model, entries, True, batch), expected, rtol=2e-4)


@of_translators
def test_translations_equal_the_librarys(both):
    model, library = both
    ids, options = library.inputs(LINES[0]), {}
    if library.family.codes:
        option = "forced_bos_token_id" if library.family.forced else "decoder_start_token_id"
        options = {option: library.labels("a")[0, 0 if library.family.forced else -1].item()}
    out = library.model.generate(ids, **options, num_beams=1, max_length=3 * ids.shape[1] + 20)
    assert model.translate(LINES[:1], 1) == [
        " ".join(library.tokenizer.decode(out[0], skip_special_tokens=True).split())
    ]
