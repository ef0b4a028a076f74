"""Remove absolute paths from the study that a report shows, because reports are shared."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any


def shorten_local_paths(study: Any) -> Any:
    """Return `study` with each absolute path truncated to its shortest suffix that no other path shares.

    The result starts with "./", so that a study file still reads it as a path and not as a variant's name.
    """
    paths = {text: PurePosixPath(text).parts[1:] for text in _find_absolute_paths(study)}
    replacements = {}
    for text, parts in paths.items():
        other_paths = set(paths.values()) - {parts}
        length = 1
        while length < len(parts) and any(other[-length:] == parts[-length:] for other in other_paths):
            length += 1
        replacements[text] = "./" + "/".join(parts[-length:])
    return _replace_strings(study, replacements)


def _find_absolute_paths(value: Any) -> Iterator[str]:
    if isinstance(value, str) and value.startswith("/"):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _find_absolute_paths(item)


def _replace_strings(value: Any, replacements: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _replace_strings(item, replacements) for key, item in value.items()}
    if isinstance(value, list):
        return [_replace_strings(item, replacements) for item in value]
    return replacements.get(value, value) if isinstance(value, str) else value
