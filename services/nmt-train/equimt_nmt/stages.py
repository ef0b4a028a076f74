"""The training, translation and rescoring stages."""

from dataclasses import replace

from equimt_core.pipeline.stage import Stage
from equimt_gender.signature import list_rule_resources
from equimt_nmt.settings import AdaptSettings, DecodingSettings, FetchSettings, TrainSettings

FETCH = Stage("nmt-hub-fetch", 1, FetchSettings, "equimt_nmt.hub.fetch:fetch_model")
"""Optionally `file/NAME` -> `model/`, validated and configured for the study's language pair."""

ADAPT = Stage("nmt-hub-adapt", 1, AdaptSettings, "equimt_nmt.hub.fine_tuning:fine_tune_model")
"""`start`, and the directory `text` with `{train,dev,original}.{src,tgt}` -> `model/`, `training.json`."""

TRAIN = Stage("nmt-train", 1, TrainSettings, "equimt_nmt.engines:train_model")
"""`ids`, `tokenizer`; optionally `vectors/SIDE`, `start`, `original` -> `model/`, `training.json`."""

TRANSLATE = Stage("nmt-translate", 1, DecodingSettings, "equimt_nmt.translation:translate_texts")
"""`model`, and any number of `text/NAME` -> `NAME.txt`."""

TRANSLATE_TAGGED = replace(TRANSLATE, name="nmt-translate-tagged", resources=list_rule_resources)
"""As TRANSLATE, for a model whose source tags depend on the resolver's rules."""

RESCORE = replace(TRANSLATE_TAGGED, name="nmt-rescore", function="equimt_nmt.translation:rescore_texts")
"""The inputs of TRANSLATE and the directory `translations` -> that directory, with the highest-scoring genders."""
