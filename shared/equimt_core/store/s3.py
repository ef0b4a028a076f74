"""A store backend for an S3-compatible bucket."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from functools import wraps
from pathlib import Path
from typing import Any, Concatenate

from equimt_core.concurrency.mapping import map_in_threads
from equimt_core.errors import InputError, UnavailableError
from equimt_core.io.s3 import MAX_CONCURRENT_REQUESTS, S3Connection
from equimt_core.store.backend import ObjectInfo


def _retry_with_backoff[**P, R](
    method: Callable[Concatenate["S3Backend", P], R],
) -> Callable[Concatenate["S3Backend", P], R]:
    @wraps(method)
    def call_with_backoff(backend: "S3Backend", /, *args: P.args, **kwargs: P.kwargs) -> R:
        return backend._backoff.call(lambda: method(backend, *args, **kwargs))

    return call_with_backoff


class S3Backend(S3Connection):
    """A `Backend` for the bucket and prefix at `location`."""

    def __reduce__(self) -> tuple[Any, ...]:
        # Only the URL is pickled: a training worker reads the credentials from its own environment.
        return S3Backend, (self.location, self._backoff.is_endpoint_verified)

    @_retry_with_backoff
    def read(self, name: str) -> bytes | None:
        """Return the content of the object `name`, or None if it does not exist."""
        with self.open_object(name) as response:
            return response.read() if response else None

    def compare_and_swap(self, name: str, expected: bytes | None, content: bytes) -> bool:
        """Write `content` to `name` with a conditional PUT if it equals `expected`. Return whether it did."""
        unconfirmed_count = 0

        def put_conditionally() -> bool:
            nonlocal unconfirmed_count
            condition = {"If-None-Match": "*"}
            if expected is not None:
                with self.open_object(name) as response:
                    if not response or response.read() != expected:
                        return False
                    condition = {"If-Match": response.headers["ETag"]}
            # minio-py does not support conditional writes, so the request is sent to a presigned URL.
            with self._translate_s3_errors():
                url = self._client.presigned_put_object(**self._build_object_arguments(name))
                unconfirmed_count += 1
                result = self._http.request("PUT", url, body=content, headers=condition)
                unconfirmed_count -= 1
            unconfirmed_count += len(result.retries.history) if result.retries else 0
            if result.status not in (200, 412):
                raise InputError(
                    f"{self.location}: the server rejected the write of {name} (HTTP {result.status})"
                )
            return result.status == 200

        # A PUT whose response was lost may have been executed. Its retry then conflicts with that same write.
        return self._backoff.call(put_conditionally) or (unconfirmed_count > 0 and self.read(name) == content)

    @_retry_with_backoff
    def upload(self, name: str, file: Path) -> None:
        """Upload `file` as the object `name`."""
        with self._translate_s3_errors():
            result = self._client.fput_object(**self._build_object_arguments(name), file_path=str(file))
        if not result.etag:
            raise UnavailableError(f"{self.location}: the server did not confirm the upload of {name}")

    @_retry_with_backoff
    def download(self, name: str, file: Path) -> bool:
        """Copy the object `name` to `file`. Return False if the object does not exist."""
        with self.open_object(name) as response:
            if response:
                with file.open("wb") as target:
                    shutil.copyfileobj(response, target, 1 << 20)
            return response is not None

    def list_names(self, prefix: str) -> list[str]:
        """Return the sorted names of all objects under `prefix`."""
        return sorted(self.list_fingerprints(prefix))

    def list_fingerprints(self, prefix: str) -> dict[str, str]:
        """Return the size and ETag of each object under `prefix`, as a string."""
        return {name: f"{item.size} {item.etag}" for name, item in self._list_bucket(prefix).items()}

    def list_objects(self, prefix: str) -> dict[str, ObjectInfo]:
        """Return the size and modification time of each object under `prefix`, by name."""
        return {
            name: ObjectInfo(item.size, item.last_modified)
            for name, item in self._list_bucket(prefix).items()
        }

    def map_requests[T](self, request: Callable[[str], T], names: Iterable[str]) -> Iterator[T]:
        """Yield `request(name)` for each of `names` in order, computed in a thread pool."""
        return map_in_threads(request, names, MAX_CONCURRENT_REQUESTS)

    @_retry_with_backoff
    def _list_bucket(self, object_prefix: str) -> dict[str, Any]:
        key_prefix = f"{self._prefix}{object_prefix}/" if object_prefix else self._prefix
        with self._translate_s3_errors():
            items = self._client.list_objects(bucket_name=self._bucket, prefix=key_prefix, recursive=True)
            return {
                str(item.object_name).removeprefix(self._prefix): item for item in items if not item.is_dir
            }

    def delete(self, name: str) -> None:
        """Delete the object `name` if it exists."""
        # No backoff: cleanup must not delay an exit, and gc may delete only while it holds its lease.
        with self._translate_s3_errors():
            self._client.remove_object(**self._build_object_arguments(name))
