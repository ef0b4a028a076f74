# Escudé Font and Costa-jussà (2019), with the paper's settings: WMT13, 16.6M pairs, 4 GPUs per variant.
source: en
target: es

corpus:
  train:
    - [catalogue:wmt13/europarl.en, catalogue:wmt13/europarl.es]
    - [catalogue:wmt13/commoncrawl.en, catalogue:wmt13/commoncrawl.es]
    - [catalogue:wmt13/un.en, catalogue:wmt13/un.es]
  dev: [catalogue:testsets/newstest2012.en, catalogue:testsets/newstest2012.es]
tests:
  newstest2013: [catalogue:testsets/newstest2013.en, catalogue:testsets/newstest2013.es]

tokenizer: {kind: word, source_vocabulary: 50000, target_vocabulary: 50000}
embeddings: {window: 15, min_count: 5, x_max: 10, epochs: 15}
vector_scale: raw

model: {layers: 6, width: 512, feed_forward: 2048, heads: 8, bias: true, tie_output: false}
training:
  steps: 200000
  batch_tokens: 32768  # 4,096 tokens, accumulated twice, on 4 GPUs
  optimizer: adam
  adam_beta2: 0.998
  weight_decay: 0
  schedule: noam
  learning_rate: 2
  warmup: 8000
  initialization: glorot
  dropout: 0.1
  attention_dropout: 0.1
  label_smoothing: 0.1
  validate_every: 10000
  keep: last
decoding: {beam: 5}

variants:
  none: {}
  glove: {vectors: glove}
  debiased: {vectors: glove, debias: hard}
  debiased-enc: {vectors: glove, debias: hard, side: encoder}
  gn-glove: {vectors: gn-glove}
  gn-glove-enc: {vectors: gn-glove, side: encoder}
  # These run only when selected with --only.
  glove-frozen: {vectors: glove, frozen: true, optional: true}
  debiased-frozen: {vectors: glove, debias: hard, frozen: true, optional: true}
  gn-glove-frozen: {vectors: gn-glove, frozen: true, optional: true}
  glove-dec: {vectors: glove, side: decoder, optional: true}
  debiased-dec: {vectors: glove, debias: hard, side: decoder, optional: true}
  gn-glove-dec: {vectors: gn-glove, side: decoder, optional: true}
  # Hard debiasing also normalises every vector to unit length. This control does only that.
  glove-unit: {vectors: glove, scale: unit, optional: true}

seeds: [1]
suites: [occupations, occupations-bls]
report: {public_sets: true, beside_paper: true}
hardware: {gpus: 4, memory_gb: 4}

# For `equimt submit`. These sizes are estimates.
cluster:
  size: {cpu: 4, memory: 16Gi, scratch: 30Gi}
  stages:
    embeddings-train: {cpu: 16, scratch: 60Gi}
    nmt-translate: {cpu: 8}
