"""Find the segment that a row of the user's gender table refers to."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property

from equimt_core.errors import InputError

_LOCATION_PARTS = ("file", "sheet", "unit", "segment", "row")
"""The parts of a location. Each may have its own column."""
_SUPPORTED_COLUMNS = ("place", "line", *_LOCATION_PARTS)
_COLUMN_NAME_STEMS = (
    *(*_SUPPORTED_COLUMNS, "", "seg", "trans-unit", "translation unit", "tu", "string", "pair", "key"),
    *("location", "position", "where", "línea", "unidad", "segmento", "fila"),
)
_COLUMN_NAME_SUFFIXES = ("", "s", " id", " no", " no.", " nr", " num", " number", " #", " index", " name")
_UNSUPPORTED_COLUMNS = {
    (stem + suffix).strip() for stem in _COLUMN_NAME_STEMS for suffix in _COLUMN_NAME_SUFFIXES
} - {"", "s", "name", *_SUPPORTED_COLUMNS}
"""These names are rejected, because ignoring such a column would apply its row to every segment."""
LOCATION_COLUMNS = (*_SUPPORTED_COLUMNS, *sorted(_UNSUPPORTED_COLUMNS))


class SegmentLookup:
    """An index from location parts to 1-based line numbers."""

    def __init__(self, locations: Sequence[str]) -> None:
        """Store `locations`, one per segment. A location is empty for a line of plain text."""
        self._locations = [
            location or f"line {line_number}" for line_number, location in enumerate(locations, 1)
        ]

    def find_line_numbers(
        self, record: Mapping[str, str], entity_lines: set[int], error_context: str
    ) -> set[int] | None:
        """Return the lines among `entity_lines` that `record` refers to, or None if it specifies no segment.

        Raise InputError with `error_context` unless exactly one segment matches.
        """
        entity, example = repr(record["entity"]), repr(self._locations[min(entity_lines, default=1) - 1])
        parts = self._parse_location(record, example, error_context)
        scopes = [self._lines_by_part[part] for part in parts]
        if record["line"]:
            line_number = self._parse_line_number(record["line"], error_context)
            if not parts:
                self._check_segment_number(line_number, entity_lines, error_context)
            parts.append(f"line {line_number}")
            scopes.append({line_number})
        if not scopes:
            return None
        line_numbers = set.intersection(*sorted([entity_lines, *scopes], key=len))
        if not line_numbers:
            hint = f"; it is at {example}" if entity_lines else ""
            raise InputError(f"{error_context}: {entity} is not in {', '.join(parts)} of the source{hint}")
        self._check_unique_segment(line_numbers, entity, error_context)
        return line_numbers

    def _parse_location(self, record: Mapping[str, str], example: str, error_context: str) -> list[str]:
        """Return the location parts in `record`. Raise InputError, with `example`, if a column or part is unknown."""
        advice = f"put the segment's location, as findings report it, in a `place` column, such as {example}"
        if unsupported_columns := sorted(name for name in _UNSUPPORTED_COLUMNS if record[name]):
            raise InputError(
                f"{error_context}: unsupported column {unsupported_columns[0]!r}; remove it, or {advice}"
            )
        parts = _split_location(record["place"])
        parts += [self._normalize_part(kind, record[kind]) for kind in _LOCATION_PARTS if record[kind]]
        if not all(part in self._lines_by_part for part in parts):
            raise InputError(f"{error_context}: no segment is at {', '.join(parts)!r}; {advice}")
        return parts

    def _check_segment_number(self, line_number: int, entity_lines: set[int], error_context: str) -> None:
        """Raise InputError if `line_number`, read as a physical line, is another segment among `entity_lines`.

        The physical lines of a bilingual file include its header and markup, so they differ from segment numbers.
        """
        if entity_lines & self._lines_by_part.get(f"line {line_number}", set()) - {line_number}:
            raise InputError(
                f"{error_context}: the `line` column is a segment number, but findings report file lines; "
                f"to select a file line, put 'line {line_number}' in a `place` column"
            )

    def _check_unique_segment(self, line_numbers: set[int], entity: str, error_context: str) -> None:
        """Raise InputError if `entity` matches several `line_numbers`."""
        first_location, *other_locations = dict.fromkeys(
            self._locations[line_number - 1] for line_number in sorted(line_numbers)
        )
        if other_locations:
            raise InputError(
                f"{error_context}: {entity} is both at {first_location!r} and at {other_locations[0]!r}; "
                "put one of these locations in a `place` column"
            )
        if len(line_numbers) > 1:
            raise InputError(
                f"{error_context}: {entity} is in {len(line_numbers)} segments at {first_location!r}; "
                f"add a `line` column with a segment number, such as {min(line_numbers)} or {max(line_numbers)}"
            )

    @cached_property
    def _lines_by_part(self) -> dict[str, set[int]]:
        line_numbers = defaultdict(set)
        for line_number, location in enumerate(self._locations, 1):
            for part in _split_location(location):
                line_numbers[part].add(line_number)
        return line_numbers

    def _normalize_part(self, kind: str, cell: str) -> str:
        """Return the location part for `cell`, which may be `7`, `unit 7` or `7.0`.

        Trados locations have a bare file name.
        """
        candidates = [*_split_location(cell)[:1], f"{kind} {cell}", f"{kind} {cell.removesuffix('.0')}"]
        return next(
            (candidate for candidate in candidates if candidate in self._lines_by_part), f"{kind} {cell}"
        )

    def _parse_line_number(self, cell: str, error_context: str) -> int:
        digits = cell.removesuffix(".0")  # pandas writes floats in a column that has empty cells
        if not (digits.isdecimal() and len(digits) < 20 and 1 <= int(digits) <= len(self._locations)):
            raise InputError(
                f"{error_context}: `line` value {cell!r} is not a number from 1 to {len(self._locations)}"
            )
        return int(digits)


def _split_location(location: str) -> list[str]:
    """Split `location` at commas and lower-case each keyword, as a spreadsheet may capitalise `unit`.

    IDs keep their case.
    """
    partitions = (part.strip().partition(" ") for part in location.split(",") if part.strip())
    return [kind.lower() + space + name for kind, space, name in partitions]
