"""Download and cache files from HTTP(S) and S3 URLs. Error messages never contain credentials."""

__lazy_modules__ = ["equimt_core.io.s3", "filelock", "requests", "urllib.parse", "urllib3.exceptions"]

import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urljoin

import requests
from filelock import FileLock
from urllib3.exceptions import HTTPError

from equimt_core.checksums import compute_checksum
from equimt_core.errors import InputError, RetryableError
from equimt_core.io.archives import ARCHIVE_SUFFIXES
from equimt_core.io.cache import get_cache_directory
from equimt_core.io.files import write_atomically
from equimt_core.io.s3 import S3Connection
from equimt_core.progress import Progress, ignore_progress

MAX_DOWNLOAD_BYTES = 50 << 30
READ_TIMEOUT_SECONDS = 30

_MAX_CACHED_QUERIES = 3
"""Cached versions of one URL with different query strings. One command reads at most this many files."""
_BOOLEAN_QUERY_PATTERN = re.compile(r"(?:\w+=(?:true|false|0|1)(?:&|$))*")


class RemoteUrl(NamedTuple):
    """A parsed HTTP(S) or S3 URL, with the path of an archive member if it has one."""

    file_url: str
    """The URL without the archive member and the query string, so it is safe to display."""
    member: str
    query: str

    @classmethod
    def parse(cls, location: object) -> "RemoteUrl":
        """Parse `location`. Raise InputError if it has credentials, no host or no file name."""
        text = re.sub(r"^(\w+):/+", lambda scheme: f"{scheme[1].lower()}://", str(location))
        query = ""
        if not text.startswith("s3:"):  # an S3 key may contain ? and #
            text, _, query = text.partition("#")[0].partition("?")
        scheme, _, host, *parts = text.split("/")
        if not re.fullmatch(r"([\w.-]+|\[[\da-fA-F:]+\])(:\d+)?", host):
            raise InputError(
                "a URL must have a host and no user name or password; "
                "put credentials in ~/.netrc or, for S3, in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
            )
        member_index = next(
            (index for index, part in enumerate(parts, 1) if part.lower().endswith(ARCHIVE_SUFFIXES)),
            len(parts),
        )
        url = cls("/".join([scheme, "", host, *parts[:member_index]]), "/".join(parts[member_index:]), query)
        if not url.name.strip(".") or {"/", "\0"} & set(url.name) or ".." in parts or not parts:
            raise InputError(f"{url.file_url} does not end in a file name")
        return url

    @property
    def name(self) -> str:
        """The file name, percent-decoded unless it is part of an S3 key."""
        last_segment = self.file_url.rpartition("/")[2]
        return last_segment if self.file_url.startswith("s3:") else unquote(last_segment)

    @property
    def may_contain_secret(self) -> bool:
        """Whether the query string has any parameter other than a boolean flag such as `download=true`."""
        return not _BOOLEAN_QUERY_PATTERN.fullmatch(self.query)

    def __str__(self) -> str:
        return "/".join(filter(None, [self.file_url, self.member]))


def is_url(location: object) -> bool:
    """Return whether `location` is an HTTP(S) or S3 URL. One slash suffices, because `Path` collapses `//`."""
    return isinstance(location, str | os.PathLike) and bool(re.match("(?i)(https?|s3):/", str(location)))


def get_local_path(location: str | os.PathLike[str]) -> Path:
    """Return `location` as a path or, if it is a URL, the path of an up-to-date download."""
    if not is_url(location):
        return Path(location)

    return download_file(location)


def get_cached_file(location: object) -> Path:
    """Return the cached copy of `location`, downloading it only if there is none.

    The copy is not revalidated, so all tasks of a run read the same bytes.
    """
    url = RemoteUrl.parse(location)
    cached_path = next(_get_download_directory(url).glob("[!.]*/*"), None)
    return cached_path / url.member.lstrip("/") if cached_path else download_file(location)


def download_file(location: object, progress: Progress = ignore_progress) -> Path:
    """Return the path of an up-to-date cached copy of `location`, reporting the download to `progress`.

    The previous copy is reused if the server returns the same ETag.
    """
    url = RemoteUrl.parse(location)
    cache_directory = _get_download_directory(url)
    cache_directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(cache_directory / ".lock"), _open_url(url) as response:
        etag, etag_file = response.headers.get("ETag"), cache_directory / ".etag"
        fingerprint = _hash_values(url.query, etag)
        cached_fingerprint, _, version = (etag_file.read_text() if etag_file.exists() else "").partition(" ")
        if not (
            etag and cached_fingerprint == fingerprint and (cache_directory / version / url.name).is_file()
        ):
            etag_file.unlink(missing_ok=True)
            version = _store_version(response, url, cache_directory, progress)
            etag_file.write_text(f"{fingerprint} {version}")
        _prune_versions(cache_directory / version, _MAX_CACHED_QUERIES if url.may_contain_secret else 1)
    return cache_directory / version / url.name / url.member.lstrip("/")


