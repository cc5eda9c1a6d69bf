# In which layer do five pretrained models hold syntax, word meaning, and the least of the language?
# Nothing is trained. docs/findings.md has the answers.
name: layers
directions: [en-de]
across: true

corpus:
  train: [europarl-sample]    # only to draw the analysed pairs from
  heldout: 1500
  max_words: 50

systems:
  mBERT: {huggingface: google-bert/bert-base-multilingual-cased, layers: all}
  XLM-R: {huggingface: FacebookAI/xlm-roberta-base, layers: all}
  MiniLM: {huggingface: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2, layers: all}
  t5-small:
    huggingface: {model: google-t5/t5-small, prefix: "translate English to German: "}
    layers: all
  SmolLM2:                    # without a prompt, so that it reads each side on its own, as the others do
    huggingface: HuggingFaceTB/SmolLM2-135M-Instruct
    layers: [0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30]
  MiniLM-untrained: {control: {of: MiniLM}, layers: all}

states: {unit: word}
neighbors: {sample: 8000}
