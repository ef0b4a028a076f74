"""Tests of HTTP(S) and S3 downloads, against local servers."""

import base64
import gzip
import hashlib
import json
import os
import subprocess
from compression import zstd

import pytest

import equimt
from equimt.cluster.input_upload import upload_inputs
from equimt.graph import planner
from equimt.preflight import check_files
from equimt.study import load_study
from equimt_core.checksums import compute_checksum
from equimt_core.errors import InputError, RetryableError
from equimt_core.io import cache, downloads
from equimt_core.pipeline import cache_keys
from equimt_core.pipeline.cache_keys import resolve_task
from equimt_core.store import open_store
from equimt_core.task import FromStore
from readers.archive_builders import build_zip

pytestmark = pytest.mark.usefixtures("cache_directory")

PAIRS = [("The nurse lost his keys.", "La enfermera perdió sus llaves."), ("Go.", "Ve.")]
TSV_BYTES = "".join(f"{source}\t{target}\n" for source, target in PAIRS).encode()
ZIP_BYTES = build_zip(
    {"a/x.en": "\n".join(source for source, _ in PAIRS), "a/x.es": "\n".join(target for _, target in PAIRS)}
)


def test_urls_support_archive_members_redirects_and_content_encodings(file_server):
    archive_url, compressed = file_server("/c.zip", ZIP_BYTES), gzip.compress(TSV_BYTES)
    for urls in (
        [file_server("/my%20pairs.tsv", TSV_BYTES) + "?download=true"],
        [f"{archive_url}/a/x.en", f"{archive_url}/a/x.es"],
        [file_server("/moved.tsv", b"", 302, Location="/my%20pairs.tsv")],
        [file_server("/a.tsv", compressed, Content_Encoding="gzip")],
        [file_server("/a.tsv.gz", compressed, Content_Encoding="gzip")],
        [file_server("/a.tsv.zst", zstd.compress(TSV_BYTES), Content_Encoding="zstd")],
        [file_server("/b.tsv.zst", gzip.compress(zstd.compress(TSV_BYTES)), Content_Encoding="gzip")],
    ):
        assert list(equimt.read_corpus(*urls)) == PAIRS


def test_cached_download_is_reused_only_for_the_same_etag(file_server, cache_directory):
    def serve_and_read(body, **headers):
        return list(equimt.read_corpus(file_server("/a.tsv", body, **headers)))

    assert serve_and_read(TSV_BYTES, ETag='"1"') == serve_and_read(b"not\tread", ETag='"1"') == PAIRS
    assert serve_and_read(b"a\tb", ETag='"2"') == [("a", "b")]
    assert (serve_and_read(b"c\td"), serve_and_read(b"e\tf")) == ([("c", "d")], [("e", "f")])
    assert len(list(cache_directory.rglob("a.tsv"))) == 1


def test_cache_keeps_only_the_latest_downloads_of_a_signed_url(file_server, cache_directory):
    def download_signed_url(number):
        return downloads.download_file(
            file_server("/a.tsv", b"%d" % number, ETag='"1"') + f"?signature=x{number}"
        )

    paths = list(map(download_signed_url, range(6)))
    # `score` may need three files at once
    assert [path.read_text() for path in paths[3:]] == ["3", "4", "5"]
    assert len(list(cache_directory.rglob("a.tsv"))) == 3


@pytest.fixture
def certificate(tmp_path):
    command = (
        "openssl req -x509 -newkey ed25519 -nodes -subj /CN=files -addext subjectAltName=IP:127.0.0.1 "
        "-keyout server.pem -out authority.pem"
    )
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    return tmp_path / "authority.pem", tmp_path / "server.pem"


def test_https_verifies_the_certificate_and_uses_netrc_credentials(
    start_server, file_server, certificate, tmp_path, monkeypatch
):
    https_server = start_server(certificate)
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login me password hunter2\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    with pytest.raises(InputError, match=r"not trusted.*REQUESTS_CA_BUNDLE"):
        equimt.read_corpus(https_server("/a.tsv", TSV_BYTES))
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate[0]))
    assert list(equimt.read_corpus(https_server("/moved.tsv", b"", 302, Location="/a.tsv"))) == PAIRS
    assert https_server.authorization_headers == [f"Basic {base64.b64encode(b'me:hunter2').decode()}"] * 2
    with pytest.raises(InputError, match="redirects to a URL without TLS"):
        equimt.read_corpus(https_server("/b.tsv", b"", 302, Location=file_server("/a.tsv", TSV_BYTES)))
    assert not file_server.requests


