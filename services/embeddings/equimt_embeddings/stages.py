"""The stages of this service."""

from equimt_core.pipeline.stage import Stage
from equimt_embeddings.settings import EmbeddingSettings
from equimt_gender import wordlists

TRAIN = Stage(
    name="embeddings-train",
    version=1,
    settings=EmbeddingSettings,
    function="equimt_embeddings.train:run_stage",
    resources=wordlists.RESOURCES,
)
"""`text` -> `vectors/`, `training.json`. Options: `memory_gb`, `checkpoint_seconds`."""
