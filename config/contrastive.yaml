# The paper's experiment, extended to the questions of Tang et al. (2018): recurrent, convolutional and self-attention
# models, and the number of attention heads, on subject-verb agreement (en-de) and word senses (de-en).
extends: paper
name: contrastive

systems:
  convs2s:
    arch: convs2s
    model: {embed_dim: 512, hidden_dim: 512, layers: 8, kernel: 3, dropout: 0.1}
    training: &training                 # the paper preset's, for its Transformer
      lr: 0.000988212
      schedule: inverse_sqrt
      warmup_updates: 8000
      betas: [0.9, 0.998]
      epsilon: 1.0e-9
      batch_tokens: 4096
      clip_norm: 0
      label_smoothing: 0.1
      validate_every: 10000
      patience: 10
  # The paper preset's Transformer has 8 heads. These differ from it in nothing else.
  transformer-2-heads:
    arch: transformer
    directions: [en-de]
    model: &transformer {heads: 2, embed_dim: 512, layers: 6, dropout: 0.1, ffn_dim: 2048, normalize_before: true}
    training: *training
  transformer-4-heads:
    arch: transformer
    directions: [en-de]
    model: {<<: *transformer, heads: 4}
    training: *training
  transformer-16-heads:
    arch: transformer
    directions: [en-de]
    model: {<<: *transformer, heads: 16}
    training: *training

contrastive:
  suites:
    lingeval97: lingeval97
    contrawsd: contrawsd
