"""A connection to an S3-compatible bucket, with credentials from the environment."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit
from xml.etree.ElementTree import ParseError

import urllib3
from minio import Minio
from minio.error import InvalidResponseError, S3Error, ServerError
from urllib3.exceptions import HTTPError, ProtocolError, ResponseError

from equimt_core.errors import InputError, UnavailableError, UnreadableObjectError
from equimt_core.io.s3_retry import Backoff, CheckedPoolManager, NoConnectionError, get_retry_timeout

MAX_CONCURRENT_REQUESTS = 8
RETRYABLE_UPLOAD_ERROR_CODES = ("IncompleteBody", "InvalidPart", "NoSuchUpload", "RequestTimeout")
REQUIRED_VARIABLES = ("AWS_ENDPOINT_URL", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
_HINT_BY_ERROR_CODE = {
    "NoSuchBucket": "the bucket does not exist at {host}; create it there, or check AWS_ENDPOINT_URL",
    "InvalidAccessKeyId": "{host} does not recognize the access key; check AWS_ACCESS_KEY_ID",
    "SignatureDoesNotMatch": "{host} rejected the request signature; check AWS_SECRET_ACCESS_KEY",
}


class S3Connection:
    """A client for the bucket and prefix at `location`, whose error messages contain no credentials.

    With `is_endpoint_verified`, even the first request is retried after a connection failure.
    """

    def __init__(self, location: str, is_endpoint_verified: bool = False) -> None:
        self._bucket, _, prefix = location.removeprefix("s3://").strip("/").partition("/")
        if "@" in location:
            raise InputError(
                "put S3 credentials in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, not in the URL"
            )
        self.location = location.rstrip("/")
        self._prefix = f"{prefix}/" if prefix else ""
        self._http = CheckedPoolManager(self.location, MAX_CONCURRENT_REQUESTS)
        self._backoff = Backoff(get_retry_timeout(), is_endpoint_verified)
        if missing_variables := [variable for variable in REQUIRED_VARIABLES if not os.environ.get(variable)]:
            raise InputError(f"S3 access requires {' and '.join(missing_variables)} in the environment")
        self._host, use_tls = _parse_endpoint()
        with self._translate_s3_errors():
            self._client = Minio(
                endpoint=self._host,
                secure=use_tls,
                access_key=os.environ["AWS_ACCESS_KEY_ID"],
                secret_key=os.environ["AWS_SECRET_ACCESS_KEY"],
                session_token=os.environ.get("AWS_SESSION_TOKEN"),
                region=os.environ.get("AWS_REGION"),
                http_client=self._http,
            )

    def _build_object_arguments(self, name: str) -> dict[str, Any]:
        return {"bucket_name": self._bucket, "object_name": self._prefix + name}

    @contextmanager
    def open_object(self, name: str) -> Iterator[urllib3.BaseHTTPResponse | None]:
        """Yield the streaming response for the object `name`, or None if it does not exist."""
        with self._translate_s3_errors(object_name=name):
            try:
                response = self._client.get_object(**self._build_object_arguments(name))
            except S3Error as error:
                if error.code != "NoSuchKey":
                    raise
                yield None
            else:
                with response:
                    yield response

    @contextmanager
    def _translate_s3_errors(self, object_name: str | None = None) -> Iterator[None]:
        # The original exceptions are not chained, because their messages can contain a presigned URL.
        try:
            yield
        except S3Error as error:
            error_type = UnavailableError if error.code in RETRYABLE_UPLOAD_ERROR_CODES else InputError
            hint = _HINT_BY_ERROR_CODE.get(str(error.code), "").format(host=self._host)
            raise error_type(f"{self.location}: {hint or error.message or error.code}") from None
        except (HTTPError, ServerError) as error:
            reason = getattr(error, "reason", error)
            # For a corrupt object, the server returns the same status as under load, or disconnects.
            if object_name and (isinstance(reason, ResponseError) or isinstance(error, ProtocolError)):
                raise UnreadableObjectError(
                    f"{self.location}: the server failed to send {object_name}. "
                    "If only this object fails repeatedly, it is corrupt: restore or delete it"
                ) from None
            if isinstance(reason, ResponseError | ServerError):
                raise UnavailableError(f"{self.location}: {self._host} is unavailable ({reason})") from None
            raise NoConnectionError(
                f"{self.location}: no response from {self._host} ({type(reason).__name__}); "
                "check the server and AWS_ENDPOINT_URL"
            ) from None
        except ParseError:
            raise NoConnectionError(
                f"{self.location}: truncated or non-XML response from {self._host}; "
                "check the server and AWS_ENDPOINT_URL"
            ) from None
        except InvalidResponseError:
            raise InputError(f"{self._host} did not return an S3 response; check AWS_ENDPOINT_URL") from None
        except ValueError as error:
            raise InputError(f"{self.location}: {error}") from None


def _parse_endpoint() -> tuple[str, bool]:
    """Return the host in AWS_ENDPOINT_URL and whether to use TLS.

    There is no default, so that data is never sent to an unintended server.
    """
    url = os.environ["AWS_ENDPOINT_URL"]
    parts = urlsplit(url if "://" in url else f"https://{url}")
    if parts.scheme not in ("http", "https") or "@" in parts.netloc or parts.path.strip("/"):
        raise InputError("AWS_ENDPOINT_URL must be http://HOST[:PORT] or https://HOST[:PORT]")
    return parts.netloc, parts.scheme == "https"
