"""Open a file that may be compressed, inside a zip or tar archive, or at a URL."""

import copy
import re
import shutil
import tarfile
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from io import BufferedIOBase, BufferedReader, RawIOBase
from pathlib import Path, PurePosixPath
from typing import Any, cast

from equimt_core.errors import InputError
from equimt_core.io.compressors import DECOMPRESSION_ERRORS, DECOMPRESSORS

MAX_IN_MEMORY_BYTES = 256 << 20
"""The size limit for a file that must be loaded into memory."""
MAX_COMPRESSION_RATIO = 500
"""Text compresses about 4:1, and a gzip decompression bomb about 1,000:1."""
RATIO_CHECK_THRESHOLD_BYTES = 16 << 20
"""The uncompressed size up to which any compression ratio is accepted."""
XLIFF_SUFFIXES = (".xlf", ".xliff", ".sdlxliff", ".mqxliff", ".mxliff")

_TAR_SUFFIXES = (".tar", ".tgz", ".tzst", *(f".tar{suffix}" for suffix in DECOMPRESSORS))
_PACKAGE_SUFFIXES = (".sdlppx", ".sdlrpx", ".mqxlz", ".wsxz")
"""The translation packages of Trados, memoQ and WorldServer."""
_ZIP_SUFFIXES = (".zip", *_PACKAGE_SUFFIXES)
ARCHIVE_SUFFIXES = (*_ZIP_SUFFIXES, *_TAR_SUFFIXES)
_CORRUPTION_ERRORS: tuple[type[Exception], ...] = (
    *DECOMPRESSION_ERRORS,
    tarfile.TarError,
    zipfile.BadZipFile,
)
_UNREADABLE_ZIP_ERRORS = (RuntimeError, OSError, UnicodeError)
"""Raised for an encrypted member, an unsupported compression method or a corrupt central directory."""
_NON_DATA_PREFIXES = ("_", ".", "readme", "license", "licence")
_METADATA_MEMBER_PATTERN = re.compile(r"(?i)\..*|(?:_about|readme|licen[cs]e)(?:\.txt|\.md)?")
"""Base names that are not counted as skipped input."""

Opener = Callable[[Path], AbstractContextManager[BufferedIOBase]]


def split_archive_path(path: Path) -> tuple[Path, str | None]:
    """Split a `path` such as `corpus.tgz/un/train.en` into the file on disk and the member name.

    The member name is None if `path` is not inside an archive.
    """
    for parent in path.parents:
        if parent.name.lower().endswith(ARCHIVE_SUFFIXES) and parent.is_file():
            return parent, path.relative_to(parent).as_posix()
    return path, None


@contextmanager
def open_with_name(path: Path) -> Iterator[tuple[BufferedIOBase, str]]:
    """Yield the decompressed stream of `path` and the file name of its content.

    The name is `spa.txt` for `spa-eng.zip`, and `a.tsv` for `a.tsv.gz`.
    """
    disk_path, member = split_archive_path(path)
    with ExitStack() as stack:
        try:
            stream: Any = stack.enter_context(disk_path.open("rb"))
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        with _translate_corruption_errors(path):
            name, raw_stream = disk_path.name, stream
            if is_zip(disk_path):
                stream, name = _open_zip_member(stream, member, disk_path)
            elif name.lower().endswith(_TAR_SUFFIXES):
                stream, name = _open_tar_member(
                    stack.enter_context(tarfile.open(fileobj=stream)), member, disk_path
                )
            content_path = PurePosixPath(name)
            if decompress := DECOMPRESSORS.get(content_path.suffix.lower()):
                get_compressed_offset = raw_stream.tell if raw_stream.seekable() else None
                limited_stream = _RatioLimitedStream(
                    stack.enter_context(decompress(stream)), get_compressed_offset, path
                )
                stream, content_path = BufferedReader(limited_stream, 1 << 16), content_path.with_suffix("")
            yield cast(BufferedIOBase, stream), content_path.name


@contextmanager
def _translate_corruption_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except _CORRUPTION_ERRORS as error:
        if getattr(error, "errno", None):  # an OS error; decompression errors have no errno
            raise
        reason = str(error).partition("\n")[0].rstrip(":")
        raise InputError(f"{path} is corrupt, or its content does not match its suffix: {reason}") from None


def is_zip(path: Path) -> bool:
    """Return whether `path` has the suffix of a zip archive or a translation package."""
    return path.name.lower().endswith(_ZIP_SUFFIXES)


