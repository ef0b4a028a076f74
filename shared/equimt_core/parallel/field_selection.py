"""Select the source and target fields of JSON Lines and Parquet records."""

from collections.abc import Sequence

from equimt_core.errors import InputError
from equimt_core.language_codes import KNOWN_LANGUAGE_CODES, normalize_language_tag
from equimt_core.parallel.headers import COLUMN_OPTIONS_HINT, find_named_columns
from equimt_core.parallel.translation_unit import ReadRequest

TRANSLATION_FIELD = "translation"
"""The field under which Hugging Face data sets nest the text of each language."""

FieldPath = tuple[str, ...]
"""A field's name, preceded by `TRANSLATION_FIELD` if the field is nested."""


def select_fields(fields: Sequence[FieldPath], request: ReadRequest) -> tuple[FieldPath, FieldPath]:
    """Return the source and target among `fields` for `request`, by the rules for a table's column names."""
    fields = [field for field in fields if len(field) > 1] or fields
    names = [field[-1] for field in fields]
    if columns := find_named_columns(names, request):
        selected_names = [names[index] for index in columns]
        available_languages, selected_languages = (
            KNOWN_LANGUAGE_CODES & set(map(normalize_language_tag, field_names))
            for field_names in (names, selected_names)
        )
        # If another field is named after a language, `source` is often the pair's provenance.
        is_explicit = request.options.source_column or request.options.target_column
        if (
            is_explicit
            or len(selected_languages) == 2
            or not available_languages
            or (available_languages == selected_languages and selected_names[0].lower() != "source")
        ):
            return fields[columns[0]], fields[columns[1]]
    raise InputError(
        f"{request.path} has the fields {', '.join(names)[:200] or '(none)'}, "
        f"but needs one for {request.source_language} and one for {request.target_language}; "
        f"{COLUMN_OPTIONS_HINT}"
    )
