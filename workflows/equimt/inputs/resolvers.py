"""Interpret the `resolver` argument: `rules`, `model`, `hf:NAME` or a model directory."""

from pathlib import Path

lazy from equimt_nmt.coreference.resolver import DEFAULT_MODEL, ModelResolver


def get_resolver_name(resolver: str | Path) -> str:
    """Return `resolver`, with `model` replaced by the default model's name."""
    return DEFAULT_MODEL if resolver == "model" else str(resolver)


def load_model_resolver(resolver: str | Path) -> ModelResolver | None:
    """Return the masked language model resolver that `resolver` names, or None for `rules`."""
    if resolver == "rules":
        return None
    return ModelResolver(DEFAULT_MODEL if resolver == "model" else resolver)
