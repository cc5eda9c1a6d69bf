# Every config key, with its neutral default. docs/configuration.md explains them.
$schema: https://json-schema.org/draft/2020-12/schema
type: object
additionalProperties: false
required: [name, directions, systems]
properties:
  name: {$ref: "#/$defs/name"}
  directions: {$ref: "#/$defs/directions"}
  seeds: {$ref: "#/$defs/seeds", default: [1]}
  corpus:
    type: object
    additionalProperties: false
    default: {}
    properties:
      train: {type: array, items: {$ref: "#/$defs/source"}, default: []}
      valid: {$ref: "#/$defs/set"}
      heldout: {$ref: "#/$defs/set"}
      max_heldout: {type: integer, minimum: 1}
      labels: {type: array, uniqueItems: true, items: {type: string, pattern: '^[^\s|"]+$', description: a name such as deprel}}
      test:
        type: object
        propertyNames: {$ref: "#/$defs/name"}
        additionalProperties: {$ref: "#/$defs/set"}
        default: {}
      max_words: {type: integer, minimum: 1, default: 250}
      max_ratio: {type: number, minimum: 1}
      max_pairs: {type: integer, minimum: 1}
      drop_duplicates: {type: boolean, default: false}
      seed: {type: integer, minimum: 0, default: 1}
  subwords:
    type: object
    additionalProperties: false
    default: {}
    properties:
      merges: {type: integer, minimum: 1, default: 32000}
      lowercase: {type: boolean, default: false}
  systems:
    type: object
    minProperties: 1
    propertyNames: {$ref: "#/$defs/name"}
    additionalProperties: {$ref: "#/$defs/system"}
  translation:
    type: object
    additionalProperties: false
    default: {}
    properties:
      beam: {type: integer, minimum: 1, default: 5}
  contrastive:
    type: object
    additionalProperties: false
    default: {}
    properties:
      normalization: {type: string, enum: [length, none], default: length}
      suites:
        type: object
        default: {}
        propertyNames: {$ref: "#/$defs/name"}
        additionalProperties:
          type: [string, object]
          additionalProperties: false
          properties:
            direction: {type: string, pattern: "^[a-z]{2,3}-[a-z]{2,3}$", description: a direction such as en-de}
            file: {$ref: "#/$defs/path"}
            source: {$ref: "#/$defs/path"}
            reference: {$ref: "#/$defs/path"}
            contrastive: {$ref: "#/$defs/path"}
            key: {$ref: "#/$defs/path"}
            type: {$ref: "#/$defs/name"}
  annotation:
    type: object
    default: {}
    propertyNames: {$ref: "#/$defs/language"}
    additionalProperties:
      type: object
      additionalProperties: false
      required: [parser]
      properties:
        parser: {type: string, enum: [spacy, stanza, corenlp, file, none]}
        path: {$ref: "#/$defs/path"}
        tagger_model: {type: string}
        parser_model: {type: string}
        lemmatizer: {type: string, enum: [auto, none], default: auto}
        max_words: {type: integer, minimum: 1, default: 250}
        shards: {type: integer, minimum: 1, default: 1}
  lexicons:
    type: object
    default: {}
    propertyNames: {$ref: "#/$defs/language"}
    additionalProperties: {$ref: "#/$defs/path"}
  neighbors:
    type: object
    additionalProperties: false
    default: {}
    properties:
      k: {type: integer, minimum: 1, default: 10}
      min_count: {type: integer, minimum: 1, default: 10}
      max_count: {type: integer, minimum: 1, default: 2000}
      search: {type: string, default: exact}    # its choices are the engines of search/engines.py
      recall: {type: number, exclusiveMinimum: 0, maximum: 1, default: 0.99}
      sample: {type: integer, minimum: 1}
      standardize: {type: boolean, default: false}
      shards: {type: integer, minimum: 1, default: 1}
      memory_mb: {type: integer, minimum: 50, default: 2000}
  states:
    type: object
    additionalProperties: false
    default: {}
    properties:
      dtype: {type: string, enum: [float32, float16], default: float32}
      unit: {type: string, enum: [token, word], default: token}
      pool: {type: string, enum: [mean, first, last], default: mean}
  downloads:
    type: object
    additionalProperties: false
    default: {}
    properties:
      cache: {$ref: "#/$defs/path"}
      mirror: {type: string, pattern: "^https?://", description: an http or https address}
      folder: {$ref: "#/$defs/path"}
      checksums:
        type: object
        default: {}
        additionalProperties:
          {type: string, pattern: "^([0-9a-f]{32}|[0-9a-f]{64})$", description: an md5 or sha256 digest in hex}
  device: {type: string, enum: [auto, cpu, gpu], default: auto}
  limits:
    type: object
    additionalProperties: false
    default: {}
    properties:
      threads: {type: integer, minimum: 1, default: 16}
      mem_mb: {type: integer, minimum: 500, default: 64000}
      runtime: {type: integer, minimum: 1, default: 1440}
  cluster:
    type: object
    additionalProperties: false
    default: {}
    properties:
      account: {type: string}
      partition: {type: string}
      gpu_partition: {type: string}
      gpu_model: {type: string}

