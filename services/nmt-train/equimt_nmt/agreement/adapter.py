"""The adapter's file format, and how it combines with the pretrained encoder's tensors.

An adapter holds, under the encoder's own tensor names, `NAME.lora_a` and `NAME.lora_b` for each linear layer
(Hu et al. 2021), and replacements for the biases, the layer norms and the token type embedding. It also holds
the two heads. Its metadata has the script head's classes and the encoder's attention head count.
"""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save_file

ADAPTER_FILE = "adapter.safetensors"
WORD_EMBEDDING = "embeddings.word_embeddings.weight"
POSITION_EMBEDDING = "embeddings.position_embeddings.weight"
TYPE_EMBEDDING = "embeddings.token_type_embeddings.weight"
LAYER_NORM_EPSILON = 1e-12

QUERY_KEY_VALUE = ("attention.self.query", "attention.self.key", "attention.self.value")
LINEAR_LAYERS = (*QUERY_KEY_VALUE, "attention.output.dense", "intermediate.dense", "output.dense")


class Adapter(NamedTuple):
    """The trained tensors, the classes of the script head, and the encoder's attention head count."""

    tensors: Mapping[str, np.ndarray]
    scripts: list[str]
    head_count: int


def count_layers(tensor_names: Iterable[str]) -> int:
    """Return the number of encoder layers that occur in `tensor_names`."""
    return len({name.split(".")[2] for name in tensor_names if name.startswith("encoder.layer.")})


def write_adapter(file: Path, adapter: Adapter) -> None:
    """Write `adapter` to the safetensors `file` as float16."""
    settings = json.dumps({"scripts": adapter.scripts, "head_count": adapter.head_count})
    tensors = {name: np.ascontiguousarray(tensor, np.float16) for name, tensor in adapter.tensors.items()}
    save_file(tensors, file, {"settings": settings})


def read_adapter(file: Path) -> Adapter:
    """Read the adapter in the safetensors `file` as float32."""
    with safe_open(file, "numpy") as stream:
        settings: dict[str, Any] = json.loads(stream.metadata()["settings"])
        tensors = {name: stream.get_tensor(name).astype(np.float32) for name in stream.keys()}  # noqa: SIM118
    return Adapter(tensors, **settings)
