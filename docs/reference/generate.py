"""Generate the reference pages commands.md, python.md and study.md from the code: `make docs`."""

import inspect
import json
import re
from collections import Counter
from pathlib import Path

import typer

import equimt
from equimt.cli import app
from equimt.study import Study
from equimt_debias.settings import DebiasSettings
from equimt_embeddings.settings import EmbeddingSettings
from equimt_nmt.settings import FineTuningHyperparameters

MISSING_DESCRIPTION = "**No description.**"
GENERATED_NOTICE = "Generated from the code by `make docs`."
MIN_SHARED_OPTION_COUNT = 3

DEFERRED_SCHEMAS = {
    "embeddings": (EmbeddingSettings, {"method", "lang", "dim"}, ""),
    "variants.NAME.debias": (DebiasSettings, {"lang"}, ""),
    "variants.NAME.training": (
        FineTuningHyperparameters,
        set(),
        "The keys of [`training`](#training). A variant that descends from a hub model takes these instead.",
    ),
}
"""The schema's untyped mappings, each with the settings class that validates it, the keys that the planner sets, and
a description.
"""

TYPE_LABELS = {"string": "text", "boolean": "true or false", "object": "mapping"}
CONSTRAINT_FORMATS = {
    "minimum": "≥ {:,}",
    "exclusiveMinimum": "> {:,}",
    "maximum": "≤ {:,}",
    "exclusiveMaximum": "< {:,}",
    "multipleOf": "a multiple of {}",
    "pattern": "like `{}`",
}


def format_table(header, rows):
    """Return a Markdown table with `header` and `rows`."""
    cells = [[" ".join(cell.split()).replace("|", r"\|") for cell in row] for row in (header, *rows)]
    lines = [f"| {' | '.join(row)} |" for row in cells]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def format_link(heading, text):
    """Return a Markdown link with `text` to `heading` on the same page."""
    return f"[{text}](#{re.sub(r'[^a-z0-9_ -]', '', heading.lower()).replace(' ', '-')})"


def escape_html_tags(text):
    """Escape `<` outside code spans in `text`, where `<TAB>` would be parsed as an HTML tag."""
    return re.sub(r"(`[^`]*`)|<(?=\w)", lambda match: match[1] or "&lt;", text)


def format_literal(value):
    """Return `value` in YAML notation as inline code, or an empty string if it is empty."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if value is None or value in ("", [], (), {}):
        return ""
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"


def render_mapping_sections(path, schema, definitions, first_paths):
    """Yield the table for the mapping `schema` at `path`, then the sections of its nested mappings.

    `first_paths` maps each definition to the path at which it is first documented.
    """
    nested_mappings = []

    def describe_type(value, key_path):
        if key_path in DEFERRED_SCHEMAS:
            model, derived_keys, description = DEFERRED_SCHEMAS[key_path]
            model_schema = model.model_json_schema()
            model_schema["properties"] = {
                key: property_schema
                for key, property_schema in model_schema["properties"].items()
                if key not in derived_keys
            }
            nested_mappings.append((key_path, model_schema | {"description": description}))
            return format_link(key_path, "keys")
        if name := value.get("$ref"):
            if first_paths.setdefault(name, key_path) == key_path:
                nested_mappings.append((key_path, definitions[name.rpartition("/")[2]] | {"description": ""}))
            return format_link(first_paths[name], "keys")
        if "anyOf" in value:
            return " or ".join(
                describe_type(alternative, key_path)
                for alternative in value["anyOf"]
                if alternative.get("type") != "null"
            )
        if "enum" in value:
            return ", ".join(map(format_literal, value["enum"]))
        if "items" in value:
            return (
                "list" if "items" in value["items"] else f"list of {describe_type(value['items'], key_path)}"
            )
        for value_schema in (value.get("additionalProperties"), *value.get("patternProperties", {}).values()):
            if isinstance(value_schema, dict):
                return f"{describe_type(value_schema, f'{key_path}.NAME')}, by name"
        constraints = [
            template.format(value[keyword])
            for keyword, template in CONSTRAINT_FORMATS.items()
            if keyword in value
        ]
        return ", ".join([TYPE_LABELS.get(value["type"], value["type"]), *constraints])

    def format_default(key, value):
        if key in schema.get("required", ()):
            return "required"
        return "" if "$ref" in value else format_literal(value.get("default"))

    def get_description(value):
        """Return the description of `value`. Pydantic omits a field's description if it equals that of its class."""
        class_schema = definitions.get(value.get("$ref", "").rpartition("/")[2], {})
        return value.get("description") or class_schema.get("description", MISSING_DESCRIPTION)

    rows = [
        [
            f"`{key}`",
            describe_type(value, f"{path}.{key}".lstrip(".")),
            format_default(key, value),
            get_description(value),
        ]
        for key, value in schema["properties"].items()
    ]
    yield from (f"## `{path}`", schema["description"]) if path else ()
    yield format_table(["Key", "Value", "Default", "Meaning"], rows)
    for key_path, mapping in nested_mappings:
        yield from render_mapping_sections(key_path, mapping, definitions, first_paths)


