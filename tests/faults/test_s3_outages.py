"""Tests of S3 errors and outages, injected by a proxy in front of MinIO. Backoff uses a fake clock."""

import pickle
from types import SimpleNamespace

import pytest
import urllib3

from equimt_core.errors import InputError, RetryableError
from equimt_core.io import s3_retry
from equimt_core.store import open_store
from equimt_core.store.checkpoints import StoredCheckpoints
from faults.s3_proxy import ERROR_BODY, FaultProxy

pytestmark = pytest.mark.slow

COMPLETE_UPLOAD = r"POST \S+uploadId"
MULTIPART_BYTES = 6 << 20
ATTEMPTS_PER_REQUEST = 5


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(seconds=0)
    clock.monotonic = lambda: clock.seconds
    clock.sleep = lambda seconds: setattr(clock, "seconds", clock.seconds + seconds)
    monkeypatch.setattr(s3_retry, "time", clock)
    monkeypatch.setattr(urllib3.Retry, "sleep", lambda *_: None)
    return clock


@pytest.fixture
def proxy(shared_minio, bucket, clock, monkeypatch):
    with FaultProxy(shared_minio.address) as proxy:
        monkeypatch.setenv("AWS_ENDPOINT_URL", proxy.url)
        yield proxy


@pytest.fixture
def store(proxy, bucket):
    store = open_store(bucket)
    assert store.get_manifest("key") is None
    return store


def write_weights(directory, byte, size=MULTIPART_BYTES):
    directory.mkdir(exist_ok=True)
    (directory / "weights").write_bytes(byte * size)
    return directory


@pytest.mark.parametrize(
    ("pattern", "body", "size"),
    [
        (COMPLETE_UPLOAD, ERROR_BODY, MULTIPART_BYTES),
        (COMPLETE_UPLOAD, b'<?xml version="1.0"?>\n \n', MULTIPART_BYTES),
        (COMPLETE_UPLOAD, b"<CompleteMultipartUploadResult/>", MULTIPART_BYTES),
        (r"PUT \S+/[0-9a-f]{64}", ERROR_BODY, 1),
        (r"PUT \S+/(newest|artifacts/key)\.json", ERROR_BODY, 1),
    ],
    ids=["error", "truncated", "no etag", "single part", "record"],
)
def test_failed_write_with_status_200_keeps_the_checkpoint_and_publishes_nothing(
    store, proxy, tmp_path, monkeypatch, pattern, body, size
):
    monkeypatch.setattr(store.backend._backoff, "timeout", 1)
    checkpoints = StoredCheckpoints(store, "key", tmp_path / "restored")
    checkpoints.save(write_weights(tmp_path / "state", b"1", size))
    proxy.inject_fault(pattern, 200, body)
    with pytest.raises(RetryableError):
        checkpoints.save(write_weights(tmp_path / "state", b"2", size))
    assert (checkpoints.restore() / "weights").read_bytes() == b"1" * size
    with pytest.raises(RetryableError):
        store.publish_artifact("key", tmp_path / "state", {}, {})
    assert store.get_manifest("key") is None


def test_transient_error_body_is_retried(store, proxy, tmp_path):
    proxy.inject_fault(COMPLETE_UPLOAD, 200, count=2)
    store.publish_artifact("key", write_weights(tmp_path / "state", b"1"), {}, {})
    assert proxy.remaining_count == 0
    assert (
        store.fetch_artifact(store.get_manifest("key"), tmp_path / "out", "weights").stat().st_size
        == MULTIPART_BYTES
    )


@pytest.mark.parametrize("status", [503, 500, None], ids=["503", "500", "closed connection"])
@pytest.mark.parametrize(
    "pattern", ["PUT .*/objects/", "PUT .*/artifacts/", "GET .*list-type", "GET .*/objects/"]
)
def test_operations_survive_an_outage_of_minutes(store, proxy, clock, tmp_path, pattern, status):
    proxy.inject_fault(pattern, status, count=16 * ATTEMPTS_PER_REQUEST)
    store.publish_artifact("key", write_weights(tmp_path / "state", b"1", 3), {}, {})
    assert store.fetch_artifact(store.get_manifest("key"), tmp_path / "out", "weights").read_bytes() == b"111"
    assert clock.seconds > 110


@pytest.mark.parametrize(("value", "expected_seconds"), [("", 300), ("45", 45), ("0", 0)])
def test_backoff_ends_at_the_timeout(proxy, bucket, clock, monkeypatch, value, expected_seconds):
    monkeypatch.setenv("EQUIMT_S3_RETRY_SECONDS", value)
    proxy.inject_fault("", 503)
    with pytest.raises(RetryableError, match=r"unavailable.*503"):
        open_store(bucket).backend.list_names("runs")
    assert clock.seconds == pytest.approx(expected_seconds)


def test_invalid_timeout_is_rejected(bucket, monkeypatch):
    monkeypatch.setenv("EQUIMT_S3_RETRY_SECONDS", "5m")
    with pytest.raises(InputError, match="EQUIMT_S3_RETRY_SECONDS"):
        open_store(bucket)


def test_first_connection_failure_is_retried_only_for_a_verified_endpoint(store, proxy, bucket, clock):
    proxy.inject_fault("", None)
    with pytest.raises(RetryableError, match="check the server and AWS_ENDPOINT_URL"):
        open_store(bucket).get_manifest("key")
    assert clock.seconds == 0
    for verified in (open_store(bucket, is_endpoint_verified=True), pickle.loads(pickle.dumps(store))):
        proxy.inject_fault("", None, count=2 * ATTEMPTS_PER_REQUEST)
        assert verified.get_manifest("key") is None


def test_failed_cleanup_does_not_fail_a_checkpoint(store, proxy, clock, tmp_path):
    checkpoints = StoredCheckpoints(store, "key", tmp_path / "restored")
    proxy.inject_fault("DELETE", 503)
    for byte in (b"1", b"2"):
        checkpoints.save(write_weights(tmp_path / "state", byte, 1))
    assert (checkpoints.restore() / "weights").read_bytes() == b"2"
    assert clock.seconds == 0


@pytest.mark.parametrize("status", [None, 503, 200])
@pytest.mark.parametrize("fault_count", [1, ATTEMPTS_PER_REQUEST])
def test_swap_whose_response_is_lost_reports_its_own_write(store, proxy, status, fault_count):
    for expected, content in ((None, b"1"), (b"1", b"2")):
        proxy.inject_fault("PUT", status, count=fault_count, is_forwarded=True)
        assert store.backend.compare_and_swap("reference", expected, content)
        assert store.backend.read("reference") == content
    proxy.inject_fault("PUT", status, count=fault_count, is_forwarded=True)
    assert not store.backend.compare_and_swap("reference", None, b"3")
    assert not store.backend.compare_and_swap("reference", b"1", b"2")
