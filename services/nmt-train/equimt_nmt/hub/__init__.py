"""Pretrained models in the Hugging Face hub's format: loading, translating, adapting and probing."""