def render_study_page():
    """Yield the sections of the study file reference."""
    schema = Study.model_json_schema()
    schema["required"].remove("name")  # `load_study` derives it from the file name
    yield "# The study file"
    yield (
        f"{GENERATED_NOTICE} The [research guide](../guides/research.md#write-a-study) has an example. "
        "A lone corpus, test file, seed, suite or tag needs no brackets. "
        "`--set` names a key by its path: `--set training.steps=500`."
    )
    yield from render_mapping_sections("", schema, schema["$defs"], {})


def iterate_leaf_commands(command, name):
    """Yield the full name and the command object of each leaf under `command`, whose full name is `name`."""
    if not hasattr(command, "commands"):
        yield name, command
    for subcommand_name, subcommand in getattr(command, "commands", {}).items():
        yield from iterate_leaf_commands(subcommand, f"{name} {subcommand_name}")


def format_parameter_row(parameter, context):
    """Return the table row for `parameter`, with its `--help` text, which ends with the default and the range."""
    declaration, help_text = parameter.get_help_record(context)
    return f"`{declaration}`", help_text if parameter.help else MISSING_DESCRIPTION


def list_parameter_rows(command):
    """Return the table rows for the visible parameters of `command`."""
    context = typer.Context(command)
    return [format_parameter_row(parameter, context) for parameter in command.params if not parameter.hidden]


def find_shared_option_rows(rows_by_command):
    """Return, by option name, the rows of `rows_by_command` common to `MIN_SHARED_OPTION_COUNT` or more commands.

    If an option has several such rows, the most frequent one is returned.
    """
    row_counts = Counter(row for rows in rows_by_command.values() for row in rows)
    shared_rows = {}
    for row, command_count in row_counts.most_common():
        if command_count >= MIN_SHARED_OPTION_COUNT and (match := re.match(r"`(--[\w-]+)", row[0])):
            shared_rows.setdefault(match[1], row)
    return shared_rows


def render_commands_page():
    """Yield the sections of the command reference, which documents each shared option once."""
    commands = dict(iterate_leaf_commands(typer.main.get_command(app), "equimt"))
    rows_by_command = {name: list_parameter_rows(command) for name, command in commands.items()}
    shared_rows = find_shared_option_rows(rows_by_command)
    yield "# Commands"
    yield (
        f"{GENERATED_NOTICE} `--help` prints the same. [Getting started](../getting-started.md#names) "
        "explains STUDY, RUN, MODEL and the exit codes."
    )
    yield ", ".join(format_link(name, f"`{name.removeprefix('equimt ')}`") for name in commands)
    yield "## Shared options"
    yield format_table(["Option", "Meaning"], shared_rows.values())
    for name, command in commands.items():
        rows = rows_by_command[name]
        yield f"## {name}"
        yield f"`{' '.join([name, *command.collect_usage_pieces(typer.Context(command))])}`"
        yield command.help or MISSING_DESCRIPTION
        if specific_rows := [row for row in rows if row not in shared_rows.values()]:
            yield format_table(["Argument or option", "Meaning"], specific_rows)
        if shared_options := [f"`{option}`" for option, row in shared_rows.items() if row in rows]:
            yield f"{format_link('Shared options', 'Shared')}: {', '.join(shared_options)}."


def render_python_page():
    """Yield the sections of the Python API reference."""
    yield "# The Python API"
    yield (
        f"{GENERATED_NOTICE} The package is typed, so an editor shows each argument's type. "
        "An argument means what [the option](commands.md) of its name does; `changes` is `--set`."
    )
    for name in sorted(equimt.__all__, key=str.lower):
        member = getattr(equimt, name)
        yield f"## equimt.{name}"
        if inspect.isfunction(member):
            yield f"`{name}{format_untyped_signature(inspect.signature(member))}`"
        yield inspect.cleandoc(member.__doc__ or MISSING_DESCRIPTION)


def format_untyped_signature(signature):
    """Return `signature` without annotations, and with `...` for a function default.

    Each Python version expands type aliases differently, and a function's repr contains its memory address.
    """
    parameters = [
        parameter.replace(
            annotation=parameter.empty,
            default=... if inspect.isfunction(parameter.default) else parameter.default,
        )
        for parameter in signature.parameters.values()
    ]
    return str(inspect.Signature(parameters)).replace("Ellipsis", "...")


def render_pages():
    """Return the text of each reference page, keyed by path."""
    sections = {
        "study.md": render_study_page(),
        "commands.md": render_commands_page(),
        "python.md": render_python_page(),
    }
    return {
        Path(__file__).with_name(name): "\n\n".join(escape_html_tags(part) for part in parts if part) + "\n"
        for name, parts in sections.items()
    }


if __name__ == "__main__":
    for file, text in render_pages().items():
        file.write_text(text, "utf-8")
