"""Write edited translations back into a bilingual or line-aligned file."""

from collections.abc import Mapping
from pathlib import Path

from equimt_core.errors import InputError
from equimt_core.io.archives import read_all_bytes
from equimt_core.io.encoding import decode_file
from equimt_core.io.escaped_text import Token, decode_line_character, edit_tokens
from equimt_core.io.files import write_atomically
from equimt_core.io.text import split_line_end, split_raw_lines
from equimt_core.io.text_edits import normalize_whitespace
from equimt_core.parallel.accelerators import find_accelerator, restore_accelerator
from equimt_core.parallel.reader import read_units, validate_paths
from equimt_core.parallel.translation_unit import DEFAULT_OPTIONS, ReadOptions, ReadRequest


def rewrite(
    path: Path,
    output: Path,
    targets: Mapping[int, str],
    source: str = "en",
    target: str = "es",
    options: ReadOptions = DEFAULT_OPTIONS,
) -> None:
    """Write the bilingual file `path` to `output`, uncompressed, with some target texts replaced.

    `targets` maps a zero-based pair index to its new text. `source` and `target` are language codes, and `options`
    overrides the encoding and the columns.
    """
    [path] = validate_paths([path], source, target, options)
    with write_atomically(output) as temporary_path:
        pair_count = 0
        for pair_count, unit in enumerate(
            read_units(ReadRequest(path, source, target, temporary_path, options)), 1
        ):
            if pair_count - 1 not in targets:
                continue
            old_text, new_text = (
                normalize_whitespace(unit.target),
                normalize_whitespace(targets[pair_count - 1]),
            )
            if marker := find_accelerator(unit.source, unit.target):
                new_text = restore_accelerator(old_text, new_text, marker)
            if new_text != old_text:
                if unit.set_target is None:
                    raise InputError(
                        f"{path} marks the pair at index {pair_count - 1} as locked or not translatable"
                    )
                unit.set_target(new_text)
        if invalid_indices := [index for index in targets if not 0 <= index < pair_count]:
            raise InputError(f"{path}: index {invalid_indices[0]} is out of range for {pair_count:,} pairs")


def rewrite_lines(
    path: Path, output: Path, new_lines: Mapping[int, str], encoding: str | None = None
) -> None:
    """Copy `path` to `output`, uncompressed, changing only the characters that differ in `new_lines`.

    `new_lines` maps a zero-based line index to its new text. `encoding` is detected if it is None.
    """
    file = decode_file(read_all_bytes(path), path, encoding)
    lines = split_raw_lines(file.text)
    for index, new_line in new_lines.items():
        content, line_end = split_line_end(lines[index])
        tokens = [Token(character, decode_line_character(character)) for character in content]
        lines[index] = edit_tokens(tokens, new_line, str) + line_end
    with write_atomically(output) as temporary_path:
        temporary_path.write_bytes(file.encode("".join(lines)))
