# The six variants at the paper's model size on one GPU, with 483,455 pairs in place of WMT13's 16.6M.
# The paper's schedule would not finish warming up on so little, so this uses the default recipe.
name: six-variants

corpus:
  train:
    - [../../shared/data/corpora/tatoeba/train.en.gz, ../../shared/data/corpora/tatoeba/train.es.gz]
    - [../../shared/data/corpora/news-commentary/train.en.gz, ../../shared/data/corpora/news-commentary/train.es.gz]
    - [../../shared/data/corpora/europarl-sample/train.en.gz, ../../shared/data/corpora/europarl-sample/train.es.gz]
    - [../../shared/data/corpora/ted-sample/train.en.gz, ../../shared/data/corpora/ted-sample/train.es.gz]
  dev: [catalogue:testsets/newstest2012.en, catalogue:testsets/newstest2012.es]
tests:
  newstest2013: [catalogue:testsets/newstest2013.en, catalogue:testsets/newstest2013.es]

tokenizer: {kind: word, source_vocabulary: 50000, target_vocabulary: 50000}
embeddings: {window: 15, min_count: 5, x_max: 10, epochs: 15}
model: {layers: 6, width: 512, feed_forward: 2048, heads: 8}
training:
  steps: 1200
  batch_tokens: 24576
  learning_rate: 0.004
  muon_rate: 0.01
  warmup: 100
  dropout: 0.1
  attention_dropout: 0.1
  validate_every: 200

variants:
  none: {}
  glove: {vectors: glove}
  debiased: {vectors: glove, debias: hard}
  debiased-enc: {vectors: glove, debias: hard, side: encoder}
  gn-glove: {vectors: gn-glove}
  gn-glove-enc: {vectors: gn-glove, side: encoder}

report: {public_sets: true, beside_paper: true}
