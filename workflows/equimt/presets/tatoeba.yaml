# The six variants on 118,964 real sentence pairs from Tatoeba (CC BY 2.0), sized for a laptop.
source: en
target: es

corpus:
  train: catalogue:formats/spa-eng.zip
  holdout: {dev: 1000, test: 2000}

tokenizer: {kind: word, source_vocabulary: 8000, target_vocabulary: 12000}
embeddings: {min_count: 2}
model: {layers: 2, width: 128, feed_forward: 512, heads: 4}
training: {steps: 2000, batch_tokens: 2048, validate_every: 200}

variants:
  none: {}
  glove: {vectors: glove}
  debiased: {vectors: glove, debias: hard}
  debiased-enc: {vectors: glove, debias: hard, side: encoder}
  gn-glove: {vectors: gn-glove}
  gn-glove-enc: {vectors: gn-glove, side: encoder}

seeds: [1]
suites: [occupations]
report: {public_sets: true}
