"""The model interface that the trainer requires."""

from torch import Tensor, nn

from equimt_nmt.settings import Architecture


class TrainableModel(nn.Module):
    """A model whose `forward(pairs, mode)` returns the summed label-smoothed loss and negative log-likelihood."""

    architecture: Architecture

    def get_compilable_layers(self) -> list[nn.Module]:
        """Return the layers to compile for a long GPU training run."""
        return []

    def split_into_matrices(self, name: str, weight: Tensor) -> Tensor:
        """Return `weight` as a view [count, rows, columns] of the matrices that Muon orthogonalises.

        `name` is the parameter's name.
        """
        return weight[None]