class ZipReader:
    """An open zip archive whose central directory is parsed once, for any number of member reads."""

    def __init__(self, archive: zipfile.ZipFile, path: Path) -> None:
        self._archive, self._path = archive, path
        self._members = _index_zip_files(archive)

    @contextmanager
    def open_member(self, path: Path) -> Iterator[BufferedIOBase]:
        """Like `open_binary`, for a `path` inside this archive."""
        info = self._members[path.relative_to(self._path).as_posix()]
        with _translate_corruption_errors(path), _open_zip_entry(self._archive, info, self._path) as stream:
            yield stream

    def write_copy(self, output: Path, replacements: Mapping[str, bytes]) -> None:
        """Copy the archive to `output`, with the same order and metadata, and with `replacements` by member name."""
        contents = {self._members[name]: content for name, content in replacements.items()}
        entries = self._archive.infolist()
        check_compression_ratio(sum(info.file_size for info in entries), self._archive.start_dir, self._path)
        with _translate_corruption_errors(self._path), zipfile.ZipFile(output, "w") as output_archive:
            output_archive.comment = self._archive.comment
            for info in entries:
                if info in contents:
                    output_archive.writestr(copy.copy(info), contents[info])
                    continue
                with (
                    _open_zip_entry(self._archive, info, self._path) as source,
                    output_archive.open(copy.copy(info), "w") as destination,
                ):
                    shutil.copyfileobj(source, destination)


def get_content_suffix(path: Path) -> str:
    """Return the lower-case suffix of the content of `path`: `.tsv` for `a.TSV.gz`.

    An uncompressed file is not opened, because it may be a pipe.
    """
    if not path.name.lower().endswith((*ARCHIVE_SUFFIXES, *DECOMPRESSORS)):
        return path.suffix.lower()
    if names := list_bilingual_members(path):
        return PurePosixPath(names[0]).suffix.lower()
    with open_with_name(path) as (_, name):
        return PurePosixPath(name).suffix.lower()


def list_bilingual_members(path: Path) -> list[str]:
    """Return the members of the zip archive `path` that are read in order as one bilingual file.

    The list is empty for any other file.
    """
    files: dict[str, zipfile.ZipInfo] = {}
    if is_zip(path) and path.is_file():
        # `open_with_name` reports these errors.
        with suppress(*_CORRUPTION_ERRORS, *_UNREADABLE_ZIP_ERRORS), zipfile.ZipFile(path) as archive:
            files = _index_zip_files(archive)
    if names := _select_bilingual_members(list(files), path):
        check_compression_ratio(sum(files[name].file_size for name in names), path.stat().st_size, path)
    return names


def list_unread_members(path: Path) -> list[str]:
    """Return the members that are ignored when the archive `path` is read without naming a member."""
    if not (path.name.lower().endswith(ARCHIVE_SUFFIXES) and path.is_file()):
        return []
    with _translate_corruption_errors(path):
        if is_zip(path):
            with zipfile.ZipFile(path) as zip_archive:
                names = list(_index_zip_files(zip_archive))
        else:
            with tarfile.open(path) as tar_archive:
                names = [info.name.removeprefix("./") for info in tar_archive if info.isfile()]
    read_names = set(list_bilingual_members(path) or _select_data_names(names))
    return [
        name
        for name in names
        if name not in read_names and not _METADATA_MEMBER_PATTERN.fullmatch(PurePosixPath(name).name)
    ]


def _select_bilingual_members(names: list[str], archive_path: Path) -> list[str]:
    """Return the `names` that form one bilingual file.

    In a translation package, these are the XLIFF files; the other members are auxiliary. In any other zip archive,
    the data files must be all XLIFF, all PO or all TMX.
    """
    is_package = archive_path.name.lower().endswith(_PACKAGE_SUFFIXES)
    visible_names = sorted(name for name in names if not PurePosixPath(name).name.startswith("."))
    for suffixes in (XLIFF_SUFFIXES, ".po", ".tmx"):
        matching_names = [name for name in visible_names if name.lower().endswith(suffixes)]
        if matching_names and (
            (is_package and suffixes == XLIFF_SUFFIXES)
            or set(matching_names) >= set(_select_data_names(names))
        ):
            return matching_names
    return []


@contextmanager
def open_binary(path: Path) -> Iterator[BufferedIOBase]:
    """Yield a binary stream of `path`, which may be a plain file, a compressed file or an archive member."""
    with open_with_name(Path(path)) as (stream, _):
        yield stream


def read_all_bytes(path: Path, opener: Opener = open_binary) -> bytes:
    """Return the whole content of `path`, opened with `opener`, for formats that cannot be streamed.

    Raise InputError if it exceeds MAX_IN_MEMORY_BYTES.
    """
    with opener(path) as stream:
        blocks: list[bytes] = []
        while block := stream.read(1 << 20):
            blocks.append(block)
            check_in_memory_size(len(blocks) << 20, path)
    return b"".join(blocks)


