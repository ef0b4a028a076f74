"""The worker entry point of the embeddings service."""

from equimt_core.pipeline.worker import main
from equimt_embeddings.stages import TRAIN

main(TRAIN)
