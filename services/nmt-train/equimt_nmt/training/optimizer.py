"""Adam, Muon and their schedule. The state is a flat dict of tensors, so a checkpoint is one safetensors file.

torch.optim's classes are not used: building one imports the compiler (seconds, in every task), and its Muon
orthogonalises one matrix at a time, always in bfloat16.
"""

from collections import defaultdict

import torch
from torch import Tensor
from torch.optim.adam import adam

from equimt_nmt.model_protocol import TrainableModel
from equimt_nmt.settings import TrainingHyperparameters

MUON_MOMENTUM = 0.9
NEWTON_SCHULZ_COEFFICIENTS = (
    (8.287, -23.596, 17.300),
    (4.107, -2.948, 0.545),
    (3.949, -2.909, 0.552),
    (3.318, -2.488, 0.510),
    (2.300, -1.669, 0.419),
)
"""An odd quintic for each iteration, steepest first (the Polar Express, Amsel et al. 2025)."""


def compute_learning_rate_scale(training: TrainingHyperparameters, step: int) -> float:
    """Return the fraction of the peak learning rate at the 1-based `step`, under `training.schedule`."""
    warmup_steps = min(training.warmup, training.steps) if training.schedule == "linear" else training.warmup
    if step <= warmup_steps:
        return step / warmup_steps
    if training.schedule == "noam":
        return (warmup_steps / step) ** 0.5
    return min(1, (training.steps + 1 - step) / (training.steps / 2))


def compute_peak_learning_rate(training: TrainingHyperparameters, width: int) -> float:
    """Return Adam's peak learning rate for `training`.

    For the Noam schedule it is the factor divided by sqrt(`width` * warmup).
    """
    return training.learning_rate / ((width * training.warmup) ** 0.5 if training.schedule == "noam" else 1)


class Optimizer:
    """Adam for all trainable parameters of `model`, or Muon for its layer matrices and Adam for the rest."""

    def __init__(self, model: TrainableModel, training: TrainingHyperparameters, dtype: torch.dtype) -> None:
        self._model, self._training, self._dtype = model, training, dtype
        trainable = {
            name: parameter for name, parameter in model.named_parameters() if parameter.requires_grad
        }
        self._matrices = {
            name: parameter
            for name, parameter in trainable.items()
            if name.startswith(("encoder.", "decoder.")) and parameter.ndim == 2
        }
        self._muon_parameters = self._matrices if training.optimizer == "muon" else {}
        self._adam_parameters = {
            name: parameter for name, parameter in trainable.items() if name not in self._muon_parameters
        }
        self.state = {
            f"momentum/{name}": torch.zeros_like(parameter) for name, parameter in trainable.items()
        }
        self.state |= {
            f"square/{name}": torch.zeros_like(parameter) for name, parameter in self._adam_parameters.items()
        }
        self.state |= {
            f"steps/{name}": parameter.new_zeros(()) for name, parameter in self._adam_parameters.items()
        }

    @torch.no_grad()
    def step(self, step: int) -> None:
        """Update the parameters from their gradients, with the learning rates of the 1-based `step`."""
        training, learning_rate_scale = self._training, compute_learning_rate_scale(self._training, step)
        adam_rate = learning_rate_scale * compute_peak_learning_rate(training, self._model.architecture.width)
        matrix_rate = learning_rate_scale * training.muon_rate if self._muon_parameters else adam_rate
        if training.weight_decay:
            for matrix in self._matrices.values():
                matrix.mul_(1 - matrix_rate * training.weight_decay)
        adam(
            list(self._adam_parameters.values()),
            _get_gradients(self._adam_parameters),
            self._get_state("momentum", self._adam_parameters),
            self._get_state("square", self._adam_parameters),
            [],
            self._get_state("steps", self._adam_parameters),
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=training.adam_beta2,
            lr=adam_rate,
            weight_decay=0.0,
            eps=1e-9,
            maximize=False,
        )
        if self._muon_parameters:
            self._apply_muon_update(matrix_rate)

    def _apply_muon_update(self, learning_rate: float) -> None:
        """Apply orthogonalised Nesterov momentum (Jordan et al. 2024), batched over matrices of equal shape."""
        gradients, momenta = (
            _get_gradients(self._muon_parameters),
            self._get_state("momentum", self._muon_parameters),
        )
        for gradient, momentum in zip(gradients, momenta, strict=True):
            momentum.lerp_(gradient, 1 - MUON_MOMENTUM)
            gradient.lerp_(momentum, MUON_MOMENTUM)
        by_shape: dict[torch.Size, list[tuple[Tensor, Tensor]]] = defaultdict(list)
        for (name, weight), gradient in zip(self._muon_parameters.items(), gradients, strict=True):
            stack = self._model.split_into_matrices(name, weight)
            by_shape[stack.shape[1:]].append((stack, self._model.split_into_matrices(name, gradient)))
        for (rows, columns), members in by_shape.items():
            weights = [weight for weight, _ in members]
            updates = orthogonalize_matrices(torch.cat([gradient for _, gradient in members]), self._dtype)
            for matrices, update in zip(weights, updates.split(list(map(len, weights))), strict=True):
                matrices.add_(update, alpha=-learning_rate * max(1, rows / columns) ** 0.5)

    def _get_state(self, kind: str, parameters: dict[str, torch.nn.Parameter]) -> list[Tensor]:
        return [self.state[f"{kind}/{name}"] for name in parameters]


def _get_gradients(parameters: dict[str, torch.nn.Parameter]) -> list[Tensor]:
    return [parameter.grad for parameter in parameters.values() if parameter.grad is not None]


def orthogonalize_matrices(matrices: Tensor, dtype: torch.dtype) -> Tensor:
    """Return `matrices` [count, rows, columns] with singular values near 1, by Newton-Schulz iteration in `dtype`."""
    # A small matrix's singular values start closer together; at width 128, more than 3 iterations gained nothing.
    size = min(matrices.shape[1:])
    iteration_count = 3 if size <= 128 else 5
    is_tall = matrices.shape[1] > matrices.shape[2]
    x = (matrices / (1.02 * torch.linalg.vector_norm(matrices, dim=(1, 2), keepdim=True) + 1e-12)).to(dtype)
    for a, b, c in NEWTON_SCHULZ_COEFFICIENTS[:iteration_count]:
        gram = x.mT @ x if is_tall else x @ x.mT
        factor = torch.baddbmm(gram, gram, gram, beta=b, alpha=c)
        x = torch.baddbmm(x, x, factor, beta=a) if is_tall else torch.baddbmm(x, factor, x, beta=a)
    return x.float()
