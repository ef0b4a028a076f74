"""The torch engine: batches, optimiser, loop, checkpoints and data-parallel launch."""
