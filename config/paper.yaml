# The experiment of Ghader and Monz (2019). Section numbers are the paper's.
# "ours" marks what the paper leaves open; docs/paper.md gives the reasons.
name: paper
directions: [en-de, de-en]              # section 2
seeds: [1]
device: gpu                             # on CPUs the trainings would take weeks

corpus:
  train: [wmt15]                        # section 2
  heldout: 100000                       # section 2: drawn at random, and not trained on
  valid: newstest2013                   # ours
  test:                                 # Table 1
    newstest2014: newstest2014
    newstest2015: newstest2015
    newstest2016: newstest2016
    newstest2017: newstest2017
  max_words: 100                        # ours

subwords:
  merges: 32000                         # section 2

systems:
  lstm:
    arch: lstm                          # section 2: two stacks, global attention, no residuals
    model:
      embed_dim: 512                    # section 2
      hidden_dim: 1024                  # section 2: 512 for each direction
      layers: 2                         # section 2
      dropout: 0.3                      # section 2
      decoder_dim: 512                  # ours
    training:
      lr: 0.001                         # section 2, with Adam
      batch_sentences: 64               # section 2
      clip_norm: 5                      # section 2
      validate_every: 10000             # ours
      patience: 10                      # ours, for section 2's "until convergence"
  transformer:
    arch: transformer
    model:
      embed_dim: 512                    # section 2
      layers: 6                         # section 2
      heads: 8                          # section 2
      dropout: 0.1                      # section 2
      ffn_dim: 2048                     # ours
      normalize_before: true            # ours
    training:
      lr: 0.000988212                   # section 2's rate of 2 at its peak: 2 * 512^-0.5 * 8000^-0.5
      schedule: inverse_sqrt
      warmup_updates: 8000              # section 2
      betas: [0.9, 0.998]               # section 2
      epsilon: 1.0e-9                   # section 2
      batch_tokens: 4096                # section 2
      clip_norm: 0                      # section 2: no clipping
      label_smoothing: 0.1              # ours
      validate_every: 10000             # ours
      patience: 10                      # ours

annotation:                             # section 3.3 used Stanford's parser; `parser: corenlp` does too
  en: {parser: stanza, shards: 10}
  de: {parser: stanza, shards: 10}

lexicons:
  en: wordnet                           # section 3.2
  de: open-german                       # a stand-in: put your GermaNet folder here

neighbors:
  k: 10                                 # section 3
  min_count: 10                         # section 4
  max_count: 2000                       # section 4
