"""The reader interface. A format is a module with `read_units(request: ReadRequest) -> Iterator[TranslationUnit]`.

A reader yields the same units with and without `request.output`, records everything that it does not yield with
`request.record_skip`, and raises InputError for invalid input.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from equimt_core.errors import InputError
from equimt_core.io.archives import Opener, open_binary
from equimt_core.io.skipped_input import SkippedInput, SkipReason, record_skip
from equimt_core.language_codes import normalize_language_tag


class ReadOptions(NamedTuple):
    """User overrides for reading an input file. A value of None is detected by the reader."""

    encoding: str | None = None
    source_column: str | None = None
    """The name of a column or field, or its one-based number."""
    target_column: str | None = None


DEFAULT_OPTIONS = ReadOptions()


@dataclass(frozen=True)
class ReadRequest:
    """The arguments of a format reader: the input file, the language pair and the options."""

    path: Path
    source_language: str
    target_language: str
    output: Path | None = None
    """If set, the reader writes the file there after its last unit, with the edits made through `set_target`."""
    options: ReadOptions = DEFAULT_OPTIONS
    skipped: SkippedInput = field(default_factory=dict)
    opener: Opener = open_binary
    """The function that opens `path`, which may be a member of an archive that is already open."""

    def record_skip(self, reason: SkipReason, location: str, count: int = 1) -> None:
        """Record that `count` items at `location` were skipped for `reason`."""
        record_skip(self.skipped, reason, location, count)


class TranslationUnit(NamedTuple):
    """A source and target text of a bilingual file, with a callback that replaces the target."""

    source: str
    target: str
    location: str
    set_target: Callable[[str], None] | None
    """None if the file locks the target."""
    source_with_placeholders: str | None = None
    """`source` with `{id}` for each inline tag that represents a value, if the format has such tags."""


class LanguageMismatchError(InputError):
    """The file is valid, but does not have the requested languages."""


def is_reversed(
    request: ReadRequest, declared_source: str | None, declared_target: str | None, hint: str
) -> bool:
    """Return whether `declared_source` and `declared_target` are the languages of `request` in reverse order.

    Raise LanguageMismatchError, with a message that ends in `hint`, if they match neither direction.
    """

    def is_declared(*requested: str) -> bool:
        return all(
            not tag or normalize_language_tag(tag) == normalize_language_tag(code)
            for tag, code in zip((declared_source, declared_target), requested, strict=True)
        )

    if is_declared(request.source_language, request.target_language):
        return False
    origin = f" from {declared_source}" if declared_source else ""
    message = (
        f"{request.path} translates{origin} into {declared_target or 'an unnamed language'}, "
        f"not from {request.source_language} into {request.target_language}"
    )
    if not is_declared(request.target_language, request.source_language):
        raise LanguageMismatchError(f"{message}; {hint}")
    if request.output:
        raise InputError(f"{message}, and its source text is never rewritten")
    return True
