"""Read, clean, split and tokenize parallel text."""
