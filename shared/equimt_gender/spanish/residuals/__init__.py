"""Check that a repair changes every word that agrees with a person."""

from equimt_gender.spanish.residuals.adjectives import assign_disagreeing_adjectives
from equimt_gender.spanish.residuals.assignment import assign_residual_words
from equimt_gender.spanish.residuals.context import MAX_TOKEN_DISTANCE

__all__ = ["MAX_TOKEN_DISTANCE", "assign_disagreeing_adjectives", "assign_residual_words"]
