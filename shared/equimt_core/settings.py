"""The base class of all settings, and validation that reports all errors in one message."""

import difflib
from collections.abc import Callable, Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from equimt_core.errors import InputError


class _UnknownKeyError(ValueError):
    def __init__(self, key: str, valid_names: list[str]) -> None:
        super().__init__(f"unknown key {key!r}{format_suggestion(key, valid_names)}")
        self.key = key
        self.is_likely_typo = bool(difflib.get_close_matches(key, valid_names, cutoff=0.85))
        """True for `seed` in place of `seeds`, although `seed` is valid in other sections."""


class Settings(BaseModel):
    """An immutable settings model that rejects unknown keys."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        populate_by_name=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _reject_unknown_keys(cls, values: Any) -> Any:
        if isinstance(values, Mapping):
            valid_names = [field.alias or name for name, field in cls.model_fields.items()]
            for key in values:
                if key not in valid_names and key not in cls.model_fields:
                    raise _UnknownKeyError(str(key), valid_names)
        return values


def format_suggestion(name: str, valid_names: list[str]) -> str:
    """Return an error message suffix with the closest of `valid_names` to `name`, or with all of them."""
    close_matches = difflib.get_close_matches(name.lower(), valid_names, n=1)
    return (
        f"; did you mean {close_matches[0]!r}?"
        if close_matches
        else f"; choose from {', '.join(valid_names)}"
    )


def validate_settings[ModelT: BaseModel](
    model: type[ModelT],
    values: Any,
    error_context: str = "",
    find_key_location: Callable[[str], str] = lambda key: "",
) -> ModelT:
    """Return `values` as an instance of `model`, or raise an InputError that names each invalid key.

    The message starts with `error_context`. `find_key_location` returns the correct location of a misplaced key,
    such as "under training".
    """
    try:
        return model.model_validate(values)
    except ValidationError as error:
        messages, validation_errors = [], error.errors()
        invalid_containers = {validation_error["loc"][:-1] for validation_error in validation_errors}
        for validation_error in validation_errors:
            if validation_error["type"] == "too_short" and validation_error["loc"] in invalid_containers:
                continue  # pydantic counts only the valid items
            message, original_error = (
                validation_error["msg"].removeprefix("Value error, "),
                validation_error.get("ctx", {}).get("error"),
            )
            if (
                isinstance(original_error, _UnknownKeyError)
                and not original_error.is_likely_typo
                and (location := find_key_location(original_error.key))
            ):
                message = f"unknown key {original_error.key!r}; it belongs {location}"
            messages.append(": ".join(filter(None, [".".join(map(str, validation_error["loc"])), message])))
        raise InputError(": ".join(filter(None, [error_context, "; ".join(messages)]))) from None
