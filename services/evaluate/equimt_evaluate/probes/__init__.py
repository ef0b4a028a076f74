"""Gender bias probes for masked language models: the prompts, and the scoring of predictions."""
