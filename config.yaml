# The demo: the paper's whole study with tiny models, and t5-small. It is read only when there is no other config.
# To build on it, start your own file with `extends: demo`. docs/configuration.md lists the defaults.
name: demo                    # results go to results/<name>/
directions: [en-de, de-en]
seeds: [1]                    # each trained system is trained once for each seed

corpus:
  # Known corpora, or your own files:
  #   {files: {en: a.en, de: a.de}, encoding: latin-1, tokenized: true}
  #   {table: pairs.csv, columns: {en: English, de: German}, delimiter: ";", quoted: true}
  train: [europarl-sample]
  valid: 300                  # a number of pairs drawn from train, or a source as above
  heldout: 2500               # the text whose states are analysed
  test: {europarl: 500}       # named sets, for BLEU
  max_words: 24               # longer pairs are dropped
  drop_duplicates: true
  # max_ratio: 3              # drop pairs whose lengths differ by more than this factor
  # max_pairs: 100000         # train on a random sample
  # seed: 1                   # of the draw
  # labels: [deprel]          # with a held-out text in CoNLL-U; `heldout: semcor` has word senses

subwords:
  merges: 3000                # joint BPE
  lowercase: true             # for the models only; the parser still sees case

systems:
  lstm:
    arch: lstm                # lstm, transformer or convs2s
    # directions: [en-de]     # a system may narrow the directions and seeds
    layers: all               # or top, or numbers: 0 is the embeddings
    # With one layer and `scaled`, its attention finds the source's words early, whatever the seed.
    model: {embed_dim: 96, hidden_dim: 96, decoder_dim: 96, layers: 1, dropout: 0.1, scaled: true}
    training:
      lr: 0.008               # Adam's rate, at its peak
      schedule: inverse_sqrt  # or fixed
      warmup_updates: 200
      betas: [0.9, 0.98]
      clip_norm: 1
      batch_tokens: 800       # or batch_sentences
      validate_every: 300
      max_updates: 1200       # raise it, and training goes on from where it stopped
      # patience: 10          # stop after this many validations without a new best
      # min_improvement: 0.002  # a smaller fall of the validation loss does not count for patience
      # epsilon: 1.0e-8
      # label_smoothing: 0.1
      # loss_per: token       # or sentence
      # lr_decay: 0.5         # multiplies the rate after each validation without a new best
      # keep_updates: [300]   # earlier checkpoints to keep
      # processes: 2          # GPUs for one training; the batch is shared out, not multiplied
      # precision: auto       # auto, mixed or float32
  transformer:
    arch: transformer
    layers: all
    model: {embed_dim: 96, ffn_dim: 192, layers: 2, heads: 4, dropout: 0.05, normalize_before: true, tie_output: true}
    training:
      lr: 0.005
      schedule: inverse_sqrt
      warmup_updates: 200
      betas: [0.9, 0.98]
      batch_tokens: 800
      validate_every: 300
      max_updates: 1500
  convs2s:
    arch: convs2s
    directions: [en-de]
    layers: all
    model: {embed_dim: 96, hidden_dim: 96, layers: 3, kernel: 3, dropout: 0.1, tie_output: true}
    training:
      lr: 0.005
      schedule: inverse_sqrt
      warmup_updates: 200
      betas: [0.9, 0.98]
      clip_norm: 1
      batch_tokens: 800
      validate_every: 300
      max_updates: 1200
  transformer-untrained:
    control: {of: transformer, update: 0}    # or a later update, for curves over training
  t5-small:                   # a real translator, beside which the systems are compared on whole words
    huggingface: {model: google-t5/t5-small, prefix: "translate English to German: "}   # also: adapter
    directions: [en-de]
    layers: all
  # lstm-decoder:
  #   decoder: {of: lstm}     # analysed on the target side
  # mine:
  #   fairseq: {checkpoint: best.pt, source_dict: dict.en.txt, target_dict: dict.de.txt, bpe_codes: codes}
  #   directions: [en-de]
  # dumped:
  #   bundle: my-states       # states of the held-out text from any toolkit; a folder, or a list of them
  #   directions: [en-de]

translation:
  beam: 4

contrastive:
  # normalization: length     # or none
  suites:
    agreement: agreement      # generated from the held-out text; also lingeval97 and contrawsd, which are downloaded
    # mucow: {file: de-en.mucow.scoring.json.gz, direction: de-en}
    # senses: {source: tts.de, reference: tts.en, key: tts.key.tsv, direction: de-en}
    # mine: {source: a.en, reference: right.de, contrastive: wrong.de, type: subj_verb_agreement, direction: en-de}

annotation:                   # parser: spacy, stanza, corenlp, file or none
  en: {parser: spacy}         # also: path, shards, max_words, lemmatizer, tagger_model, parser_model
  de: {parser: spacy}

lexicons:                     # or none, or the path of a GermaNet folder, a WN-LMF file or an OMW tab file
  en: wordnet
  de: open-german

neighbors:
  k: 10
  min_count: 10               # queries are the tokens whose type occurs this often
  max_count: 2000
  # search: exact             # exact, approximate, or faiss (exact too, and the reference)
  # recall: 0.99              # the approximate search's target
  # sample: 20000             # search only a random sample of the queries
  # standardize: true         # repeat everything with each dimension standardised
  # shards: 1                 # jobs for each model's search
  # memory_mb: 2000           # for the vectors that a search job holds

# states:
#   unit: auto                # token or word; auto is word if the systems' tokens differ
#   pool: mean                # or first, or last
#   dtype: float16            # half the disk space

# device: auto                # auto, cpu or gpu
# limits: {threads: 16, mem_mb: 64000, runtime: 1440}   # the most that one job may ask for; minutes
# cluster: {account: mine, partition: cpu, gpu_partition: gpu, gpu_model: a100}
# downloads: {cache: /data/cache, mirror: "https://example.org/wmt", folder: ~/archives, checksums: {}}
