"""Fixtures that train on the toy task with OpenNMT-py."""

import pytest

from equimt_core.errors import InputError
from equimt_nmt.engines import train_model
from equimt_nmt.opennmt.environment import find_python
from equimt_nmt.settings import TrainSettings
from support import copy_task


@pytest.fixture(scope="session")
def opennmt_python(skip_or_fail):
    try:
        return find_python()
    except InputError as error:
        skip_or_fail(str(error))


@pytest.fixture(scope="session")
def toy_inputs(tmp_path_factory):
    return copy_task.prepare_training_inputs(tmp_path_factory.mktemp("toy"))


@pytest.fixture(scope="session")
def run_opennmt_training(opennmt_python, toy_inputs, make_context):
    """Return a function that trains on the toy task with OpenNMT-py, and returns the stage context."""

    def run(model=None, vectors=None, inputs=None, options=None, context_fields=None, **training):
        settings = TrainSettings(
            engine="opennmt",
            model=copy_task.MODEL | (model or {}),
            training=copy_task.TRAINING | training,
            vectors=vectors or {},
        )
        context = make_context(
            toy_inputs | (inputs or {}), options={"gpus": 0} | (options or {}), **(context_fields or {})
        )
        run.last_context = context
        train_model(settings, context)
        return context

    return run


@pytest.fixture(scope="session")
def rnn_context(run_opennmt_training):
    """The stage context of an RNN trained almost to convergence on the toy task."""
    return run_opennmt_training(
        {"kind": "rnn", "layers": 2}, steps=300, validate_every=100, learning_rate=0.03
    )
