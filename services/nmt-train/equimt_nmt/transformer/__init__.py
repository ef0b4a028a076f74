"""The Transformer for training. It operates on packed tokens and computes its own loss."""
