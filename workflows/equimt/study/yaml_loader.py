"""Parse YAML with size limits, preserving the literal text of names."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from equimt.study.fields import YamlString
from equimt_core.errors import InputError

MAX_VALUES = 20_000
"""The maximum number of values, with every YAML alias expanded."""
MAX_DEPTH = 50

_YAML_TAG_PREFIX = "tag:yaml.org,2002:"


def parse_yaml(text: str, base_directory: Path, error_context: str) -> Any:
    """Parse the YAML `text`.

    Paths in it are relative to `base_directory`, and error messages start with `error_context`.
    """
    try:
        _check_size(text, error_context)
        return _StudyLoader(text, base_directory).get_single_data()
    except yaml.MarkedYAMLError as error:
        line_suffix = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        reason = ", ".join(filter(None, [error.context, error.problem]))
        reason = "found a tab; use spaces" if "character '\\t'" in reason else reason
        if error.problem_mark and "\n" in text and ("a block" in reason or "not allowed here" in reason):
            reason += f"; check the indentation at {_quote_line(text, error.problem_mark.line)}"
        if (offset := text.find("\xa0")) >= 0:  # often pasted from a web page; not whitespace in YAML
            reason += f"; line {_get_line_number(text, offset)} has a no-break space"
        raise InputError(f"{error_context}{line_suffix}: not valid YAML: {reason}") from None
    except yaml.reader.ReaderError as error:
        line_number = _get_line_number(text, error.position)
        raise InputError(
            f"{error_context}, line {line_number}: not valid YAML: found a control character"
        ) from None
    except InputError:
        raise
    except (ValueError, OverflowError) as error:  # from an escape beyond Unicode, such as "\UFFFFFFFF"
        raise InputError(f"{error_context}: not valid YAML: {error}") from None


def _quote_line(text: str, line_index: int) -> str:
    """Return the quoted line `line_index` of `text`.

    It is truncated before any URL's authority, which may contain a credential.
    """
    line = "".join(text.splitlines()[line_index : line_index + 1])
    return repr(line.partition("://")[0][:60])


def _get_line_number(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


class _StudyLoader(yaml.SafeLoader):
    def __init__(self, text: str, base_directory: Path) -> None:
        super().__init__(text)
        self._base_directory = base_directory

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node, seen_keys = super().compose_mapping_node(anchor), set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if key.value in seen_keys:
                raise yaml.MarkedYAMLError(
                    problem=f"{key.value!r} is given twice", problem_mark=key.start_mark
                )
            seen_keys.add(key.value)
            if key.tag != f"{_YAML_TAG_PREFIX}merge":
                key.tag = f"{_YAML_TAG_PREFIX}str"
        return node

    def construct_string(self, node: yaml.ScalarNode) -> YamlString:
        value = YamlString(self.construct_scalar(node))
        value.base_directory = self._base_directory
        return value

    def construct_implicit_scalar(self, node: yaml.ScalarNode) -> Any:
        """Return the typed value of `node`, or its text if conversion would change it, for the schema to convert.

        YAML 1.1 resolves `no` to false, `010` to 8 and `1.10` to 1.1.
        """
        text = self.construct_string(node)
        with suppress(ValueError, LookupError, OverflowError):
            value = yaml.SafeLoader.yaml_constructors[node.tag](self, node)
            if str(value).lower() == text.lower() or (isinstance(value, float) and "e" in text.lower()):
                return value
            text.implicit_value = value
        return text


for _kind in ("str", "timestamp"):
    _StudyLoader.add_constructor(_YAML_TAG_PREFIX + _kind, _StudyLoader.construct_string)
for _kind in ("bool", "int", "float"):
    _StudyLoader.add_constructor(_YAML_TAG_PREFIX + _kind, _StudyLoader.construct_implicit_scalar)


def _check_size(text: str, error_context: str) -> None:
    """Enforce the size limits on `text` before constructing any value.

    Ten lines of aliases can expand to a billion values.
    """
    value_count = 0
    size_by_anchor: dict[str | None, int] = {}
    open_collections: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, yaml.SafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            open_collections.append((event.anchor, value_count))
            # An alias inside its own collection would expand infinitely.
            size_by_anchor[event.anchor] = MAX_VALUES
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start_count = open_collections.pop()
            size_by_anchor[anchor] = value_count - start_count
        if isinstance(event, yaml.NodeEvent):
            value_count += size_by_anchor.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if value_count > MAX_VALUES:
            raise InputError(
                f"{error_context}: more than the limit of {MAX_VALUES:,} values, with aliases expanded"
            )
        if len(open_collections) > MAX_DEPTH:
            raise InputError(f"{error_context}: nested deeper than the limit of {MAX_DEPTH} levels")
