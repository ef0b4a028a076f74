"""Debiasing methods that do not require a translation model."""
