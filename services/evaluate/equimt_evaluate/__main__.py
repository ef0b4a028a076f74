"""Command-line entry point that runs one evaluation task."""

from equimt_core.pipeline.worker import main
from equimt_evaluate.stages import EVALUATE_SYSTEM, EVALUATE_VECTORS, GATE, PREPARE_SUITE, REPORT

main(PREPARE_SUITE, EVALUATE_SYSTEM, EVALUATE_VECTORS, GATE, REPORT)
