"""Test the built container images. `make test-images` builds them and runs this module; `make test` does not."""

import json
import subprocess

import pytest
import yaml

import equimt
from equimt.api.cluster import Submission
from equimt.graph.planner import STAGES
from support import containers
from support.argo_driver import ArgoDriver

# For each image: its package, and the libraries of other images that it must not contain.
IMAGES = {
    "corpus": ("equimt_corpus", ["torch", "scipy", "hera"]),
    "embeddings": ("equimt_embeddings", ["torch", "scipy", "hera", "sentencepiece"]),
    "debias": ("equimt_debias", ["torch", "scipy", "hera", "sentencepiece"]),
    "evaluate": ("equimt_evaluate", ["torch", "hera"]),
    "nmt-train": ("equimt_nmt", ["onmt", "matplotlib", "hera"]),
    "opennmt": ("equimt_nmt", ["matplotlib", "hera"]),
    "workflows": ("equimt", ["torch", "scipy", "sentencepiece"]),
}


@pytest.fixture
def run_python_in_image(tmp_path):
    """A function that runs lines of Python in an image and returns the value of the last line."""

    def run_lines(image, *lines):
        code = "\n".join(["import json", *lines[:-1], f"print(json.dumps({lines[-1]}))"])
        command = containers.build_launch_command(image, ["python", "-c", code], {}, {"/tmp": tmp_path})
        return json.loads(subprocess.check_output(command))

    return run_lines


@pytest.mark.parametrize("image", IMAGES)
def test_image_contains_only_its_service_and_runs_unprivileged(run_python_in_image, image):
    package, forbidden_modules = IMAGES[image]
    if image != "workflows":
        forbidden_modules = [
            *forbidden_modules,
            *({other_package for other_package, _ in IMAGES.values()} - {package}),
        ]
    functions = [stage.function for stage in STAGES.values() if stage.service == package] or [
        "equimt.cli:main"
    ]
    result = run_python_in_image(
        image,
        "import importlib.util, os, pkgutil",
        f"for function in {functions}: pkgutil.resolve_name(function)",
        f"found = [name for name in {forbidden_modules} if importlib.util.find_spec(name)]",
        "[os.getuid(), bool(os.statvfs('/').f_flag & os.ST_RDONLY), found]",
    )
    assert result == [65532, True, []]


@pytest.mark.parametrize(
    "image, module, cache_expression",
    [
        ("embeddings", "numba.misc.appdirs", "AppDirs('numba', False).user_cache_dir"),
        ("evaluate", "matplotlib", "get_cachedir()"),
        ("nmt-train", "huggingface_hub.constants", "HF_HUB_CACHE"),
        ("nmt-train", "torch._inductor.runtime.cache_dir_utils", "cache_dir()"),
    ],
)
def test_library_cache_is_in_the_writable_directory(run_python_in_image, image, module, cache_expression):
    assert run_python_in_image(image, f"import {module}", f"{module}.{cache_expression}").startswith("/tmp/")


@pytest.mark.parametrize(
    "change, image, metadata_key",
    [({"engine": "opennmt"}, "opennmt", "engine"), ({"hardware.cpu_ranks": 2}, "nmt-train", "ranks")],
)
def test_opennmt_and_torchrun_train_in_their_images(
    bucket, minio_server, tmp_path, change, image, metadata_key
):
    change = change | {"cluster.size.cpu": 1, "cluster.gpu_size.cpu": 1}
    manifest = yaml.safe_load(Submission("smoke", store=bucket, only=["none"], changes=change).to_yaml())
    driver = ArgoDriver(manifest, minio_server, tmp_path).run()
    assert driver.phase == "Succeeded", driver.logs
    assert [f"/{image}:" in pod.image for pod in driver.pods if pod.gpu_count] == [True]
    metadata = equimt.open_run("latest", bucket).run_state.get_manifest("train/none/1").metadata
    assert metadata[metadata_key] == {"engine": "OpenNMT-py==3.5.1", "ranks": 2}[metadata_key]
