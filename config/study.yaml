# The paper's question, put to small models with three seeds each. docs/findings.md has the answers.
name: study
directions: [en-de]
seeds: [1, 2, 3]

corpus:
  train: [europarl-sample]
  valid: 500
  heldout: 2500
  test: {europarl: 1000}
  max_words: 50
  drop_duplicates: true

subwords:
  merges: 3000
  lowercase: true

systems:
  # The states of all three have 96 dimensions. The LSTM's are 48 forward and 48 backward.
  lstm:
    arch: lstm
    layers: all
    model: {embed_dim: 96, hidden_dim: 96, decoder_dim: 96, layers: 2, dropout: 0.1, tie_output: true}
    training:
      <<: &training
        lr: 0.01
        schedule: inverse_sqrt
        warmup_updates: 300
        betas: [0.9, 0.98]
        clip_norm: 1
        batch_tokens: 2000
        validate_every: 200
        lr_decay: 0.5
        patience: 5
        min_improvement: 0.01
      # It gains so little in 200 updates that noise would halve its rate too early.
      validate_every: 400
      patience: 3
  transformer:
    arch: transformer
    layers: all
    model: {embed_dim: 96, ffn_dim: 192, layers: 2, heads: 4, dropout: 0.05, normalize_before: true, tie_output: true}
    training: *training
  convs2s:
    arch: convs2s
    layers: all
    model: {embed_dim: 96, hidden_dim: 96, layers: 3, kernel: 3, dropout: 0.1, tie_output: true}
    training: *training

  # What each architecture gives before it has learned anything.
  lstm-untrained: {control: {of: lstm, update: 0}}
  transformer-untrained: {control: {of: transformer, update: 0}}
  convs2s-untrained: {control: {of: convs2s, update: 0}}

  # What a good translator gives on the same text.
  t5-small:
    huggingface: {model: google-t5/t5-small, prefix: "translate English to German: "}
    layers: all

# The trained systems share their pieces, and the paper compares pieces. t5-small has others, so it gets no verdict.
states:
  unit: token

translation:
  beam: 4

contrastive:
  suites: {agreement: agreement}
