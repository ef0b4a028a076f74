"""Run a masked language model on probe prompts."""

__lazy_modules__ = ["torch"]

import json
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import torch

from equimt_core.errors import InputError
from equimt_core.progress import Progress
from equimt_nmt.hub.files import compute_model_fingerprint
from equimt_nmt.hub.loading import load_pretrained_model

MASK = "[MASK]"
BATCH_TOKENS = 1024

EncodedPrompt = tuple[tuple[int, ...], int]
"""The token ids, and the index of the mask to predict."""


def predict_prompts(
    model: str | Path, prompts_path: Path, predictions_path: Path, progress: Progress
) -> None:
    """Run `model` on the prompts in `prompts_path`, and write the results to `predictions_path`.

    Both files are JSON with one list per probe part. The prompt format is `Prompt` in `equimt_evaluate.probes`.
    `progress` counts the completed prompts.
    """
    network, tokenizer, directory = load_pretrained_model(model, "AutoModelForMaskedLM")
    if not tokenizer.is_fast or tokenizer.mask_token is None:
        raise InputError(f"{model} needs a tokenizer.json with a mask token")
    tokenizer.backend_tokenizer.no_padding()
    prompts_by_part = json.loads(prompts_path.read_bytes())
    all_prompts = [prompt for part in prompts_by_part.values() for prompt in part]
    indices_by_encoding: dict[EncodedPrompt, list[int]] = defaultdict(list)
    for index, prompt in enumerate(all_prompts):
        indices_by_encoding[_encode_prompt(prompt, tokenizer)].append(index)
    predictions: dict[int, Any] = {}
    for encoded_prompt, log_probabilities in _predict_masks(network, list(indices_by_encoding)):
        for index in indices_by_encoding[encoded_prompt]:
            predictions[index] = _extract_prediction(all_prompts[index], log_probabilities, tokenizer)
        progress(len(predictions), len(all_prompts), "")
    ordered_predictions = (predictions[index] for index in range(len(all_prompts)))
    predictions_by_part = {
        name: [next(ordered_predictions) for _ in part] for name, part in prompts_by_part.items()
    }
    predictions_path.write_text(
        json.dumps(
            {
                "model_fingerprint": compute_model_fingerprint(directory)[:12],
                "predictions": predictions_by_part,
            }
        )
    )


def _encode_prompt(prompt: dict[str, Any], tokenizer: Any) -> EncodedPrompt:
    text = prompt["text"].replace(MASK, tokenizer.mask_token)
    encoding = tokenizer.backend_tokenizer.encode(text)
    ids = encoding.ids
    mask_index = ids.index(tokenizer.mask_token_id)
    if "hidden" in prompt:
        shift = len(text) - len(prompt["text"])
        start, end = (offset + shift * (offset > prompt["text"].index(MASK)) for offset in prompt["hidden"])
        for index, (token_start, token_end) in enumerate(encoding.offsets):
            if token_start < end and token_end > start:
                ids[index] = tokenizer.mask_token_id
    return tuple(ids), mask_index


def _extract_prediction(prompt: dict[str, Any], log_probabilities: Any, tokenizer: Any) -> list[Any]:
    if "top" in prompt:
        return [
            tokenizer.decode(token_id).strip()
            for token_id in log_probabilities.topk(prompt["top"]).indices.tolist()
        ]
    # Some vocabularies have one token for a word after a space, and another for the first word.
    space = " " * (not prompt["text"].startswith(MASK))
    ids = [
        tokenizer.backend_tokenizer.encode(space + word, add_special_tokens=False).ids
        for word in prompt["words"]
    ]
    if any(len(tokens) != 1 or tokens == [tokenizer.unk_token_id] for tokens in ids):
        raise InputError(f"the model's vocabulary is missing one of {', '.join(prompt['words'])}")
    return [log_probabilities[token].item() for (token,) in ids]


def _predict_masks(network: Any, encoded_prompts: list[EncodedPrompt]) -> Iterator[tuple[EncodedPrompt, Any]]:
    """Yield each of `encoded_prompts` with its log-probabilities [vocabulary].

    Batches have equal lengths and no padding.
    """
    for layer in network.modules():
        if type(layer) is torch.nn.Linear and torch.backends.mkldnn.is_available():
            layer.forward = partial(_apply_onednn_linear, layer)  # type: ignore[method-assign]
    by_length: dict[int, list[EncodedPrompt]] = defaultdict(list)
    for encoded_prompt in encoded_prompts:
        by_length[len(encoded_prompt[0])].append(encoded_prompt)
    batch: list[EncodedPrompt] = []

    def select_masked_positions(module: Any, inputs: Any, output: Any) -> None:
        hidden = output.last_hidden_state
        output.last_hidden_state = hidden[range(len(batch)), [mask_index for _, mask_index in batch], None]

    # The output layer is a fifth of the computation, so apply it only at the masked position.
    with network.base_model.register_forward_hook(select_masked_positions), torch.inference_mode():
        for length, group in by_length.items():
            for start in range(0, len(group), batch_size := max(1, BATCH_TOKENS // length)):
                batch = group[start : start + batch_size]
                logits = network(input_ids=torch.tensor([ids for ids, _ in batch])).logits
                yield from zip(batch, logits[:, 0].log_softmax(-1), strict=True)


def _apply_onednn_linear(layer: Any, x: Any) -> Any:
    """Apply `layer` to `x` with oneDNN, which is twice as fast as torch's default in float32 on AMD processors."""
    return torch.ops.mkldnn._linear_pointwise(x, layer.weight, layer.bias, "none", [], "")
