"""Correct misgendered people in existing translations."""
