"""Resolve ambiguous pronouns with a masked language model."""

from equimt_nmt.coreference.resolver import ModelResolver

__all__ = ["ModelResolver"]
