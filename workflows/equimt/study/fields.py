"""Annotated field types for study files: names, language codes, locations and lists."""

import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from equimt_core.io.catalog import get_entry
from equimt_core.io.downloads import RemoteUrl, is_url
from equimt_core.task import FromCatalogue, FromFile
from equimt_nmt.hub.files import HUB_PREFIX

CATALOG_PREFIX = "catalogue:"


class YamlString(str):
    """A string from a study file, with the directory that relative paths are resolved against."""

    base_directory: Path
    implicit_value: bool | int | float
    """Set if YAML would resolve the text to this value, such as false for `no`."""


def _resolve_implicit_values(values: Any) -> Any:
    if not isinstance(values, dict):
        return values
    return {key: getattr(value, "implicit_value", value) for key, value in values.items()}


def _resolve_location(value: Any) -> Any:
    if not isinstance(value, str | Path):
        raise ValueError("expected a path, a URL, or catalogue:NAME")
    if str(value).startswith(CATALOG_PREFIX):
        get_entry(str(value).removeprefix(CATALOG_PREFIX))
        return str(value)
    if is_url(value):
        url = RemoteUrl.parse(value)
        if url.may_contain_secret:
            raise ValueError(
                f"{url} has a query string, which may be a credential and would be stored with the run. "
                "Remove it, use s3://BUCKET/KEY or ~/.netrc, or download the file first"
            )
        return "?".join(filter(None, [str(url), url.query]))
    return str(
        (value.base_directory if isinstance(value, YamlString) else Path.cwd()) / Path(value).expanduser()
    )


def create_input_source(location: str) -> FromFile | FromCatalogue:
    """Return the catalog or file input that `location` refers to."""
    if location.startswith(CATALOG_PREFIX):
        return FromCatalogue(name=location.removeprefix(CATALOG_PREFIX))
    return FromFile(path=location)


def ensure_list(value: Any) -> Any:
    """Return `value`, wrapped in a list unless it is a list or tuple."""
    return value if isinstance(value, list | tuple) else [value]


def ensure_scalar_list(value: Any) -> Any:
    """Return `value` as a list of numbers or names. Reject a comma, which is valid only in a path."""
    if isinstance(value, str) and "," in value:
        raise ValueError(f"write a list in brackets: [{value}]")
    return ensure_list(value)


def _validate_name(name: str) -> str:
    if not re.fullmatch("[a-z0-9]([a-z0-9-]{0,38}[a-z0-9])?", name):
        raise ValueError(
            f"{name!r} is not a valid name: use up to 40 lower-case letters, digits and inner hyphens"
        )
    return name


def _validate_language_code(code: str) -> str:
    if not re.fullmatch("[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8})*", code):
        raise ValueError(f"{code!r} is not a language code such as es or es-MX")
    return code


def is_pretrained_reference(parent: str) -> bool:
    """Return whether `parent` is `hf:NAME` or a path, rather than a variant name."""
    return parent.startswith((HUB_PREFIX, ".", "~")) or "/" in parent


def _resolve_parent(value: Any) -> Any:
    is_path = isinstance(value, Path) or (
        is_pretrained_reference(str(value)) and not str(value).startswith(HUB_PREFIX)
    )
    return _resolve_location(value) if is_path else value


Name = Annotated[str, Field(coerce_numbers_to_str=True), AfterValidator(_validate_name)]
"""A name that is valid in a path, a bucket and Kubernetes."""

LanguageCode = Annotated[str, AfterValidator(_validate_language_code)]
"""A language tag as written, including any region or script subtag."""

PartialSettings = Annotated[dict[str, Any], BeforeValidator(_resolve_implicit_values)]
"""A subset of a stage's settings, validated after the planner adds the remaining keys."""

Location = Annotated[str, BeforeValidator(_resolve_location)]
"""An absolute path, an http(s) or s3 URL, or `catalogue:NAME`."""

ParentModel = Annotated[str, Field(coerce_numbers_to_str=True), BeforeValidator(_resolve_parent)]
"""A variant's name, `hf:NAME` or an absolute path."""

ParallelFiles = Annotated[
    tuple[Location, ...], BeforeValidator(ensure_list), Field(min_length=1, max_length=2)
]
"""One bilingual file, or a source file and a target file."""
