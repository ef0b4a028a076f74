"""WinoBias and Winogender as tests for any pronoun coreference resolver."""
