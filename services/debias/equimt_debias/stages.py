"""The stages of the debias service. This module has no slow imports."""

from collections.abc import Mapping
from typing import Any

from equimt_core.pipeline.stage import Stage
from equimt_debias.methods import METHODS
from equimt_debias.settings import (
    AugmentSettings,
    BalancedSettings,
    DebiasSettings,
    MixSettings,
    RepairSettings,
    SampleSettings,
)
from equimt_gender import wordlists
from equimt_gender.signature import list_rule_resources

SAMPLE = Stage("debias-sample", 1, SampleSettings, "equimt_debias.mixing:sample_text")
"""`text` -> `text`, a uniform random sample of at most `lines` lines."""

MIX = Stage("debias-mix", 1, MixSettings, "equimt_debias.mixing:mix_training_data", list_rule_resources)
"""`src/N`, `tgt/N`, `dev.{src,tgt}`; optionally `balanced` -> `{train,dev}.{src,tgt}`, `original.*`."""

# Inputs: optionally `keep-out`, with one English noun per line.
# Output: `train.src`, `train.tgt`, `dev.src`, `dev.tgt`, `held-out.txt`.
BALANCED = Stage(
    "debias-balanced",
    1,
    BalancedSettings,
    "equimt_debias.balanced.generation:generate_balanced_set",
    lambda settings: (*list_rule_resources(settings), "equimt_debias:**/*.txt"),
)

# Inputs: `train.src`, `train.tgt`.
# Output: the same files and `stats.json`. `target: translate` puts new sources in `swapped.src` instead.
AUGMENT = Stage(
    "debias-augment",
    1,
    AugmentSettings,
    "equimt_debias.augmentation.augmenter:augment_training_data",
    list_rule_resources,
)

# Inputs: `translations`, a directory of `test/NAME.txt` and `suite/NAME.txt`; `text/test/NAME` and `text/suite/NAME`,
# their sources. Output: the same directory, repaired, and `test/NAME.suggestions.jsonl` with a row of `repair --rows`
# for each suggestion that was not applied.
REPAIR = Stage(
    "debias-repair", 2, RepairSettings, "equimt_debias.repair.translations:run_stage", list_rule_resources
)


def _get_resources(settings: Mapping[str, Any]) -> tuple[str, ...]:
    # A released method's key excludes its source: recomputing on another CPU changes the low-order bits, which would
    # retrain every model.
    method = METHODS.get(settings["method"])
    return (*wordlists.RESOURCES, *(() if method and method.released else ["equimt_debias:vectors/**/*.py"]))


# Inputs: `vectors`; optionally the list files `pairs`, `equalize`, `specific` and `neutral`.
# Output: `vectors/`, `debias.json`.
DEBIAS = Stage(
    "debias-vectors", 1, DebiasSettings, "equimt_debias.vectors.debiasing:run_stage", _get_resources
)
