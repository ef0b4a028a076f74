"""Find the section of a study file that a key belongs to, for the error message about a misplaced key."""

from collections.abc import Iterator
from typing import Any, get_args, get_origin

from equimt.study.schema import Study
from equimt_core.settings import Settings
from equimt_embeddings.settings import EmbeddingSettings


def describe_key_location(key: str) -> str:
    """Return the location of `key`, such as "under training", or an empty string if no section has it."""
    paths = [*_iterate_key_paths(Study, ()), *_iterate_key_paths(EmbeddingSettings, ("embeddings",))]
    sections = [path[:-1] for path in paths if path[-1] == key]
    if () in sections:
        return "at the top level"
    return " or ".join(f"under {'.'.join(section)}" for section in sections)


def _iterate_key_paths(annotation: Any, section: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    if get_origin(annotation) is dict:
        yield from _iterate_key_paths(get_args(annotation)[1], (*section, "NAME"))
    elif type_arguments := get_args(annotation):
        for type_argument in type_arguments:
            yield from _iterate_key_paths(type_argument, section)
    elif isinstance(annotation, type) and issubclass(annotation, Settings):
        for name, field in annotation.model_fields.items():
            yield (path := (*section, field.alias or name))
            yield from _iterate_key_paths(field.annotation, path)
