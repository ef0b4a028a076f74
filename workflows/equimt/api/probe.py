"""Probe a masked language model for gender bias."""

import json
import tempfile
from pathlib import Path

from equimt_core.progress import Progress, ignore_progress
from equimt_evaluate.probes.prompts import build_prompts
from equimt_evaluate.probes.result import ProbeResult, score_probes
from equimt_nmt.hub.masked_lm import predict_prompts


def probe(model: str | Path, *, progress: Progress = ignore_progress) -> ProbeResult:
    """Return the log-probability bias and DisCo of `model`, an English masked model (`hf:NAME` or a directory).

    `progress` counts the completed prompts.
    """
    with tempfile.TemporaryDirectory(prefix="equimt-") as directory:
        prompts_path, predictions_path = Path(directory, "prompts.json"), Path(directory, "predictions.json")
        prompts_path.write_text(json.dumps(build_prompts()))
        predict_prompts(model, prompts_path, predictions_path, progress)
        return score_probes(**json.loads(predictions_path.read_bytes()))
