"""Resolve the arguments of commands and API functions to lines, suites, translations and resolvers."""
