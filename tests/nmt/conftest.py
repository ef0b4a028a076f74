"""Fixtures that train on the toy task with the torch engine."""

import pytest

from equimt_nmt.engines import train_model
from support import copy_task


@pytest.fixture(scope="session")
def toy_inputs(tmp_path_factory):
    return copy_task.prepare_training_inputs(tmp_path_factory.mktemp("toy"))


@pytest.fixture(scope="session")
def run_training(toy_inputs, make_context):
    """Return a function that trains on the toy task, by default on the CPU, and returns the stage context."""

    def run(settings=None, inputs=None, options=None, **context_fields):
        options = {"gpus": 0, "precision": "float32"} | (options or {})
        context = make_context(toy_inputs | (inputs or {}), options=options, **context_fields)
        train_model(settings or copy_task.create_train_settings(), context)
        return context

    return run


@pytest.fixture(scope="session")
def converged_model(run_training):
    """The directory of a model trained to convergence on the toy task."""
    return (
        run_training(copy_task.create_train_settings(steps=900, warmup=20, validate_every=300)).output
        / "model"
    )
