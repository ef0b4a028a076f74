"""Load a study from a YAML file or a preset, and apply `--set` overrides."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from equimt.study.key_suggestions import describe_key_location
from equimt.study.schema import Study
from equimt.study.yaml_loader import parse_yaml
from equimt_core.errors import InputError
from equimt_core.io.archives import open_binary
from equimt_core.io.encoding import decode_blocks
from equimt_core.settings import format_suggestion, validate_settings

PRESETS_DIRECTORY = Path(__file__).parent.parent / "presets"

MAX_CHARACTERS = 1_000_000

Changes = Sequence[str] | Mapping[str, Any]
"""`KEY=VALUE` strings with YAML values, or a mapping from key to value. A key may be dotted: `training.steps`."""


def get_preset_path(name: str) -> Path:
    """Return the path of the preset `name`. Raise InputError if there is no such preset."""
    presets = {file.stem: file for file in sorted(PRESETS_DIRECTORY.glob("*.yaml"))}
    if name not in presets:
        files = [file for file in (f"{name}.yaml", f"{name}.yml") if Path(file).is_file()]
        hint = f"; did you mean {files[0]!r}?" if files else format_suggestion(name, list(presets))
        raise InputError(f"no study file or preset {name!r}{hint}")
    return presets[name]


def load_study(study: str | Path | Study, changes: Changes = ()) -> Study:
    """Load and validate `study`, a file or preset, and apply the overrides in `changes` as `--set` does.

    Paths in a file are relative to that file. Paths in `changes` are relative to the working directory.
    """
    if isinstance(study, Study):
        error_context, values = study.name, study.model_dump(by_alias=True)
    else:
        file = Path(study) if Path(study).is_file() else get_preset_path(str(study))
        error_context = str(study)
        values = parse_yaml(_read_study_text(file), file.resolve().parent, str(study))
        if not isinstance(values, dict):
            raise InputError(f"{study} is not a study; `equimt init` writes a template")
        values.setdefault("name", re.sub("[^a-z0-9]+", "-", file.stem.lower())[:40].strip("-"))
    for key, value in changes.items() if isinstance(changes, Mapping) else map(_parse_override, changes):
        key_path, variants = key.split("."), values.get("variants")
        if (
            key_path[0] == "variants"
            and key_path[2:]
            and isinstance(variants, dict)
            and key_path[1] not in variants
        ):
            hint = format_suggestion(key_path[1], list(map(str, variants)))
            raise InputError(
                f"--set {key}: no variant {key_path[1]!r}{hint} (to add one: variants.{key_path[1]}={{...}})"
            )
        values = _set_nested_value(values, key_path, value, key)
    return validate_settings(Study, values, error_context, describe_key_location)


def _read_study_text(file: Path) -> str:
    text = ""
    with open_binary(file) as stream:
        for block in decode_blocks(stream, file):
            if len(text := text + block) > MAX_CHARACTERS:
                raise InputError(
                    f"{file}: longer than the limit of {MAX_CHARACTERS:,} characters for a study"
                )
    return text


def _parse_override(text: str) -> tuple[str, Any]:
    key, separator, value = text.partition("=")
    if not separator:
        raise InputError(f"--set {text.partition(':/')[0]}: expected KEY=VALUE, such as training.steps=500")
    return key.strip(), parse_yaml(value, Path.cwd(), f"--set {key}")


def _set_nested_value(values: Any, key_path: list[str], value: Any, key: str) -> Any:
    """Return a copy of `values` with `value` at `key_path`. It is copied because YAML aliases share one mapping."""
    if not key_path:
        return value
    if not isinstance(values, dict | None):
        raise InputError(f"--set {key}: the parent of {key_path[0]!r} is not a mapping; set it as a whole")
    return {
        **(values or {}),
        key_path[0]: _set_nested_value((values or {}).get(key_path[0]), key_path[1:], value, key),
    }
