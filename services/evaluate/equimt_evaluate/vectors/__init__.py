"""Metrics of gender bias in word vectors, and of the loss of quality from debiasing."""
