"""Render a study's results as JSON, tables and a self-contained HTML page."""
