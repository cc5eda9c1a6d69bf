"""Tiny language models with random weights. Their tokenizers differ as those of the real families do."""

import string

import tokenizers
import torch
import toy
import transformers as hf
from tokenizers import decoders, models, pre_tokenizers, processors, trainers

EXAMPLES = "".join(f"English: {english}\nGerman: {german}\n" for english, german in toy.pairs(2, seed=9))
PLAIN = EXAMPLES + "{source_language}: {source}\n{target_language}:"
CHAT = "Say this in {target_language}, without {{notes}}: {source}\nThanks."
_TURNS = "{%% for m in messages %%}%s{%% endfor %%}{%% if add_generation_prompt %%}%s{%% endif %%}"
# Each family's start symbol, end of a turn, padding, and chat template
FAMILIES = {
    "llama": (
        "<s>",
        "<|eot|>",
        None,
        "<s>" + _TURNS % ("<|head|>{{ m.role }}\n\n{{ m.content | trim }}<|eot|>", "<|head|>assistant\n\n"),
    ),
    "qwen2": (
        None,
        "<|eot|>",
        "</s>",
        _TURNS % ("<|head|>{{ m.role }}\n{{ m.content }}<|eot|>{{ '\n' }}", "<|head|>assistant\n"),
    ),
    "gemma2": (
        "<s>",
        "<|eot|>",
        "<pad>",
        "<s>" + _TURNS % ("<|head|>{{ m.role }}\n{{ m.content | trim }}<|eot|>{{ '\n' }}", "<|head|>assistant\n"),
    ),
    "mistral": (
        "<s>",
        "</s>",
        None,
        "<s>"
        + _TURNS % ("{{ '[INST] ' + m.content + ' [/INST]' if m.role == 'user' else ' ' + m.content + '</s>' }}", ""),
    ),
}


def _tokenizer(family):
    start, _, padding, template = FAMILIES[family]
    splitter = tokenizers.Tokenizer(models.BPE(unk_token="<unk>"))
    if family in ("llama", "qwen2"):  # bytes, in which punctuation and a line break make one piece
        words = pre_tokenizers.Split(tokenizers.Regex(r" ?\p{L}+| ?[^\s\p{L}]+\n*|\s"), "isolated")
        splitter.pre_tokenizer = pre_tokenizers.Sequence([words, pre_tokenizers.ByteLevel(False, use_regex=False)])
        splitter.decoder, alphabet = decoders.ByteLevel(), pre_tokenizers.ByteLevel.alphabet()
    else:
        marks = {"prepend_scheme": "first" if family == "mistral" else "never"}
        splitter.pre_tokenizer = pre_tokenizers.Sequence(
            [pre_tokenizers.Metaspace(**marks), pre_tokenizers.Split("\n", "isolated")]
        )
        splitter.decoder, alphabet = decoders.Metaspace(**marks), list(string.printable + "äöüß")
    special = ["<unk>", "<s>", "</s>", "<pad>", "<|head|>", "<|eot|>"]
    trainer = trainers.BpeTrainer(
        vocab_size=len(alphabet) + 120, special_tokens=special, initial_alphabet=alphabet, show_progress=False
    )
    splitter.train_from_iterator(
        (f"English: {english}\nGerman: {german}\n" for english, german in toy.pairs(200)), trainer
    )
    if start:
        splitter.post_processor = processors.TemplateProcessing(single="<s> $A", special_tokens=[("<s>", 1)])
    symbols = {"bos_token": start, "eos_token": "</s>", "pad_token": padding, "unk_token": "<unk>"}
    side = "left" if family in ("gemma2", "mistral") else "right"
    return hf.PreTrainedTokenizerFast(tokenizer_object=splitter, chat_template=template, padding_side=side, **symbols)


def tiny(family, folder):
    """Mistral's and Gemma's windows are shorter than a prompt, and Gemma caps its logits."""
    tokenizer = _tokenizer(family)
    tokenizer.save_pretrained(folder)
    sizes = {
        "hidden_size": 16,
        "intermediate_size": 16,
        "num_hidden_layers": 2,
        "head_dim": 8,
        "initializer_range": 0.4,
    }
    sizes |= {"num_attention_heads": 2, "num_key_value_heads": 1, "max_position_embeddings": 400}
    own = {"mistral": {"sliding_window": 12}, "gemma2": {"sliding_window": 12, "final_logit_softcapping": 2.0}}
    symbols = {"vocab_size": len(tokenizer), "bos_token_id": 1, "eos_token_id": 2, "pad_token_id": None}
    torch.manual_seed(0)
    model = hf.AutoModelForCausalLM.from_config(
        hf.AutoConfig.for_model(family, **sizes, **symbols, **own.get(family, {}))
    )
    with torch.no_grad():  # so that some translations end before their limit
        for end in ("<|eot|>", "Ċ", "\n"):
            model.lm_head.weight[tokenizer.convert_tokens_to_ids(end)] *= 1.6
    model.save_pretrained(folder)
    return folder
