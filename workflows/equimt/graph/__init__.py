"""Turn a study into tasks."""
