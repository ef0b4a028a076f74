"""Static checks of the container images, without building them."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions, requires
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
EXTRAS = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
IMAGE_DIRECTORIES = [
    ROOT / "workflows",
    *sorted(file.parent for file in ROOT.glob("services/*/requirements.txt")),
]
# Imported only if installed (triton), or only in the OpenNMT-py image.
OPTIONAL_MODULES = {"triton", "onmt"}
# shared/ imports each of these modules only when the corresponding function is called.
LAZY_IMPORT_TRIGGERS = {"sentencepiece": "load_tokenizer", "pyarrow": "read_pairs"}


def resolve_distributions(requirement_lines):
    """Return the distributions that `requirement_lines` install, including transitive dependencies."""
    distributions, pending = (
        set(),
        [Requirement(line) for line in requirement_lines if line and not line.startswith("#")],
    )
    while pending:
        requirement = pending.pop()
        if (name := canonicalize_name(requirement.name)) not in distributions:
            distributions.add(name)
            dependencies = map(Requirement, requires(name) or ())
            extras = [{"extra": extra} for extra in ("", *requirement.extras)]
            pending += [
                dependency
                for dependency in dependencies
                if not dependency.marker or any(map(dependency.marker.evaluate, extras))
            ]
    return distributions


def collect_third_party_imports(directory):
    names = set()
    for file in directory.glob("equimt*/**/*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                modules = (
                    [node.module]
                    if isinstance(node, ast.ImportFrom)
                    else [alias.name for alias in node.names]
                )
                names |= {module.partition(".")[0] for module in modules}
        if directory.name == "shared":
            names -= LAZY_IMPORT_TRIGGERS.keys()
        else:
            names |= {
                name
                for name, function_name in LAZY_IMPORT_TRIGGERS.items()
                if function_name in file.read_text("utf-8")
            }
    return {
        name for name in names - sys.stdlib_module_names - OPTIONAL_MODULES if not name.startswith("equimt")
    }


def test_each_image_installs_every_module_that_its_code_imports():
    providers, missing_modules = packages_distributions(), {}
    for directory in [ROOT / "shared", *IMAGE_DIRECTORIES]:
        files = {ROOT / "shared" / "requirements.txt", directory / "requirements.txt"}
        lines = [line for file in files for line in file.read_text().splitlines()]
        installed = resolve_distributions(lines + EXTRAS["hub"] * (directory.name == "nmt-train"))
        for name in collect_third_party_imports(directory):
            if installed.isdisjoint(map(canonicalize_name, providers.get(name, ()))):
                missing_modules.setdefault(directory.name, []).append(name)
    assert missing_modules == {}


def test_training_image_installs_the_hub_extra():
    match = re.search(r"image.sh requirements (.+)", (ROOT / "services/nmt-train/Dockerfile").read_text())
    assert re.findall(r'"(.+?)"', match[1]) == EXTRAS["hub"]


@pytest.mark.parametrize("directory", IMAGE_DIRECTORIES[1:], ids=lambda directory: directory.name)
def test_dockerfiles_share_a_common_prefix_for_layer_reuse(directory):
    def read_dockerfile_prefix(directory):
        text = (directory / "Dockerfile").read_text()
        return text[text.index("ARG") : text.index("image.sh shared")].replace(" AS torch", "")

    assert read_dockerfile_prefix(directory) == read_dockerfile_prefix(IMAGE_DIRECTORIES[0])
