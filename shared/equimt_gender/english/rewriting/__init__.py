"""Rewrite the gendered words of English text."""
