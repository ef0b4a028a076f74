"""Fixtures shared by all test directories."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from equimt_core.pipeline.stage import StageContext
from support import minio_process
from support.monitoring_servers import prometheus, pushgateway  # noqa: F401
from support.processes import ROOT

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


def pytest_make_parametrize_id(val, argname):
    """Identify bytes parameters by `argname`.

    Compressed bytes contain a timestamp, and parallel workers need identical test IDs.
    """
    return argname if isinstance(val, bytes) else None


@pytest.fixture(scope="session")
def skip_or_fail():
    """A function to call when a server or data directory is missing. It skips the test, or fails it in CI."""
    return pytest.fail if os.environ.get("CI") else pytest.skip


@pytest.fixture(scope="session")
def data(skip_or_fail):
    """The local copy of the public data: EQUIMT_DATA, or shared/data next to the checkout."""
    directory = Path(os.environ.get("EQUIMT_DATA") or ROOT.parent / "shared" / "data").resolve()
    if not directory.is_dir():
        skip_or_fail("no public data: set EQUIMT_DATA")
    return directory


@pytest.fixture(scope="session")
def cases(data):
    """The directory of small edge-case inputs on which other tools fail."""
    return data.parent / "cases"


@pytest.fixture(scope="session")
def cli():
    """A function that runs `equimt` in a subprocess and asserts that its exit code is `code`."""

    def run_command(*arguments, code=0, stdin=None, env=None, cwd=None):
        result = subprocess.run(
            [sys.executable, "-m", "equimt", *map(str, arguments)],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            env=os.environ | {name: str(value) for name, value in (env or {}).items()},
            cwd=cwd,
        )
        assert result.returncode == code, result.stderr
        assert "Traceback" not in result.stderr, result.stderr
        return result

    return run_command


@pytest.fixture(scope="session")
def make_context(tmp_path_factory):
    """A factory for a StageContext with new output and scratch directories, for calling a stage function directly."""

    def create_context(inputs=None, **fields):
        directories = {name: tmp_path_factory.mktemp(name) for name in ("output", "scratch")}
        return StageContext(inputs=inputs or {}, **directories, **{"threads": 1, **fields})

    return create_context


@pytest.fixture(scope="session")
def shared_minio(skip_or_fail, tmp_path_factory):
    """A MinIO server that the whole test session shares."""
    if not minio_process.MINIO_EXECUTABLE:
        skip_or_fail(minio_process.NOT_INSTALLED_MESSAGE)
    with minio_process.MinioProcess(tmp_path_factory.mktemp("minio")) as server:
        yield server


@pytest.fixture(scope="session")
def minio_server(shared_minio):
    """The environment variables for connecting to a real MinIO server on loopback."""
    return shared_minio.environment


@pytest.fixture
def bucket(shared_minio, monkeypatch):
    """The URL of a store in a new bucket, with the environment variables set to access it."""
    for variable, value in shared_minio.environment.items():
        monkeypatch.setenv(variable, value)
    return f"s3://{shared_minio.create_bucket()}/a/prefix"