def download_to_path(location: object, destination: Path, progress: Progress = ignore_progress) -> None:
    """Download `location` atomically to `destination`, bypassing the cache and reporting to `progress`."""
    url = RemoteUrl.parse(location)
    with _open_url(url) as response, write_atomically(destination) as temporary_path:
        _write_body(response, url, temporary_path, progress)


def _get_download_directory(url: RemoteUrl) -> Path:
    """Return the cache directory of `url`. Signed query strings change on each use, so they share one."""
    query = "?" if url.may_contain_secret else url.query
    discriminator = os.environ.get("AWS_ENDPOINT_URL") if url.file_url.startswith("s3:") else query
    return get_cache_directory() / "downloads" / _hash_values(url.file_url, discriminator)


def _hash_values(*values: str | None) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:16]


def _store_version(response: Any, url: RemoteUrl, cache_directory: Path, progress: Progress) -> str:
    """Store the body of `response` in a subdirectory named by its checksum, and return that name.

    A task that has hashed one version therefore never reads another from the same path.
    """
    with tempfile.TemporaryDirectory(prefix=".", dir=cache_directory) as scratch_directory:
        staging_directory = Path(scratch_directory, "staging")
        staging_directory.mkdir()
        _write_body(response, url, staging_directory / url.name, progress)
        version = compute_checksum(staging_directory / url.name)[:16]
        if not (cache_directory / version / url.name).exists():
            staging_directory.rename(cache_directory / version)
    return version


def _prune_versions(current_version: Path, max_count: int) -> None:
    """Keep the `max_count` most recently used versions, and delete the others and any partial download."""
    os.utime(current_version)
    other_versions = set(current_version.parent.glob("*/")) - {current_version}
    complete_versions = sorted(
        other_versions & set(current_version.parent.glob("[!.]*")), key=os.path.getmtime, reverse=True
    )
    for directory in other_versions - set(complete_versions[: max_count - 1]):
        shutil.rmtree(directory, ignore_errors=True)


def _write_body(response: Any, url: RemoteUrl, path: Path, progress: Progress) -> None:
    content_length = response.headers.get("Content-Length", "")
    total_bytes = int(content_length) if content_length.isdecimal() else 0
    _check_size(total_bytes, url)
    # Some servers report the compression format of the file itself as its Content-Encoding.
    is_zstd = response.headers.get("Content-Encoding", "").lower() == "zstd"
    is_compressed = url.name.lower().endswith((".zst", ".tzst") if is_zstd else (".gz", ".tgz"))
    with path.open("wb") as file:
        for block in response.stream(1 << 18, decode_content=not is_compressed):
            _check_size(file.tell() + len(block), url)
            file.write(block)
            progress(response.tell(), total_bytes, f"downloading {url.name}")


def _check_size(size: int, url: RemoteUrl) -> None:
    if size > MAX_DOWNLOAD_BYTES:
        raise InputError(f"{url.file_url} exceeds the download size limit of {MAX_DOWNLOAD_BYTES >> 30} GB")


def _open_url(url: RemoteUrl) -> AbstractContextManager[Any]:
    """Return a context manager that yields the urllib3 response for `url`."""
    return _open_s3_url(url) if url.file_url.startswith("s3:") else _open_http_url(url)


@contextmanager
def _open_http_url(url: RemoteUrl) -> Iterator[Any]:
    def reject_tls_downgrade(response: requests.Response, **_: object) -> None:
        """Reject a redirect from HTTPS to HTTP, which would send credentials in cleartext."""
        redirect_url = (
            urljoin(response.url, response.headers["Location"]) if response.is_redirect else "https:"
        )
        if response.url.lower().startswith("https:") and not redirect_url.lower().startswith("https:"):
            raise InputError(f"{url.file_url} redirects to a URL without TLS")

    try:
        with requests.get(
            "?".join(filter(None, [url.file_url, url.query])),
            stream=True,
            timeout=READ_TIMEOUT_SECONDS,
            headers={"Accept-Encoding": "gzip"},
            hooks={"response": reject_tls_downgrade},
        ) as response:
            if (status := response.status_code) != 200:
                raise (RetryableError if status >= 500 or status == 429 else InputError)(
                    f"cannot download {url.file_url} (HTTP {status})"
                )
            if response.headers.get("Content-Type", "").startswith("text/html"):
                raise InputError(f"{url.file_url} is an HTML page; use the direct URL of the file")
            yield response.raw
    except InputError:
        raise
    except (requests.RequestException, HTTPError, ValueError) as error:  # their messages contain the query
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            raise InputError(
                f"the certificate of {url.file_url} is not trusted; "
                "for a private certificate authority, set REQUESTS_CA_BUNDLE to its certificate file"
            ) from None
        error_type = (
            InputError if isinstance(error, ValueError | requests.TooManyRedirects) else RetryableError
        )
        raise error_type(f"cannot download {url.file_url} ({type(error).__name__})") from None


@contextmanager
def _open_s3_url(url: RemoteUrl) -> Iterator[Any]:
    bucket, _, key = url.file_url.removeprefix("s3://").partition("/")
    with S3Connection(f"s3://{bucket}").open_object(key) as response:
        if response is not None:
            yield response
    if response is None:
        raise InputError(f"{url.file_url}: no such object")
