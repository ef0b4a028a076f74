"""Debias parallel corpora with a generated gender-balanced set or counterfactual augmentation."""
