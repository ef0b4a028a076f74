"""The payload that a workflow passes to its first pod: the study and its plan.

The workflow contains no other text from the study, and the payload is always JSON-encoded.
"""

import base64
import bz2
import json
from typing import Any, Self

from pydantic import BaseModel, Field

from equimt_core.errors import InputError
from equimt_core.task import Task

PAYLOAD_VARIABLE = "EQUIMT_ORDER"
MAX_PAYLOAD_BYTES = 100_000
"""Linux limits an environment variable to 128 kB, and Argo passes the whole template, JSON-quoted again, in one."""


class SubmissionPayload(BaseModel, frozen=True, validate_by_name=True, serialize_by_alias=True):
    """A serialised study and its planned tasks."""

    study: dict[str, Any]
    is_scheduled: bool = Field(default=False, alias="scheduled")
    """Whether each run is a scheduled retraining cycle."""
    watch_location: str | None = Field(default=None, alias="watch")
    """The location that a retraining cycle scans for corpora."""
    tasks: list[Task]

    def to_json(self) -> str:
        """Return the payload as JSON, escaped so that neither Argo (`{{`) nor Kubernetes (`$`) expands any of it."""
        values = self.model_dump(mode="json")
        # A large plan is nearly 1 MB. Unlike gzip, bzip2 produces the same bytes on every platform.
        values["tasks"] = base64.b64encode(bz2.compress(json.dumps(values["tasks"]).encode())).decode()
        text = json.dumps(values).replace("{{", r"{\u007b").replace("$", r"\u0024")
        if (size := len(json.dumps(text))) > MAX_PAYLOAD_BYTES:
            raise InputError(
                f"the serialised study is {size:,} bytes, over the workflow limit of {MAX_PAYLOAD_BYTES:,}"
            )
        return text

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Parse `text`, as returned by `to_json`."""
        values = json.loads(text)
        return cls(**values | {"tasks": json.loads(bz2.decompress(base64.b64decode(values["tasks"])))})
