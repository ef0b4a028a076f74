"""The worker entry point of the debias service."""

from equimt_core.pipeline.worker import main
from equimt_debias.stages import AUGMENT, BALANCED, DEBIAS, MIX, REPAIR, SAMPLE

main(DEBIAS, AUGMENT, BALANCED, SAMPLE, MIX, REPAIR)
