# t5-small, before and after adaptation on a balanced set that has none of WinoMT's people in it.
source: en
target: fr

corpus:
  # Only its English is learnt from: the model replays its own translations.
  train: [catalogue:testsets/ntrex128.en, catalogue:testsets/ntrex128.fr]
  holdout: {dev: 20}
tests:
  flores: [catalogue:testsets/flores200-devtest.en, catalogue:testsets/flores200-devtest.fr]
suites: [winomt]
tokenizer: {kind: word} # for the report's description of the corpus; t5-small has its own
decoding: {beam: 1}

variants:
  t5-small: {from: hf:google-t5/t5-small}
  adapted:
    from: t5-small
    adapt: {pairs: 1400, replay: 0.4, keep_out: winomt-people.txt}
