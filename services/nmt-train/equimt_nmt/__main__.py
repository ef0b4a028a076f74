"""Command-line entry point that runs one training or decoding task."""

from equimt_core.pipeline.worker import main
from equimt_nmt.stages import ADAPT, FETCH, RESCORE, TRAIN, TRANSLATE, TRANSLATE_TAGGED

main(TRAIN, TRANSLATE, TRANSLATE_TAGGED, RESCORE, FETCH, ADAPT)
