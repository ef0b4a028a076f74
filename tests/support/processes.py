"""Helpers for tests that run external programs and servers on loopback."""

import os
import shutil
import socket
import time
from pathlib import Path

import urllib3

ROOT = Path(__file__).parents[2]
"""The repository's root directory."""
SEARCH_PATH = f"{ROOT / '.tools' / 'bin'}{os.pathsep}{os.environ['PATH']}"
"""The directory that `make tools` installs into, followed by PATH."""


def find_executable(skip_or_fail, *names):
    """Return the path of the first of `names` that is installed, or call `skip_or_fail`."""
    executable = next(filter(None, (shutil.which(name, path=SEARCH_PATH) for name in names)), None)
    return executable or skip_or_fail(f"{names[0]} is not installed: run `make tools`")


def wait_until(condition, timeout=90):
    """Poll `condition` for up to `timeout` seconds, and return its first truthy value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"condition still false after timeout={timeout} s"
        time.sleep(0.1)
    return value


def find_free_address():
    """Return `127.0.0.1:PORT` for a port that is not in use."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"127.0.0.1:{listener.getsockname()[1]}"


def wait_until_healthy(url):
    """Poll the health endpoint `url` for about a minute, until it responds with a status other than 503."""
    retry_policy = urllib3.Retry(total=300, backoff_factor=0.1, backoff_max=0.2, status_forcelist=[503])
    urllib3.request("GET", url, retries=retry_policy)
