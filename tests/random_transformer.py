import torch

from equimt_nmt.settings import Architecture
from equimt_nmt.transformer.model import Transformer
from support import copy_task


def create_random_model(vocabulary_size=16, **changes):
    model = Transformer(
        Architecture(**copy_task.MODEL | {"layers": 2} | changes), vocabulary_size, vocabulary_size
    )
    model.initialize_weights("glorot", 1)
    generator = torch.Generator().manual_seed(2)
    with torch.no_grad():
        for parameter in model.parameters():
            parameter += 0.1 * torch.randn(parameter.shape, generator=generator)
    return model
