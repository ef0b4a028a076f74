"""Neural model service: training, decoding and inference with pretrained models."""
