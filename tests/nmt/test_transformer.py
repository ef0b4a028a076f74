"""The Transformer, dropout and optimiser, compared with reference implementations."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.nn import functional

from equimt_nmt.serialization import END_ID, NORM_EPSILON, START_ID, compute_position_encodings
from equimt_nmt.settings import TrainingHyperparameters
from equimt_nmt.training.optimizer import (
    compute_learning_rate_scale,
    compute_peak_learning_rate,
    orthogonalize_matrices,
)
from equimt_nmt.transformer import loss
from equimt_nmt.transformer.dropout import MASK_PERIOD, Dropout
from equimt_nmt.transformer.model import ForwardMode
from random_transformer import create_random_model
from support import copy_task

CPU = torch.device("cpu")
LENGTHS_STRATEGY = st.lists(st.tuples(st.integers(1, 9), st.integers(1, 9)), min_size=1, max_size=5)
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def compute_reference_loss(model, source, target, smoothing):
    """Return the loss of one pair, computed with torch's built-in attention and cross-entropy."""
    width, head_count = model.architecture.width, model.architecture.heads

    def embed_tokens(table, ids):
        return table[ids] * width**0.5 + torch.from_numpy(compute_position_encodings(len(ids), width))

    def apply_norm(layer, x):
        return functional.layer_norm(x, (width,), layer.weight, layer.bias, NORM_EPSILON)

    def compute_attention(*qkv, causal=False):
        head_tensors = (x.view(len(x), head_count, -1).transpose(0, 1) for x in qkv)
        return (
            functional.scaled_dot_product_attention(*head_tensors, is_causal=causal)
            .transpose(0, 1)
            .flatten(1)
        )

    def apply_layers(layers, x, memory=None):
        for layer in layers:
            self_attention, feed_forward = layer.attention, layer.feed_forward
            x = x + self_attention.out(
                compute_attention(
                    *self_attention.qkv(apply_norm(self_attention.norm, x)).chunk(3, 1),
                    causal=memory is not None,
                )
            )
            if memory is not None:
                cross_attention = layer.cross
                x = x + cross_attention.out(
                    compute_attention(
                        cross_attention.q(apply_norm(cross_attention.norm, x)),
                        *cross_attention.kv(memory).chunk(2, 1),
                    )
                )
            x = x + feed_forward.out(feed_forward.inner(apply_norm(feed_forward.norm, x)).relu())
        return x

    memory = apply_norm(
        model.encoder_norm, apply_layers(model.encoder, embed_tokens(model.source_embedding, source))
    )
    x = apply_norm(
        model.decoder_norm,
        apply_layers(model.decoder, embed_tokens(model.target_embedding, [START_ID, *target]), memory),
    )
    weight = model.target_embedding if model.architecture.tie_output else model.output_weight
    logits = functional.linear(x, weight, model.output_bias)
    return functional.cross_entropy(
        logits, torch.tensor([*target, END_ID]), label_smoothing=smoothing, reduction="sum"
    )


def compute_flat_gradient(model, value):
    return torch.cat(
        [gradient.flatten().cpu() for gradient in torch.autograd.grad(value, list(model.parameters()))]
    )