def check_in_memory_size(uncompressed_size: int, path: Path) -> None:
    """Raise InputError for `path` if `uncompressed_size` exceeds MAX_IN_MEMORY_BYTES."""
    if uncompressed_size > MAX_IN_MEMORY_BYTES:
        raise InputError(
            f"{path}: uncompressed size exceeds the limit of {MAX_IN_MEMORY_BYTES >> 20} MB for this format"
        )


def check_compression_ratio(uncompressed_size: int, compressed_size: int, path: Path) -> None:
    """Raise InputError for `path` if `uncompressed_size` / `compressed_size` exceeds MAX_COMPRESSION_RATIO.

    Any ratio is accepted up to RATIO_CHECK_THRESHOLD_BYTES.
    """
    if uncompressed_size > max(RATIO_CHECK_THRESHOLD_BYTES, MAX_COMPRESSION_RATIO * compressed_size):
        raise InputError(
            f"{path}: compression ratio exceeds the limit of {MAX_COMPRESSION_RATIO}:1; "
            "if the file is trusted, decompress it first"
        )


class _RatioLimitedStream(RawIOBase):
    """A stream that checks the compression ratio on each read, as the uncompressed size is not known in advance."""

    def __init__(self, stream: Any, get_compressed_offset: Callable[[], int] | None, path: Path) -> None:
        self._stream, self._get_compressed_offset, self._path = stream, get_compressed_offset, path

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._get_compressed_offset is not None

    def tell(self) -> int:
        return self._stream.tell()

    def readinto(self, buffer: Any) -> int:
        size = self._stream.readinto(buffer)
        if self._get_compressed_offset:
            check_compression_ratio(self.tell(), self._get_compressed_offset(), self._path)
        return size


def _open_zip_member(stream: Any, member: str | None, archive_path: Path) -> tuple[Any, str]:
    try:
        archive = zipfile.ZipFile(stream)
        files = _index_zip_files(archive)
        if (
            member is None
            and len(bilingual_members := _select_bilingual_members(list(files), archive_path)) == 1
        ):
            [member] = bilingual_members
        name = _select_member(list(files), member, archive_path)
    except _UNREADABLE_ZIP_ERRORS as error:
        raise InputError(f"cannot unzip {archive_path}: {error}") from None
    info = files[name]
    check_compression_ratio(
        info.file_size, min(info.compress_size, archive_path.stat().st_size), archive_path
    )
    return _open_zip_entry(archive, info, archive_path), name


def _open_zip_entry(archive: zipfile.ZipFile, info: zipfile.ZipInfo, archive_path: Path) -> Any:
    try:
        return archive.open(info)
    except _UNREADABLE_ZIP_ERRORS as error:
        raise InputError(f"cannot unzip {archive_path}: {error}") from None


def _index_zip_files(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """Return the file entries of `archive` by their normalised relative path."""
    files = (info for info in archive.infolist() if not info.filename.endswith("/"))
    return {PurePosixPath(info.filename.lstrip("/")).as_posix(): info for info in files}


def _open_tar_member(archive: tarfile.TarFile, member: str | None, archive_path: Path) -> tuple[Any, str]:
    regular_files, compressed_size = {}, archive_path.stat().st_size  # links and devices are never followed
    for info in archive:
        check_compression_ratio(info.offset_data + info.size, compressed_size, archive_path)
        if info.isfile():
            regular_files[info.name.removeprefix("./")] = info
            if member in regular_files:  # listing the remaining members would decompress the whole archive
                break
    name = _select_member(list(regular_files), member, archive_path)
    return archive.extractfile(regular_files[name]), name


def _select_member(names: list[str], member: str | None, archive_path: Path) -> str:
    """Return `member` or, if it is None, the only one of `names` that is not a metadata or hidden file."""
    if member is not None and member in names:
        return member
    data_names = _select_data_names(names)
    name_list = ", ".join(data_names[:8]) + (", ..." if len(data_names) > 8 else "") or "no data file"
    if member is not None:
        raise InputError(f"{archive_path} has no member {member}; it contains {name_list}")
    if len(data_names) != 1:
        raise InputError(
            f"{archive_path} contains {name_list}"
            + (f"; specify one member, as in {archive_path}/{data_names[0]}" if data_names else "")
        )
    return data_names[0]


def _select_data_names(names: list[str]) -> list[str]:
    return [name for name in names if not PurePosixPath(name).name.lower().startswith(_NON_DATA_PREFIXES)]
