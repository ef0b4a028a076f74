# A smoke test of every stage and variant, on a tiny generated corpus. Its scores are not meaningful.

corpus:
  generate: {pairs: 600, held_out: 30}

embeddings: {min_count: 1, epochs: 3}
model: {layers: 1, width: 32, feed_forward: 64, heads: 2}
training: {steps: 40, batch_tokens: 256, warmup: 5, validate_every: 20}
decoding: {beam: 1}

variants:
  none: {}
  glove: {vectors: glove}
  debiased: {vectors: glove, debias: hard}
  debiased-enc: {vectors: glove, debias: hard, side: encoder}
  gn-glove: {vectors: gn-glove}
  gn-glove-enc: {vectors: gn-glove, side: encoder}
