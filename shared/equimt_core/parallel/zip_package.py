"""Read a zip archive of bilingual files, such as a Trados package, as one bilingual file."""

import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from equimt_core.errors import InputError
from equimt_core.io.archives import ZipReader, is_zip
from equimt_core.io.skipped_input import format_skips, merge_skips
from equimt_core.parallel.translation_unit import LanguageMismatchError, ReadRequest, TranslationUnit

Reader = Callable[[ReadRequest], Iterator[TranslationUnit]]


def read_units(request: ReadRequest, members: list[str], read_member: Reader) -> Iterator[TranslationUnit]:
    """Yield the units of each of `members` in order, using `read_member`.

    If `request.output` has a zip suffix, it is written as a copy of the whole package.
    """
    with zipfile.ZipFile(request.path) as archive:
        package = ZipReader(archive, request.path)
        request = replace(request, opener=package.open_member)
        if request.output is None:
            yield from _read_members(request, members, read_member)
            return
        translated_members = _list_translated_members(request, members, read_member)
        if is_zip(request.output):
            contents: dict[str, bytes] = {}
            with tempfile.TemporaryDirectory(prefix="equimt-") as directory:
                output = Path(directory, "member")
                for member in translated_members:
                    yield from read_member(replace(request, path=request.path / member, output=output))
                    contents[member] = output.read_bytes()
            package.write_copy(request.output, contents)
        elif len(translated_members) > 1:
            raise InputError(
                f"{request.path} contains {len(translated_members)} translated files; pass -o a path that ends in "
                f"{request.path.suffix}, or specify one member, as in {request.path / translated_members[0]}"
            )
        else:
            yield from read_member(replace(request, path=request.path / (translated_members or members)[0]))


def _read_members(request: ReadRequest, members: list[str], read_member: Reader) -> Iterator[TranslationUnit]:
    language_errors: list[LanguageMismatchError] = []
    for member in members:
        member_request = replace(request, path=request.path / member, skipped={})
        prefix = f"{member}, " if len(members) > 1 else ""
        unit = None
        try:
            for unit in read_member(member_request):
                yield unit._replace(location=prefix + unit.location)
        except LanguageMismatchError as error:
            language_errors.append(error)
            request.record_skip("other_language_members", member)
            continue
        if unit is None:
            request.record_skip("untranslated_members", member)
        merge_skips(request.skipped, member_request.skipped, member)
    if len(language_errors) == len(members):
        raise InputError("; ".join([str(language_errors[0]), *format_skips(request.skipped)]))


def _list_translated_members(request: ReadRequest, members: list[str], read_member: Reader) -> list[str]:
    translated_members = []
    for member in members:
        with suppress(LanguageMismatchError):
            if any(read_member(replace(request, path=request.path / member, output=None, skipped={}))):
                translated_members.append(member)
    return translated_members
