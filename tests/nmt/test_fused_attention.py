"""The Triton attention kernels, compared with padded matrix products."""

import os

import numpy as np
import pytest
import torch

from equimt_nmt.transformer.attention import PaddedAttention
from equimt_nmt.transformer.dropout import Dropout
from support import copy_task

IS_INTERPRETED = bool(os.environ.get("TRITON_INTERPRET"))
pytestmark = pytest.mark.skipif(not (torch.cuda.is_available() or IS_INTERPRETED), reason="needs a GPU")
DEVICE, DTYPE = (
    (torch.device("cpu"), torch.float32) if IS_INTERPRETED else (torch.device("cuda"), torch.bfloat16)
)
HEADS, WIDTH = 2, 64
PAIRS = copy_task.generate_random_pairs([(1, 1), (32, 33), (70, 5), (9, 64), (31, 97)])
SOURCE_TOKEN_COUNT, TARGET_TOKEN_COUNT = len(PAIRS.source.ids), len(PAIRS.target.ids)
INPUT_SHAPES = {
    "attend_encoder": [(SOURCE_TOKEN_COUNT, 3)],
    "attend_decoder": [(TARGET_TOKEN_COUNT, 3)],
    "attend_cross": [(TARGET_TOKEN_COUNT, 1), (SOURCE_TOKEN_COUNT, 2)],
}


def create_attention(attention_class, dropout_rate, dtype):
    reference_tensor = torch.empty(0, device=DEVICE, dtype=dtype)
    return attention_class(
        PAIRS.source, PAIRS.target, HEADS, Dropout(dropout_rate, 1, dtype, DEVICE), reference_tensor
    ).prepare_layer()


def create_random_tensor(row_count, projection_count, seed):
    values = np.random.default_rng(seed).normal(size=(row_count, projection_count * WIDTH))
    return torch.from_numpy(values).to(DEVICE, DTYPE)


def compute_relative_error(actual, expected):
    return ((actual.float() - expected).norm() / expected.norm()).item()


@pytest.mark.parametrize("method_name", INPUT_SHAPES)
def test_fused_output_and_gradients_match_padded_attention(method_name):
    from equimt_nmt.transformer.fused_attention import FusedAttention

    results = []
    for attention_class, dtype in ((FusedAttention, DTYPE), (PaddedAttention, torch.float32)):
        inputs = [
            create_random_tensor(*shape, seed).to(dtype).requires_grad_()
            for seed, shape in enumerate(INPUT_SHAPES[method_name])
        ]
        output = getattr(create_attention(attention_class, 0, dtype), method_name)(*inputs)
        results.append(
            [output, *torch.autograd.grad(output, inputs, create_random_tensor(len(output), 1, 9).to(dtype))]
        )
    assert (
        max(compute_relative_error(actual, expected) for actual, expected in zip(*results, strict=True))
        < 0.01
    )


def test_forward_and_backward_use_the_same_dropout_mask():
    from equimt_nmt.transformer.fused_attention import FusedAttention

    # With one-hot values, the output equals the attention weights after dropout, which reveals the mask.
    pairs, head_size = copy_task.generate_random_pairs([(20, 40)]), WIDTH // HEADS
    q, k, output_gradient = (
        create_random_tensor(40, 1, 1),
        create_random_tensor(20, 1, 2),
        create_random_tensor(40, 1, 3),
    )
    kv = torch.cat([k, torch.eye(20, head_size).repeat(1, HEADS).to(k)], 1)
    inputs, float32_inputs = (
        [x.detach().to(dtype).requires_grad_() for x in (q, kv)] for dtype in (DTYPE, torch.float32)
    )
    fused = FusedAttention(pairs.source, pairs.target, HEADS, Dropout(0.5, 1, DTYPE, DEVICE), q)
    output = fused.prepare_layer().attend_cross(*inputs)
    mask = 2.0 * (output.view(40, HEADS, head_size)[..., :20].transpose(0, 1) != 0)
    assert 0.9 < mask.mean() < 1.1

    q, k, v = (
        x.view(len(x), HEADS, head_size).transpose(0, 1)
        for x in (float32_inputs[0], *float32_inputs[1].chunk(2, 1))
    )
    expected = (((q @ k.mT * head_size**-0.5).softmax(-1) * mask) @ v).transpose(0, 1).flatten(1)
    gradients = (
        torch.autograd.grad(output, inputs, output_gradient),
        torch.autograd.grad(expected, float32_inputs, output_gradient.float()),
    )
    assert (
        max(compute_relative_error(*pair) for pair in [(output, expected), *zip(*gradients, strict=True)])
        < 0.01
    )
