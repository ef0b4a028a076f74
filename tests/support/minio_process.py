"""A real MinIO server on loopback, which can be killed and restarted with the same data."""

import os
import secrets
import shutil
import subprocess

from minio import Minio

from support.processes import SEARCH_PATH, find_free_address, wait_until_healthy

MINIO_EXECUTABLE = shutil.which("minio", path=SEARCH_PATH)
NOT_INSTALLED_MESSAGE = "minio is not installed: run `make tools`"


class MinioProcess:
    """A MinIO subprocess with random credentials on a free port."""

    def __init__(self, directory):
        self.address = find_free_address()
        self.certificate_directory, self.data_directory = directory / "certs", directory / "data"
        self.user, self.password = secrets.token_hex(8), secrets.token_hex(16)
        self.environment = {
            "AWS_ENDPOINT_URL": f"http://{self.address}",
            "AWS_ACCESS_KEY_ID": self.user,
            "AWS_SECRET_ACCESS_KEY": self.password,
        }

    def start(self):
        """Start the server, wait until it is healthy, and return this object."""
        offline_environment = dict.fromkeys(("MINIO_UPDATE", "MINIO_CALLHOME_ENABLE", "MINIO_BROWSER"), "off")
        self.process = subprocess.Popen(
            [
                MINIO_EXECUTABLE,
                "server",
                "--quiet",
                "--address",
                self.address,
                "--certs-dir",
                self.certificate_directory,
                self.data_directory,
            ],
            env=os.environ
            | offline_environment
            | {"MINIO_ROOT_USER": self.user, "MINIO_ROOT_PASSWORD": self.password},
        )
        try:
            wait_until_healthy(f"http://{self.address}/minio/health/cluster")
        except BaseException:
            self.kill()
            raise
        return self

    def kill(self, *_):
        """Kill the server and wait for it to exit."""
        self.process.kill()
        self.process.wait()

    __enter__, __exit__ = start, kill

    def create_bucket(self):
        """Create a bucket with a random name, and return the name."""
        name = f"test-{secrets.token_hex(6)}"
        client = Minio(endpoint=self.address, access_key=self.user, secret_key=self.password, secure=False)
        client.make_bucket(bucket_name=name)
        return name
