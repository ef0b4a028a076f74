"""A task: one stage with its settings and input sources. Tasks are serialized with their run."""

from typing import Any, Literal

from pydantic import BaseModel, Field


class FromTask(BaseModel, frozen=True):
    """An input from the artifact of another task in the same run."""

    kind: Literal["task"] = "task"
    task: str
    path: str = "."
    """A file or directory in that task's artifact."""
    optional: bool = False
    """Whether to run without this input if that task failed."""


class FromFile(BaseModel, frozen=True):
    """An input from a local path or a URL."""

    kind: Literal["file"] = "file"
    path: str


class FromCatalogue(BaseModel, frozen=True):
    """An input from the public data catalog."""

    kind: Literal["catalogue"] = "catalogue"
    name: str
    optional: bool = False
    """Whether to use the file only if it is available without a download."""


class FromStore(BaseModel, frozen=True):
    """An input that was uploaded to the store, for tasks that cannot access the original file."""

    kind: Literal["store"] = "store"
    name: str = Field(pattern="^[^/]*[^/.][^/]*$")
    """The base name of the original file."""
    sha256: str
    size: int
    member: str | None = None
    """The archive member to read, if the uploaded file is an archive."""


class FromArtifact(BaseModel, frozen=True):
    """An input from a file or directory in an artifact of another run."""

    kind: Literal["artifact"] = "artifact"
    key: str
    path: str = "."


InputSource = FromTask | FromFile | FromCatalogue | FromStore | FromArtifact


class Task(BaseModel, frozen=True, validate_by_name=True, serialize_by_alias=True):
    """One node of a run's dependency graph."""

    name: str
    service: str
    stage: str
    settings: dict[str, Any]
    inputs: dict[str, InputSource]
    options: dict[str, Any] = {}
    """Hardware options, which are not part of the cache key."""
    is_exclusive: bool = Field(default=False, alias="alone")
    """Whether the task uses the whole machine, so that a local run starts no other task concurrently."""

    @property
    def dependencies(self) -> list[str]:
        """The names of the tasks that must finish before this one starts."""
        return list(
            dict.fromkeys(source.task for source in self.inputs.values() if isinstance(source, FromTask))
        )
