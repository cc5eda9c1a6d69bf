"""A tiny random model of each type of text model that transformers registers, tried against transformers itself.

`python tests/every_type.py TYPE...` prints a line of JSON for each. models/test_every_type.py reads them.
"""

import contextlib
import functools
import json
import sys
import tempfile
import traceback
from pathlib import Path

import numpy as np
import tokenizers
import torch
import transformers as hf
from transformers.models.auto import modeling_auto

from nmt_neighbors import InputError
from nmt_neighbors.bundle.dump import dump
from nmt_neighbors.bundle.folder import read_bundle
from nmt_neighbors.contrastive import scoring
from nmt_neighbors.models.abilities import Translator
from nmt_neighbors.models.opening import open_model
from nmt_neighbors.models.reading import Sentence
from nmt_neighbors.models.sources import HuggingFaceFolder

LINES = ["the dog", "the old king sees a small dog beside the green river again", "a bird sees the tree", "a king"]
SPECIALS = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
KINDS = ("TEXT_ENCODING", "MASKED_LM", "CAUSAL_LM", "SEQ_TO_SEQ_CAUSAL_LM")
TYPES = sorted({name for kind in KINDS for name in getattr(modeling_auto, f"MODEL_FOR_{kind}_MAPPING_NAMES")})
MOST_WEIGHTS = 30e6
SIZES = {
    32: "hidden_size d_model n_embd dim emb_dim embedding_size embed_dim embedding_dim word_embed_proj_dim lru_width "
    "intermediate_size ffn_dim d_ff d_inner n_inner hidden_dim encoder_ffn_dim decoder_ffn_dim moe_intermediate_size "
    "shared_expert_intermediate_size ffn_hidden_size expert_ffn_hidden_size dff dim_ff attention_hidden_size "
    "input_embedding_size output_embedding_size pooler_hidden_size feed_forward_size shared_intermediate_size "
    "intermediate_size_mlp cross_attention_hidden_size encoder_hidden_size decoder_hidden_size true_hidden_size "
    "intra_bottleneck_size entity_emb_size moe_shared_expert_intermediate_size",
    2: "num_hidden_layers n_layer n_layers num_layers encoder_layers decoder_layers num_decoder_layers depth "
    "num_encoder_layers num_attention_heads n_head n_heads num_heads num_key_value_heads encoder_attention_heads "
    "decoder_attention_heads num_encoder_attention_heads num_decoder_attention_heads num_experts_per_tok moe_topk "
    "moe_k num_kv_heads num_blocks linear_num_key_heads linear_num_value_heads index_n_heads swa_num_key_value_heads",
    16: "head_dim d_kv d_head dim_head kv_channels v_head_dim kv_lora_rank q_lora_rank attention_head_size "
    "linear_key_head_dim linear_value_head_dim mamba_d_state hidden_size_per_layer_input mamba_chunk_size",
    8: "rotary_dim qk_rope_head_dim qk_nope_head_dim",
    4: "num_experts num_local_experts n_routed_experts moe_num_experts mamba_n_heads zero_expert_num",
    1: "n_group topk_group first_k_dense_replace mamba_n_groups pad_token_id",
    0: "bos_token_id num_kv_shared_layers",
    400: "unpadded_vocab_size vocab_size src_vocab_size "
    "tgt_vocab_size decoder_vocab_size entity_vocab_size vocab_size_per_layer_input",
}
TINY = {name: size for size, names in SIZES.items() for name in names.split()}
NEVER_NONE = ("head_dim", "num_key_value_heads", "num_experts_per_tok")
# Where those sizes do not fit together, or the default config is not whole
OWN = {
    "gpt_neo": {"attention_types": [[["global", "local"], 1]]},
    "codegen": {"n_head": 4},
    "mamba2": {"num_heads": 4, "n_groups": 1},
    "reformer": {"axial_pos_embds_dim": [16, 16]},
    "fsmt": {"langs": ["en", "de"]},
    "esm": {"vocab_size": 400},
    "dory": {"num_hidden_layers": 3, "n_input_layers": 1, "n_output_layers": 1},
    "dots1": {"n_routed_experts": 4, "n_shared_experts": 1},
    "mimo_v2_flash": {"num_attention_heads": 4},
    "kimi_linear": {"num_experts_per_token": 2},
    "perceiver": {"d_latents": 32, "num_latents": 4, "num_self_attends_per_block": 1},
    "zamba": {
        "attention_hidden_size": 64,
        "num_hidden_layers": 4,
        "layers_block_type": ["linear_attention", "hybrid"] * 2,
    },
    "zamba2": {
        "attention_hidden_size": 64,
        "layers_block_type": ["linear_attention", "hybrid"],
        "hybrid_layer_ids": [1],
    },
    "funnel": {"block_sizes": [1, 1]},
    "xmod": {"languages": ["de_DE", "en_XX"], "default_language": "en_XX"},
    "lfm2_moe": {"layer_types": ["conv", "full_attention"], "num_dense_layers": 1},
    "jamba": {"attn_layer_period": 2, "attn_layer_offset": 1},
    "bamba": {"attn_layer_indices": [1]},
    "recurrent_gemma": {"block_types": ["recurrent", "attention"]},
    "dbrx": {
        "attn_config": {"kv_n_heads": 2, "rope_theta": 1e4, "clip_qkv": 8.0},
        "ffn_config": {"ffn_hidden_size": 32},
    },
}


