"""A test service that runs on the real worker and publishes its artifact as a multipart upload.

It sends itself SIGSTOP after the store responds to a request that matches SUSPEND_AFTER, so that a test can inject
a fault at an exact point of a write.
"""

import logging
import os
import random
import re
import signal

from equimt_core.pipeline import worker
from equimt_core.pipeline.stage import Stage
from equimt_core.settings import Settings

WRITE = Stage("write", 1, Settings, "__main__:write_weights")
COPY = Stage("copy", 1, Settings, "__main__:copy_weights")


def generate_weights(salt):
    """Return 26 MB of bytes that depend on `salt`, to simulate nondeterministic GPU training."""
    return random.Random(salt).randbytes(1 << 10) * (26 << 10)


def write_weights(settings, context):
    """Write the salt and its weights to `context.output`, reusing the salt of a checkpoint if there is one."""
    restored = context.checkpoints.restore()
    salt = (restored / "salt").read_text() if restored else os.environ["SALT"]
    (context.scratch / "salt").write_text(salt)
    context.checkpoints.save(context.scratch)
    (context.output / "salt").write_text(salt)
    (context.output / "weights").write_bytes(generate_weights(salt))


def copy_weights(settings, context):
    """Copy the first 100 bytes of the `weights` input to `context.output`."""
    (context.output / "copy").write_bytes(context.inputs["weights"].read_bytes()[:100])


class SuspendingLogHandler(logging.Handler):
    """Suspends this process at the first log record that matches `pattern`."""

    pattern = os.environ.get("SUSPEND_AFTER")

    def emit(self, record):
        if self.pattern and re.search(self.pattern, record.getMessage()):
            self.pattern = None
            os.kill(os.getpid(), signal.SIGSTOP)


if __name__ == "__main__":
    request_logger = logging.getLogger("urllib3.connectionpool")
    request_logger.setLevel(logging.DEBUG)
    request_logger.addHandler(SuspendingLogHandler())
    request_logger.propagate = False
    worker.main(WRITE, COPY)
