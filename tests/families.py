"""Tiny Hugging Face models with random weights, each with its family's real tokenizer class."""

import json
import string

import sentencepiece
import tokenizers
import torch
import toy
import transformers as hf

from nmt_neighbors.corpus.moses import tokenize
from nmt_neighbors.models.reading import Sentence

PREFIX = "translate English to German: "
SPECIAL = ["<s>", "<pad>", "</s>", "<unk>"]
_CHARACTERS = string.ascii_letters + string.digits + string.punctuation + "äöüßé“”’"
_SIDES = {"layers": 2, "attention_heads": 2, "ffn_dim": 16}
_SIZES = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in _SIDES.items()}
_SHARED = _SIZES | {"d_model": 16, "max_position_embeddings": 200, "pad_token_id": 1, "eos_token_id": 2}
_SHARED |= {"decoder_start_token_id": 2, "init_std": 0.3}


def sentence(line, language="en"):
    return Sentence(tokenize(line, language), line)


def pieces_of(model, line):
    return [token.piece for token in model.reader.read(sentence(line)).tokens]


def sentencepiece_model(path, sides=(0, 1), kind="unigram"):
    """Its pieces, without the special ones."""
    lines = [pair[side] for pair in toy.pairs(200) for side in sides] + [_CHARACTERS]
    with path.open("wb") as stream:
        options = {"vocab_size": 150, "model_type": kind, "hard_vocab_limit": False, "character_coverage": 1}
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(lines), model_writer=stream, minloglevel=2, **options
        )
    processor = sentencepiece.SentencePieceProcessor(str(path))
    return list(map(processor.id_to_piece, range(3, len(processor))))


def _vocabulary(path, pieces):
    path.write_text(json.dumps({piece: index for index, piece in enumerate([*SPECIAL, *pieces])}))
    return str(path)


def _marian(family, folder):
    source, target = folder / "source.spm", folder / "target.spm"
    english, german = sentencepiece_model(source, [0]), sentencepiece_model(target, [1])
    if family == "marian-separate":
        vocabularies = _vocabulary(folder / "vocab.json", english), _vocabulary(folder / "target_vocab.json", german)
        tokenizer = hf.MarianTokenizer(str(source), str(target), *vocabularies, separate_vocabs=True)
        separate = {"decoder_vocab_size": len(german) + 4, "share_encoder_decoder_embeddings": False}
        return tokenizer, hf.MarianConfig(vocab_size=len(english) + 4, **separate, **_SHARED)
    tags = [">>deu<<", ">>nld<<"] if family == "marian-tags" else []
    vocabulary = _vocabulary(folder / "vocab.json", list(dict.fromkeys(english + german + tags)))
    tokenizer = hf.MarianTokenizer(str(source), str(target), vocabulary)
    return tokenizer, hf.MarianConfig(vocab_size=len(tokenizer), **_SHARED)


def _fsmt(folder):
    """Its two vocabularies have the same pieces in different orders."""
    merges = ["T h", "Th e</w>", "d o", "do g</w>", "@ -", "@- @</w>", "& q", "&q u"]
    pieces = [letter + end for letter in _CHARACTERS for end in ("", "</w>")] + [m.replace(" ", "") for m in merges]
    (folder / "merges.txt").write_text("".join(f"{merge}\n" for merge in merges))
    files = _vocabulary(folder / "vocab-src.json", pieces), _vocabulary(folder / "vocab-tgt.json", pieces[::-1])
    sizes = dict.fromkeys(("src_vocab_size", "tgt_vocab_size"), len(pieces) + 4)
    config = hf.FSMTConfig(langs=["en", "de"], **sizes, **_SHARED)
    return hf.FSMTTokenizer(["en", "de"], *files, str(folder / "merges.txt")), config


def _multilingual(family, folder):
    path = folder / "sentencepiece.bpe.model"
    vocabulary = _vocabulary(
        folder / "vocab.json", sentencepiece_model(path, kind="bpe" if family == "nllb" else "unigram")
    )
    tokenizer = {
        "m2m": lambda: hf.M2M100Tokenizer(vocabulary, str(path)),
        "mbart": lambda: hf.MBartTokenizer.from_pretrained(folder),
        "mbart50": lambda: hf.MBart50Tokenizer.from_pretrained(folder),
        "nllb": lambda: hf.NllbTokenizer.from_pretrained(folder, extra_special_tokens=["deu_Latn", "eng_Latn"]),
    }[family]()
    return tokenizer, (hf.MBartConfig if "mbart" in family else hf.M2M100Config)(vocab_size=400, **_SHARED)


def tiny(family, folder):
    folder.mkdir()
    if family.startswith("marian"):
        tokenizer, config = _marian(family, folder)
    elif family == "fsmt":
        tokenizer, config = _fsmt(folder)
    elif family == "byt5":
        sizes = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 2, "num_heads": 2}
        tokenizer, config = hf.ByT5Tokenizer(), hf.T5Config(vocab_size=384, decoder_start_token_id=0, **sizes)
    else:
        tokenizer, config = _multilingual(family, folder)
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    hf.AutoModelForSeq2SeqLM.from_config(config).save_pretrained(folder)
    return folder


def with_only_letters(letters, folder):
    """An encoder whose tokenizer has no unknown symbol, and so silently drops every other letter."""
    splitter = tokenizers.Tokenizer(tokenizers.models.BPE({each: n for n, each in enumerate(letters)}, []))
    splitter.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    hf.PreTrainedTokenizerFast(tokenizer_object=splitter).save_pretrained(folder)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    hf.BertModel(hf.BertConfig(vocab_size=len(letters), **sizes)).save_pretrained(folder)
    return folder
