"""The worker entry point of the corpus service."""

from equimt_core.pipeline.worker import main
from equimt_corpus.stages import CLEAN, ENCODE, GENERATE, PIVOT, TOKENIZE

main(GENERATE, CLEAN, TOKENIZE, ENCODE, PIVOT)
