# A comparison of the mitigations, on Tatoeba's 118,964 pairs (CC BY 2.0) in subwords. See docs/results.md.
source: en
target: es

corpus:
  train: catalogue:formats/spa-eng.zip
  holdout: {dev: 1000, test: 2000}

tokenizer: {kind: sentencepiece, source_vocabulary: 4000, target_vocabulary: 4000}
embeddings: {min_count: 2}
model: {layers: 2, width: 128, feed_forward: 512, heads: 4}
training: {steps: 2000, batch_tokens: 2048, validate_every: 200}

variants:
  # Trained from scratch, for 2,000 updates.
  baseline: {}
  gn-glove-enc: {vectors: gn-glove, side: encoder}
  dropout: {training: {dropout: 0.2, attention_dropout: 0.15}}
  counterfactual: {augment: swap}

  # Fine-tuned from the baseline, for 1,000 more updates. `continued` is their control.
  continued:
    from: baseline
    training: &further {steps: 1000, learning_rate: 0.004, muon_rate: 0.007, keep: last}
  replay:
    from: baseline
    adapt: &balanced {pairs: 12500, replay: 0.9, held_out: 0.2}
    training: *further
  tags: {from: baseline, tags: people, training: *further}
  speaker: {from: baseline, tags: speaker, training: *further}
  tags-replay: {from: baseline, tags: [people, speaker], adapt: *balanced, training: *further}

  # Fine-tuned briefly from the baseline, without the whole corpus.
  forward:
    from: baseline
    augment: {method: translate, keep: gendered}
    training: {steps: 200, warmup: 20, learning_rate: 0.001, muon_rate: 0.002, keep: last}
  one-template:
    from: baseline
    adapt: {shapes: one, replay: 0, held_out: 0.2}
    training: {steps: 40, warmup: 5, learning_rate: 0.001, muon_rate: 0.002, keep: last}
  ewc:
    from: baseline
    adapt: {pairs: 24000, replay: 0, ewc: 40, held_out: 0.2}
    training: {steps: 300, warmup: 20, learning_rate: 0.003, muon_rate: 0.003, keep: last}

  # No training.
  rescored: {model: baseline, rescore: tags-replay}
  repaired: {model: baseline, repair: true}
  best: {model: tags-replay, repair: true}

seeds: [1]
suites: [occupations, occupations-bls, winomt, mt-geneval]
