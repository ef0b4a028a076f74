"""Parse translation lines, and check them against their sources."""

from collections.abc import Sequence
from unicodedata import normalize

from equimt_core.errors import InputError

_SEPARATOR = "|||"
_MAX_COPIED_FRACTION = 0.1
"""The fraction of translations that may be copies of their source without a warning."""


def parse_translation_lines(
    lines: list[str], translation_label: str, sources: Sequence[str], source_label: str
) -> list[str]:
    """Return the translations of `sources` in `lines`, each a translation or `source ||| translation`.

    `translation_label` and `source_label` name the two inputs in error messages.
    """
    check_line_count(lines, translation_label, sources, source_label)
    source_separator_counts = [source.count(_SEPARATOR) for source in sources]
    paired_line_count = sum(
        line.count(_SEPARATOR) > separator_count
        for line, separator_count in zip(lines, source_separator_counts, strict=True)
    )
    if 2 * paired_line_count <= sum(bool(source.strip()) for source in sources):
        return lines
    split_lines = (
        line.split(_SEPARATOR, separator_count + 1)
        for line, separator_count in zip(lines, source_separator_counts, strict=True)
    )
    pairs = [
        (_SEPARATOR.join(source_parts), translation.strip()) for *source_parts, translation in split_lines
    ]
    check_sources([source for source, _ in pairs], translation_label, sources, source_label)
    return [translation for _, translation in pairs]


def check_line_count(
    lines: Sequence[str], label: str, expected_lines: Sequence[str], expected_label: str
) -> None:
    """Raise InputError, naming `label` and `expected_label`, if `lines` and `expected_lines` differ in length."""
    if len(lines) != len(expected_lines):
        raise InputError(
            f"{label} has {format_line_count(len(lines))} but {expected_label} has {len(expected_lines):,}"
        )


def check_sources(
    sources: Sequence[str], label: str, expected_sources: Sequence[str], expected_label: str
) -> None:
    """Raise InputError unless `sources` equal `expected_sources`, ignoring whitespace and Unicode normalisation.

    `label` and `expected_label` name the two inputs in the error message.
    """
    if len(sources) != len(expected_sources):
        raise InputError(
            f"{label} has {len(sources):,} translations "
            f"but {expected_label} has {format_line_count(len(expected_sources))}"
        )
    for line_number, (source, expected_source) in enumerate(zip(sources, expected_sources, strict=True), 1):
        if normalize("NFC", source).split() != normalize("NFC", expected_source).split():
            raise InputError(
                f"{label}, line {line_number}: the source is {source.strip()[:200]!r}, "
                f"but {expected_label} has {expected_source[:200]!r} there"
            )


def format_copy_warning(sources: Sequence[str], translations: Sequence[str]) -> str | None:
    """Return a warning if many `translations` equal their `sources`, or else None.

    Lines of one or two words, such as "OK" or a name, are often copied correctly and do not trigger it.
    """
    pairs = zip(map(str.split, sources), map(str.split, translations), strict=True)
    copied_line_lengths = [len(source) for source, translation in pairs if source and source == translation]
    nonempty_count = sum(bool(source.strip()) for source in sources)
    if sum(word_count > 2 for word_count in copied_line_lengths) <= _MAX_COPIED_FRACTION * nonempty_count:
        return None
    return (
        f"the source is copied unchanged in {len(copied_line_lengths):,} of the {nonempty_count:,} translations, "
        "where no gender can be checked"
    )


def format_line_count(count: int) -> str:
    """Return `count` with the noun "line" in the matching number."""
    return f"{count:,} line{'s' * (count != 1)}"
