"""Save converted weights as a checkpoint for `onmt_translate`. This script runs in OpenNMT-py's environment."""

import runpy
import sys
from pathlib import Path

from onmt.models import build_model_saver
from onmt.utils import Optimizer

driver, directory = runpy.run_path(sys.argv[1]), Path(sys.argv[2])
options = driver["read_options"](directory / "config.yaml")
model, vocabularies = driver["load_model"](options, directory / "weights.safetensors", -1)
saver = build_model_saver(options, options, model, vocabularies, Optimizer.from_opt(model, options), -1)
saver.save(options.train_steps)
