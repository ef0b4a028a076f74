"""The training stage, which dispatches to the configured engine."""

import pkgutil

from equimt_core.pipeline.stage import StageContext
from equimt_nmt.gpu_errors import translate_gpu_errors
from equimt_nmt.settings import TrainSettings

ENGINES = {
    "torch": "equimt_nmt.training.launch:launch_training",
    "opennmt": "equimt_nmt.opennmt.engine:train_with_opennmt",
}


def train_model(settings: TrainSettings, context: StageContext) -> None:
    """Train a model on `context.inputs` with the engine named by `settings.engine`."""
    with translate_gpu_errors():
        pkgutil.resolve_name(ENGINES[settings.engine])(settings, context)
