"""The release gate: pass, fail or inconclusive."""