@pytest.mark.parametrize(
    ("status", "headers", "error_type", "message"),
    [
        (403, {}, InputError, "HTTP 403"),
        (503, {}, RetryableError, "HTTP 503"),
        (200, {"Content_Length": 999}, RetryableError, "cannot download"),
        (200, {"Content_Length": 1 << 50}, InputError, "limit of 50 GB"),
        (200, {"Content_Type": "text/html; charset=utf-8"}, InputError, "is an HTML page"),
        (302, {"Location": "/a.tsv?key=hunter2"}, InputError, "TooManyRedirects"),
    ],
)
def test_failed_download_caches_nothing_and_redacts_the_query(
    file_server, cache_directory, status, headers, error_type, message
):
    with pytest.raises(error_type, match=message) as error_info:
        equimt.read_corpus(file_server("/a.tsv", TSV_BYTES, status, **headers) + "?key=hunter2")
    assert "hunter2" not in str(error_info.value)
    assert not list(cache_directory.rglob("a.tsv"))


def test_download_is_aborted_when_it_exceeds_the_size_limit(file_server, monkeypatch):
    monkeypatch.setattr(downloads, "MAX_DOWNLOAD_BYTES", 1 << 20)
    with pytest.raises(InputError, match="exceeds the download size limit"):
        equimt.read_corpus(file_server("/a.tsv", gzip.compress(TSV_BYTES * 50_000), Content_Encoding="gzip"))


@pytest.mark.parametrize("path", ["", "/", "/..", "/..%2F..%2Fa.tsv", "/c.zip/../../a.tsv"])
def test_url_path_cannot_escape_the_cache_directory(file_server, path):
    with pytest.raises(InputError, match="does not end in a file name"):
        equimt.read_corpus(file_server(path, TSV_BYTES))
    assert not file_server.requests


@pytest.mark.slow
def test_commands_send_the_query_unchanged_and_never_disclose_it(file_server, cli, cache_directory, tmp_path):
    signed_url = file_server("/a.tsv", TSV_BYTES) + "?key=hunter2//x"
    assert json.loads(cli("score", "--ref", signed_url, "--hyp", signed_url, "--json").stdout)["chrf"] == 100
    assert cli("repair", signed_url, "--lang", "es", "--apply-suggestions").stdout.startswith(
        "The nurse lost his keys.\tEl enfermero"
    )
    assert "2 pairs" in cli("upload", "new", signed_url, "--store", tmp_path / "store").stdout
    error_output = cli(
        "audit", "--src", signed_url, "--hyp", file_server("/b.txt", b"x"), "--lang", "es", code=2
    ).stderr
    assert "a.tsv has 2" in error_output and "hunter2" not in error_output
    assert set(file_server.requests) == {"/a.tsv?key=hunter2//x", "/b.txt"}
    for path in tmp_path.rglob("*"):
        assert "hunter2" not in str(path) and (path.is_dir() or b"hunter2" not in path.read_bytes())


def test_custom_suite_is_loaded_from_a_url(file_server):
    table = b"source,entity,gender\nThe nurse lost his keys.,nurse,m\n"
    assert equimt.suite(file_server("/mine.csv", table) + "?key=hunter2") == [PAIRS[0][0]]


def test_study_rejects_urls_that_may_contain_credentials(file_server):
    url = file_server("/a.tsv", TSV_BYTES)
    for url_with_secret in (
        f"{url}?key=hunter2",
        url.replace("//", "//me:hunter2@"),
        "s3://me:hunter2/x@b/a.tsv",
    ):
        with pytest.raises(InputError, match=r"corpus\.train.*netrc") as error_info:
            load_study("demo", {"corpus.train": url_with_secret})
        assert "hunter2" not in str(error_info.value)