$defs:
  name:
    type: string
    pattern: "^[A-Za-z0-9][A-Za-z0-9_.-]*$"
    description: letters, digits, '_', '.' and '-', starting with a letter or digit
  language: {type: string, pattern: "^[a-z]{2,3}$", description: a language code such as en}
  path: {type: string, minLength: 1}
  count: {type: integer, minimum: 1}
  directions:
    type: array
    minItems: 1
    uniqueItems: true
    items:
      type: string
      pattern: "^[a-z]{2,3}(-[a-z]{2,3})?$"
      description: a direction such as en-de, or one language such as en for an encoder alone
  seeds: {type: array, minItems: 1, uniqueItems: true, items: {type: integer, minimum: 0}}
  source:
    type: [string, object]
    additionalProperties: false
    properties: &source
      files: {type: object, propertyNames: {$ref: "#/$defs/language"}, additionalProperties: {$ref: "#/$defs/path"}}
      table: {$ref: "#/$defs/path"}
      columns: {type: object, propertyNames: {$ref: "#/$defs/language"}, additionalProperties: {type: string}}
      delimiter: {type: string, minLength: 1, maxLength: 1}
      quoted: {type: boolean}
      encoding: {type: string, default: utf-8}
      tokenized: {type: boolean, default: false}
  set:
    type: [integer, string, object, array]
    minimum: 1
    minItems: 1
    items: {$ref: "#/$defs/source"}
    additionalProperties: false
    properties: *source
  system:
    type: object
    additionalProperties: false
    properties:
      directions: {$ref: "#/$defs/directions"}
      seeds: {$ref: "#/$defs/seeds"}
      layers:
        type: array
        minItems: 1
        default: [top]
        items: {type: [integer, string], minimum: 0, pattern: "^(top|all)$", description: "a number, top or all"}
      arch: {type: string, enum: [lstm, transformer, convs2s]}
      model:
        type: object
        additionalProperties: false
        properties:
          embed_dim: {$ref: "#/$defs/count"}
          hidden_dim: {$ref: "#/$defs/count"}
          decoder_dim: {$ref: "#/$defs/count"}
          ffn_dim: {$ref: "#/$defs/count"}
          layers: {$ref: "#/$defs/count"}
          heads: {$ref: "#/$defs/count"}
          kernel: {$ref: "#/$defs/count"}
          dropout: {type: number, minimum: 0, exclusiveMaximum: 1}
          normalize_before: {type: boolean}
          tie_output: {type: boolean}
      training:
        type: object
        additionalProperties: false
        properties:
          lr: {type: number, exclusiveMinimum: 0, default: 0.001}
          schedule: {type: string, enum: [fixed, inverse_sqrt], default: fixed}
          warmup_updates: {type: integer, minimum: 0, default: 0}
          betas: {type: array, minItems: 2, maxItems: 2, items: {type: number, minimum: 0, exclusiveMaximum: 1}, default: [0.9, 0.999]}
          epsilon: {type: number, exclusiveMinimum: 0, default: 1.0e-8}
          clip_norm: {type: number, minimum: 0, default: 0}
          label_smoothing: {type: number, minimum: 0, exclusiveMaximum: 1, default: 0}
          loss_per: {type: string, enum: [token, sentence]}        # token if it is not set
          lr_decay: {type: number, exclusiveMinimum: 0, maximum: 1}  # 1 if it is not set
          batch_sentences: {$ref: "#/$defs/count"}
          batch_tokens: {$ref: "#/$defs/count"}
          validate_every: {$ref: "#/$defs/count", default: 1000}
          max_updates: {type: integer, minimum: 0}
          patience: {$ref: "#/$defs/count"}
          min_improvement: {type: number, minimum: 0}
          keep_updates: {type: array, uniqueItems: true, items: {type: integer, minimum: 0}, default: []}
          processes: {$ref: "#/$defs/count", default: 1}
          precision: {type: string, enum: [auto, mixed, float32], default: auto}
      control:
        type: object
        additionalProperties: false
        required: [of]
        properties:
          of: {$ref: "#/$defs/name"}
          update: {type: integer, minimum: 0, default: 0}
      decoder:
        type: object
        additionalProperties: false
        required: [of]
        properties:
          of: {$ref: "#/$defs/name"}
      allow_bad_input: {type: boolean}
      bundle: {type: array, minItems: 1, items: {$ref: "#/$defs/path"}}
      huggingface:
        type: object
        additionalProperties: false
        required: [model]
        properties:
          model: {$ref: "#/$defs/path"}
          revision: {type: string}
          prefix: {type: string, default: ""}
          dtype: {type: string, enum: [float32, bfloat16]}    # float32 if it is not set
          language_codes: {type: object, additionalProperties: {type: string}, default: {}}
      fairseq:
        type: object
        additionalProperties: false
        required: [checkpoint, source_dict, target_dict]
        properties:
          checkpoint: {$ref: "#/$defs/path"}
          source_dict: {$ref: "#/$defs/path"}
          target_dict: {$ref: "#/$defs/path"}
          bpe_codes: {$ref: "#/$defs/path"}
          sentencepiece_model: {$ref: "#/$defs/path"}
          target_sentencepiece_model: {$ref: "#/$defs/path"}
          lowercase: {type: boolean}        # if it is not set the dictionaries show it, and likewise the next
          moses_escapes: {type: boolean}
