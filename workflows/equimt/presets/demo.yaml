# The six variants on a generated corpus with a known gender skew. It needs no network.
source: en
target: es

corpus:
  generate: {pairs: 24000, skew: 0.9}
  # To use a custom corpus, list its files here. Paths are relative to this file.
  # train: [corpus.tsv, [more.en, more.es]]
  # dev: [dev.en, dev.es]
# tests:
#   news: [news.en, news.es]

tokenizer: {kind: word}
embeddings: {min_count: 2}
model: {layers: 2, width: 64, feed_forward: 256, heads: 4}
training: {steps: 400, batch_tokens: 1024, warmup: 30, validate_every: 50}

variants:
  none: {}
  glove: {vectors: glove}
  debiased: {vectors: glove, debias: hard}
  debiased-enc: {vectors: glove, debias: hard, side: encoder}
  gn-glove: {vectors: gn-glove}
  gn-glove-enc: {vectors: gn-glove, side: encoder}

seeds: [1]
suites: [occupations]