def plan_corpus_task(store, *files):
    study = load_study("demo", {"corpus.train": [[*map(str, files)]], "suites": []})
    tasks = [task for task in planner.plan_tasks(study, ()) if task.name == "corpus"]
    check_files(study, tasks)
    return (upload_inputs(tasks, store) if store else tasks)[0]


def compute_cache_key(task):
    return resolve_task(task, planner.STAGES[task.stage], None).key


def test_cache_key_depends_on_content_locally_and_on_the_cluster(file_server, tmp_path):
    (tmp_path / "local.tsv").write_bytes(TSV_BYTES)
    url, store = file_server("/a.tsv", TSV_BYTES) + "?download=true", open_store(tmp_path / "store")
    task, cluster_task = plan_corpus_task(None, url), plan_corpus_task(store, url)
    assert (
        compute_cache_key(task)
        == compute_cache_key(cluster_task)
        == compute_cache_key(plan_corpus_task(None, tmp_path / "local.tsv"))
    )
    digest = hashlib.sha256(TSV_BYTES).hexdigest()
    assert list(cluster_task.inputs.values()) == [FromStore(name="a.tsv", sha256=digest, size=len(TSV_BYTES))]
    assert store.backend.read(f"objects/{digest}") == TSV_BYTES
    file_server("/a.tsv", TSV_BYTES + b"Run.\tCorre.\n")
    # A run continues to use the download that it validated.
    assert compute_cache_key(task) == compute_cache_key(cluster_task)
    assert compute_cache_key(plan_corpus_task(None, url)) != compute_cache_key(cluster_task)


def test_large_file_is_rehashed_only_after_it_changes(tmp_path, monkeypatch):
    hashed_files, path = [], tmp_path / "a.tsv"
    monkeypatch.setattr(
        cache_keys, "compute_checksum", lambda file: hashed_files.append(file) or compute_checksum(file)
    )
    monkeypatch.setattr(cache, "MIN_CACHED_FILE_BYTES", 1)
    path.write_bytes(TSV_BYTES)
    task = plan_corpus_task(None, path)
    monkeypatch.setattr(cache, "MIN_FILE_AGE_SECONDS", 3600)
    first_key = compute_cache_key(task)
    # The file is too new for its timestamps to be reliable.
    assert (compute_cache_key(task), hashed_files.count(path)) == (first_key, 2)
    monkeypatch.setattr(cache, "MIN_FILE_AGE_SECONDS", 0)
    assert (compute_cache_key(task), compute_cache_key(task), hashed_files.count(path)) == (
        first_key,
        first_key,
        3,
    )
    old_stat = path.stat()
    while path.stat().st_ctime_ns == old_stat.st_ctime_ns:
        path.write_bytes(TSV_BYTES.upper())
        os.utime(path, ns=(old_stat.st_atime_ns, old_stat.st_mtime_ns))
    assert compute_cache_key(task) != first_key


def test_study_downloads_an_archive_once(file_server):
    archive_url = file_server("/c.zip", ZIP_BYTES)
    compute_cache_key(plan_corpus_task(None, f"{archive_url}/a/x.en", f"{archive_url}/a/x.es"))
    assert file_server.requests == ["/c.zip"]


@pytest.mark.slow
def test_s3_objects_are_read_and_keyed_by_content(bucket, tmp_path):
    backend = open_store(bucket).backend
    for content in (b"a\tb\n", TSV_BYTES):
        (tmp_path / "a.tsv.gz").write_bytes(gzip.compress(content))
        backend.upload("my #1?.tsv.gz", tmp_path / "a.tsv.gz")
        assert next(equimt.read_corpus(f"{bucket}/my #1?.tsv.gz"))[0] == content.decode().split("\t")[0]
    assert compute_cache_key(plan_corpus_task(None, f"{bucket}/my #1?.tsv.gz")) == compute_cache_key(
        plan_corpus_task(None, tmp_path / "a.tsv.gz")
    )
    with pytest.raises(InputError, match=r"absent\.tsv: no such object"):
        equimt.read_corpus(f"{bucket}/absent.tsv")
