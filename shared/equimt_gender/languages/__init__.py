"""The rules and person nouns of each target language."""