@settings(max_examples=15)
@given(LENGTHS_STRATEGY, st.booleans(), st.sampled_from([0.0, 0.1]))
def test_packed_batch_loss_and_gradient_match_the_per_pair_reference(lengths, tied, smoothing):
    model, pairs = (
        create_random_model(tie_output=tied, bias=not tied),
        copy_task.generate_random_pairs(lengths),
    )
    single_pairs = [pairs.select(np.array([index])) for index in range(len(pairs))]
    expected = sum(
        compute_reference_loss(model, pair.source.ids.tolist(), pair.target.ids.tolist(), smoothing)
        for pair in single_pairs
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(loss.CHUNK_ROWS, "cpu", 7)
        actual, _ = model(
            pairs, ForwardMode.create(torch.float32, CPU, TrainingHyperparameters(label_smoothing=smoothing))
        )
    torch.testing.assert_close(actual, expected)
    torch.testing.assert_close(
        compute_flat_gradient(model, actual), compute_flat_gradient(model, expected), atol=2e-4, rtol=1e-3
    )


@pytest.mark.parametrize(
    ("device", "dtype", "compiled"),
    [
        ("cpu", torch.bfloat16, False),
        pytest.param("cuda", torch.float32, False, marks=needs_gpu),
        pytest.param("cuda", torch.bfloat16, False, marks=needs_gpu),
        pytest.param("cuda", torch.bfloat16, True, marks=needs_gpu),
    ],
)
def test_gpu_bfloat16_and_compiled_paths_match_cpu_float32(device, dtype, compiled):
    model, training = create_random_model(width=64), TrainingHyperparameters()
    pairs = copy_task.generate_random_pairs(np.random.default_rng(0).integers(1, 150, (12, 2)))
    expected, _ = model(pairs, ForwardMode.create(torch.float32, CPU, training))
    expected_gradient = compute_flat_gradient(model, expected)
    model.to(device)
    for layer in (*model.encoder, *model.decoder) if compiled else ():
        layer.compile(dynamic=True)
    actual, _ = model(pairs, ForwardMode.create(dtype, torch.device(device), training))
    assert actual.item() == pytest.approx(expected.item(), rel=0.01)
    assert (compute_flat_gradient(model, actual) - expected_gradient).norm() < 0.08 * expected_gradient.norm()


def test_dropout_masks_have_the_expected_rate_per_column_and_are_independent():
    dropout = Dropout(0.25, 1, torch.float32, CPU)
    torch.manual_seed(1)
    first, second = (dropout.sample_mask(MASK_PERIOD // 32, 64) for _ in range(2))
    assert first.unique().tolist() == pytest.approx([0, 4 / 3])
    assert (first.mean(0) - 1).abs().max() < 0.02
    assert ((first == 0) & (second == 0)).float().mean().item() == pytest.approx(0.25**2, abs=0.003)


def test_dropout_mask_is_independent_of_previously_requested_sizes():
    fresh, used = (Dropout(0.5, 1, torch.float32, CPU) for _ in range(2))
    used.sample_mask(3 * MASK_PERIOD)
    masks = []
    for dropout in (fresh, used):
        torch.manual_seed(5)
        masks.append(dropout.sample_mask(MASK_PERIOD))
    assert torch.equal(*masks)


@pytest.mark.parametrize("shape", [(2, 160, 640), (2, 640, 160)])
def test_orthogonalization_preserves_singular_vectors_and_maps_singular_values_near_1(shape):
    matrices = torch.randn(shape, generator=torch.Generator().manual_seed(1))
    left_vectors, _, right_vectors = torch.linalg.svd(matrices, full_matrices=False)
    singular_value_matrix = (
        left_vectors.mT @ orthogonalize_matrices(matrices, torch.float32) @ right_vectors.mT
    )
    assert (singular_value_matrix - torch.eye(160)).abs().max() < 0.3


def test_three_iterations_reduce_the_condition_number_and_keep_singular_values_below_2():
    singular_values = torch.logspace(0, -2, 64)
    actual = orthogonalize_matrices(singular_values.diag()[None], torch.float32)[0].diagonal()
    assert actual.max() / actual.min() < 10
    assert actual.max() < 2


@pytest.mark.parametrize("step", [1, 4000, 8000, 200_000])
def test_noam_schedule_matches_the_published_formula(step):
    training = TrainingHyperparameters(schedule="noam", learning_rate=2, warmup=8000, steps=200_000)
    expected = 2 * 512**-0.5 * min(step**-0.5, step * 8000**-1.5)
    assert compute_peak_learning_rate(training, 512) * compute_learning_rate_scale(
        training, step
    ) == pytest.approx(expected)
