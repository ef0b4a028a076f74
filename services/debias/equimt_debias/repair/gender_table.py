"""Read the user's gender table, whose rows apply to one segment or to all segments."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

from equimt_core.errors import InputError
from equimt_core.tables.reader import read_records
from equimt_debias.repair.segment_lookup import LOCATION_COLUMNS, SegmentLookup
from equimt_gender.lexicon import GENDER_LABELS, Gender, Span
from equimt_gender.tokens import Tokens

GenderOverridesByLine = dict[int, dict[Span, Gender | None]]
"""The overrides of each line, by 1-based line number."""
_Entity = tuple[str, ...]


def read_gender_table(
    path: Path, sources: Sequence[str], locations: Sequence[str], encoding: str | None = None
) -> GenderOverridesByLine:
    """Return the overrides that the table at `path` provides for `sources`, whose file locations are `locations`.

    The required columns are `entity` and `gender`. A row without a segment applies to every segment with its
    entity. `encoding` overrides the detected encoding.
    """
    rows = [
        (f"{path}, row {row_number}", _tokenize_entity(record["entity"]), record)
        for row_number, record in read_records(
            path, required=("entity", "gender"), optional=LOCATION_COLUMNS, encoding=encoding
        )
    ]
    if not rows:
        raise InputError(f"{path}: the gender table has no data rows")
    spans = _find_entity_spans({entity for _, entity, _ in rows if entity}, sources)
    entity_lines = {entity: set(line_numbers) for entity, line_numbers in spans.items()}
    segment_lookup = SegmentLookup(locations)
    gender_by_scope: dict[tuple[_Entity, int | None], Gender | None] = {}
    for error_context, entity, record in rows:
        gender = _parse_gender(record["gender"], error_context)
        if not entity:
            raise InputError(f"{error_context}: the `entity` value is empty")
        line_numbers = segment_lookup.find_line_numbers(record, entity_lines[entity], error_context)
        if not entity_lines[entity]:
            raise InputError(f"{error_context}: {record['entity']!r} is not in any line of the source")
        if any(
            gender_by_scope.setdefault((entity, line_number), gender) != gender
            for line_number in line_numbers or [None]
        ):
            raise InputError(
                f"{error_context}: {record['entity']!r} has a conflicting gender in an earlier row"
            )
    genders: GenderOverridesByLine = {}
    # a row for one segment overrides a global row
    for entity, line_scope in sorted(gender_by_scope, key=lambda key: key[1] is not None):
        for line_number in spans[entity] if line_scope is None else [line_scope]:
            genders.setdefault(line_number, {}).update(
                dict.fromkeys(spans[entity][line_number], gender_by_scope[entity, line_scope])
            )
    return genders


def _tokenize_entity(text: str) -> _Entity:
    tokens = Tokens(text)
    return tuple(tokens.get_words(0, tokens.count))


def _find_entity_spans(
    entities: Collection[_Entity], sources: Sequence[str]
) -> dict[_Entity, dict[int, list[Span]]]:
    """Return the character spans of each of `entities` in `sources`, by line number."""
    entities_by_first_word = defaultdict(list)
    for entity in entities:
        entities_by_first_word[entity[0]].append(entity)
    spans: dict[_Entity, dict[int, list[Span]]] = {entity: {} for entity in entities}
    for line_number, tokens in enumerate(map(Tokens, sources), 1):
        for index, word in enumerate(tokens.words):
            for entity in entities_by_first_word.get(word, ()):
                if tuple(tokens.get_words(index, index + len(entity))) == entity:
                    spans[entity].setdefault(line_number, []).append(
                        tokens.get_span(index, index + len(entity) - 1)
                    )
    return spans


def _parse_gender(cell: str, error_context: str) -> Gender | None:
    if cell.lower() not in GENDER_LABELS:
        raise InputError(
            f"{error_context}: invalid gender {cell!r}; expected one of {', '.join(GENDER_LABELS)}"
        )
    gender = GENDER_LABELS[cell.lower()]
    return None if gender == "n" else gender