def tiny_config(kind, own=None):
    """Each setting that the default config has gets its tiny size, in the configs within it too."""
    default = kind()
    stated = default.to_dict()
    settings = {name: TINY[name] for name in stated.keys() & TINY if type(stated[name]) is int or name in NEVER_NONE}
    settings |= {"head_dim": 8} if "qk_rope_head_dim" in settings and "head_dim" in settings else {}
    settings |= {"eos_token_id": 2, "pad_token_id": 1} if hasattr(default, "eos_token_id") else {}
    settings |= {"decoder_start_token_id": 2} if default.is_encoder_decoder else {}
    settings |= {name: 0.2 for name in ("initializer_range", "init_std") if getattr(default, name, None)}
    for name in default.sub_configs:
        if inner := getattr(default, name, None):
            with contextlib.suppress(Exception):
                settings[name] = tiny_config(type(inner)).to_dict()
    if "mamba_d_head" in stated:
        settings["mamba_d_head"] = 16
    if "mamba_d_ssm" in stated:
        settings["mamba_d_ssm"] = 64
    config = type(default)(**settings | (own or {}))
    if (kinds := getattr(config, "layer_types", None)) and len(set(kinds)) == 1 and "full" not in kinds[0]:
        with contextlib.suppress(Exception):  # a hybrid model needs a layer with attention
            return type(default)(**settings | {"layer_types": [kinds[0], "full_attention"]} | (own or {}))
    return config


def build(name, folder, settings=None):
    """Saves the model, and returns it as transformers loads it. It has to run by itself."""
    if name == "encoder-decoder":
        bert = tiny_config(hf.BertConfig), tiny_config(hf.BertConfig)
        config = hf.EncoderDecoderConfig.from_encoder_decoder_configs(*bert, decoder_start_token_id=2, pad_token_id=1)
    else:
        config = tiny_config(hf.CONFIG_MAPPING[name], OWN.get(name, {}) | (settings or {}))
    is_translator = name in modeling_auto.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING_NAMES
    candidates = [hf.AutoModelForSeq2SeqLM] * is_translator + [hf.AutoModelForMaskedLM, hf.AutoModelForCausalLM]
    kind = next((kind for kind in candidates if type(config) in kind._model_mapping), hf.AutoModel)
    with torch.device("meta"):
        assert kind.from_config(config).num_parameters() < MOST_WEIGHTS, "it does not become tiny"
    torch.manual_seed(0)
    kind.from_config(config).save_pretrained(folder)
    splitter = tokenizers.ByteLevelBPETokenizer()  # Qwen's tokenizer classes read no other kind
    splitter.train_from_iterator(LINES, min_frequency=1, special_tokens=list(SPECIALS.values()), show_progress=False)
    splitter = tokenizers.Tokenizer.from_str(splitter.to_str())
    splitter.post_processor = tokenizers.processors.TemplateProcessing("$A </s>", special_tokens=[("</s>", 2)])
    hf.PreTrainedTokenizerFast(tokenizer_object=splitter, **SPECIALS).save_pretrained(folder)
    return kind.from_pretrained(folder, dtype=torch.float32).eval()


