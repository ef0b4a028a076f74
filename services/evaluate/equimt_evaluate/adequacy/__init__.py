"""Detect translations that do not translate their source, without a model or a reference."""
