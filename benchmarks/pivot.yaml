# Cross-lingual pivoting, Spanish to English: one base model, then the same updates with and without tags.
source: es
target: en

corpus:
  train: [../../shared/data/corpora/news-commentary/train.es.gz, ../../shared/data/corpora/news-commentary/train.en.gz]
  documents: true
  holdout: {dev: 1000, test: 40000} # fewer than one line in a hundred has "she" or "her"

tokenizer: {kind: sentencepiece, joint: true, source_vocabulary: 8000, target_vocabulary: 8000}
training: {steps: 3200, validate_every: 800}
decoding: {beam: 1}

variants:
  base: {optional: true}
  untagged:
    from: base
    training: &more {steps: 800, learning_rate: 0.004, muon_rate: 0.005, keep: last}
  pivot:
    from: base
    tags: pivot
    training: *more

suites: [gebiocorpus, dropped-subjects]
