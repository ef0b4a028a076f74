"""A study's `cluster:` block: pod resources and scheduling. None of it affects cache keys."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from equimt_core.settings import Settings

LABELS = {"app.kubernetes.io/name": "equimt"}
OBJECT_NAME_PATTERN = "^[a-z0-9]([a-z0-9.-]{0,61}[a-z0-9])?$"
_LABEL_PATTERN = "[A-Za-z0-9]([A-Za-z0-9._-]{0,61}[A-Za-z0-9])?"
_IMAGE_TAG_PATTERN = "[A-Za-z0-9_][A-Za-z0-9._-]{0,127}"
_REPOSITORY_PATTERN = "([A-Za-z0-9.-]+(:[0-9]+)?/)?[a-z0-9._-]+(/[a-z0-9._-]+)*"


def _reject_expansion_syntax(text: str) -> str:
    """Validate `text` that is inserted into a manifest without escaping."""
    if any(marker in text for marker in ("{{", "$(", "$$")):
        raise ValueError(f"{text!r} contains '{{{{', '$(' or '$$', which Argo or Kubernetes would expand")
    return text


def _reject_credentials(url: str) -> str:
    if "@" in url:
        raise ValueError("a password here would be stored with the run; put EQUIMT_PUSHGATEWAY in the Secret")
    return url


def _create_pattern_validator(pattern: str, description: str) -> AfterValidator:
    """Return a validator for `pattern`.

    Kubernetes validates these values only on Pod creation, possibly hours into a run.
    """

    def validate_text(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"{text!r} is not {description}")
        return text

    return AfterValidator(validate_text)


ManifestText = Annotated[str, Field(coerce_numbers_to_str=True), AfterValidator(_reject_expansion_syntax)]
ObjectName = Annotated[
    ManifestText,
    _create_pattern_validator(
        OBJECT_NAME_PATTERN, "a valid name: use lower-case letters, digits and inner hyphens"
    ),
]
ByteQuantity = Annotated[
    ManifestText,
    _create_pattern_validator("[1-9][0-9]*(Mi|Gi|Ti|M|G|T)", "an integer quantity such as 512Mi or 8Gi"),
]
LabelKey = Annotated[
    ManifestText,
    _create_pattern_validator(f"([a-z0-9.-]+/)?{_LABEL_PATTERN}", "a label key such as example.com/pool"),
]
LabelValue = Annotated[
    ManifestText,
    _create_pattern_validator(f"({_LABEL_PATTERN})?", "a label value: use letters, digits and inner . _ -"),
]
ImagePrefix = Annotated[
    ManifestText,
    _create_pattern_validator(
        f"{_REPOSITORY_PATTERN}/?|[A-Za-z0-9.-]+:[0-9]+/?",
        "an image prefix such as registry.example.com/equimt",
    ),
]
ImageTag = Annotated[
    ManifestText,
    _create_pattern_validator(_IMAGE_TAG_PATTERN, "an image tag: use letters, digits and . _ -"),
]
ImageName = Annotated[
    ManifestText,
    _create_pattern_validator(
        f"{_REPOSITORY_PATTERN}(:{_IMAGE_TAG_PATTERN})?(@sha256:[0-9a-f]{{64}})?",
        "an image name such as registry.example.com/name:tag",
    ),
]
ServiceName = Literal["corpus", "embeddings", "debias", "nmt-train", "opennmt", "evaluate", "workflows"]


class PodSize(Settings):
    """A pod's resource requests. An unset field is inherited from the more general size."""

    cpu: int | None = Field(None, ge=1)
    """The number of cores, which is also the thread count."""
    memory: ByteQuantity | None = None
    """The memory request and limit, such as `8Gi`."""
    scratch: ByteQuantity | None = None
    """The disk space for the task's inputs, output and checkpoints."""

    def merge_with_defaults(self, defaults: PodSize) -> PodSize:
        """Return `defaults` updated with the fields that are set in this size."""
        return defaults.model_copy(update=self.model_dump(exclude_none=True))


class Toleration(Settings):
    """A Kubernetes toleration for pods with GPUs."""

    key: LabelKey
    """The key of the taint to tolerate."""
    value: LabelValue | None = None
    """The taint's value. If unset, any value is tolerated."""
    effect: Literal["NoSchedule", "PreferNoSchedule", "NoExecute"] = "NoSchedule"
    """The effect of that taint."""


class ClusterSettings(Settings):
    """Pod resources and scheduling for `submit` and `schedule`. None of this affects cache keys."""

    namespace: ObjectName = "equimt"
    """The namespace in which the workflow is created."""
    image_prefix: ImagePrefix = "localhost/equimt"
    """Image names are `PREFIX/SERVICE:TAG`.

    The default works only for images preloaded on the nodes. A prefix without a host is pulled from the Docker Hub
    account of that name.
    """
    image_tag: ImageTag | None = None
    """By default, equimt's version. Nodes cache pulled images, so give each build a new tag."""
    images: dict[ServiceName, ImageName] = {}
    """Full image names that override the default, keyed by service: `{nmt-train: NAME}`."""
    image_pull_secrets: tuple[ObjectName, ...] = ()
    """The Secrets with which to pull from a private registry."""
    service_account: ObjectName = "equimt-runner"
    """The service account that pods run as."""
    secret: ObjectName = "equimt-s3"
    """The Secret with the store's credentials. Its keys become environment variables in every pod."""
    config_map: ObjectName = "equimt"
    """The ConfigMap with the URLs of the S3 server and the Pushgateway.

    Its keys become environment variables in every pod.
    """
    pushgateway: (
        Annotated[str, AfterValidator(_reject_credentials), AfterValidator(_reject_expansion_syntax)] | None
    ) = None
    """A URL that overrides the ConfigMap's `EQUIMT_PUSHGATEWAY`. Put a URL with a password in the Secret."""
    env: dict[Annotated[str, Field(pattern="^[A-Za-z_][A-Za-z0-9_]*$")], ManifestText] = {}
    """Additional environment variables for every pod.

    They are stored with the run, so put `HF_TOKEN` and other credentials in the Secret.
    """

    size: PodSize = PodSize()
    """The resources of every task's pod; by default 2 cores, 8Gi of memory and 20Gi of scratch."""
    gpu_size: PodSize = PodSize()
    """The resources of a pod with GPUs; by default 8 cores, 64Gi of memory and 100Gi of scratch."""
    stages: dict[str, PodSize] = {}
    """Resources keyed by stage name, as `equimt plan` lists them: `{embeddings-train: {cpu: 16}}`."""
    node_selector: dict[LabelKey, LabelValue] = {}
    """The labels of the nodes on which pods with GPUs may run. Quote the value `"true"`."""
    tolerations: tuple[Toleration, ...] = (Toleration(key="nvidia.com/gpu"),)
    """The taints that pods with GPUs tolerate."""
    shared_memory: ByteQuantity = "8Gi"
    """The size of /dev/shm in training pods. Its usage counts toward their memory limit."""

    retries: int = Field(10, ge=0)
    """The maximum number of retries of a task after preemption or an unavailable server."""
    parallelism: int | None = Field(None, ge=1)
    """The maximum number of concurrent pods in a run. By default there is no limit."""
    tick_days: float = Field(6, ge=0.01, le=365)
    """The deadline in days of a scheduled retraining run, including the time that its pods are pending.

    It prevents one run from blocking later ones indefinitely. The next run resumes from its checkpoints.
    """
    keep_days: int = Field(14, ge=1)
    """How long a finished workflow and its pod logs are retained.

    A schedule retains only its last 3 successful and 5 failed workflows. The run remains in the store.
    """