@functools.cache
def ids_of(folder, line):
    return hf.AutoTokenizer.from_pretrained(folder)(line, return_tensors="pt")["input_ids"]


def assert_same(folder, model, text, expected, skipped=0):
    """`expected` has each line's layers, each [1, time, dimensions]."""
    dump(model, text, ["all"], {}, folder / "out")
    assert model.depth + 1 == len(expected[0]), "another number of layers"
    for layer in range(model.depth + 1):
        bundle = read_bundle(folder / f"out/layer-{layer}")
        for number, (sentence, layers) in enumerate(zip(text, expected, strict=True)):
            theirs = layers[layer][0, skipped : skipped + len(sentence.words)].numpy()
            ours = bundle.states[(bundle.tokens["sentence"] == number).to_numpy()]
            np.testing.assert_allclose(ours, theirs, atol=1e-4 * np.abs(theirs).max())


def try_encoder(folder, model, theirs):
    encoder = theirs.get_encoder() if isinstance(model, Translator) else hf.AutoModel.from_pretrained(folder).float()
    try:
        outs = [encoder(input_ids=ids_of(folder, line), output_hidden_states=True) for line in LINES]
    except ValueError:  # some caches do not suit so tiny a model
        outs = [encoder(input_ids=ids_of(folder, line), output_hidden_states=True, use_cache=False) for line in LINES]
    expected = [[*out.hidden_states[:-1], out.last_hidden_state] for out in outs]
    assert_same(folder, model, [Sentence.of_words(line.split()) for line in LINES], expected)


def try_decoder(folder, model, theirs):
    pairs = list(zip(LINES, LINES[::-1], strict=True))
    text = [
        Sentence.of_words(target.split())._replace(source=Sentence.of_words(line.split())) for line, target in pairs
    ]
    entries = [
        {"source": line, "reference": target, "errors": [{"type": "copy", "contrastive": line}]}
        for line, target in pairs
    ]
    (folder / "suite.json").write_text(json.dumps(entries))
    scoring.write_scores(model, folder, False, folder / "scores")
    decoder, states, losses = model.decoder(), [], []
    for line, target in pairs:
        fed = torch.cat([torch.tensor([[2]]), ids_of(folder, target)[:, :-1]], 1)
        out = theirs(input_ids=ids_of(folder, line), decoder_input_ids=fed, output_hidden_states=True, use_cache=False)
        states.append(out.decoder_hidden_states)
        losses.append(torch.nn.functional.cross_entropy(out.logits[0], ids_of(folder, target)[0], reduction="sum"))
    np.testing.assert_allclose(np.loadtxt(folder / "scores")[::2], losses, rtol=1e-4)
    assert_same(folder, decoder, text, states, skipped=1)
    assert len(model.translate(LINES[:1], 2)) == 1


def outcome_of(attempt):
    try:
        attempt()
    except InputError as error:
        return "refused", str(error)
    except AssertionError as error:
        return "wrong", str(error)
    except Exception:
        return "traceback", traceback.format_exc()
    return "right", ""


@torch.no_grad()
def outcomes(name, folder):
    try:
        theirs = build(name, folder)
    except Exception as error:
        return {"encoder": ("not built", f"{type(error).__name__}: {error}")}
    opened = []

    def encoder():
        opened.append(open_model(HuggingFaceFolder(folder), "en-de"))
        try_encoder(folder, opened[0], theirs)

    found = {"encoder": outcome_of(encoder)}
    if opened and isinstance(opened[0], Translator):
        found["decoder"] = outcome_of(lambda: try_decoder(folder, opened[0], theirs))
    return found


if __name__ == "__main__":
    hf.logging.set_verbosity_error()
    hf.logging.disable_progress_bar()
    torch.set_num_threads(1)
    for name in sys.argv[1:] or TYPES:
        with tempfile.TemporaryDirectory() as folder:
            print(json.dumps({"type": name} | outcomes(name, Path(folder))), flush=True)
