"""Clients for Argo resources, through the Kubernetes API or an Argo Server. Both return dictionaries."""

import json
import os
from functools import partial
from pathlib import Path
from typing import Any, Literal, Protocol
from urllib.parse import urlsplit

lazy import requests
lazy import yaml
lazy from hera.exceptions import HeraException
lazy from hera.workflows import WorkflowsService, models
lazy from kubernetes import client, config
lazy from kubernetes.client import ApiException
lazy from pydantic import ValidationError
lazy from requests import JSONDecodeError, RequestException
lazy from requests.exceptions import SSLError
lazy from urllib3.exceptions import HTTPError

from equimt.study.cluster_settings import LABELS
from equimt_core.errors import EquimtError, InputError, RetryableError

ResourceKind = Literal["Workflow", "CronWorkflow"]
KubernetesObject = dict[str, Any]

LABEL_SELECTOR = ",".join(f"{key}={value}" for key, value in LABELS.items())
REQUEST_TIMEOUT_SECONDS = 30


class NotFoundError(InputError):
    """Raised for an HTTP 404 response from the cluster."""


class ArgoClient(Protocol):
    """The operations on Workflows and CronWorkflows in one namespace."""

    namespace: str

    def create(self, manifest: KubernetesObject) -> KubernetesObject:
        """Create the resource `manifest` and return it as stored."""

    def replace(self, cron_workflow: KubernetesObject) -> KubernetesObject:
        """Replace the existing resource `cron_workflow` and return it as stored."""

    def get(self, kind: ResourceKind, name: str) -> KubernetesObject:
        """Return the resource `name` of type `kind`. Raise NotFoundError if it does not exist."""

    def list(self, kind: ResourceKind) -> list[KubernetesObject]:
        """Return the resources of type `kind` that equimt created."""


def create_client(namespace: str, server: str | None = None) -> ArgoClient:
    """Return a client for `namespace` that uses `server` or ARGO_SERVER if set, and otherwise the kubeconfig."""
    server = server or os.environ.get("ARGO_SERVER")
    return ArgoServerClient(namespace, server) if server else KubernetesClient(namespace)


def _create_http_error(server: str, status_code: int, message: str) -> EquimtError:
    if status_code == 404:
        return NotFoundError(f"{server}: {message}; are Argo Workflows and the k8s/ overlay installed?")
    return (RetryableError if status_code in (409, 429) or status_code >= 500 else InputError)(
        f"{server}: {message}"
    )


class KubernetesClient:
    """An Argo client that uses the Kubernetes API."""

    def __init__(self, namespace: str) -> None:
        self.namespace, configuration = namespace, client.Configuration()
        kubeconfig_path, default_path = os.environ.get("KUBECONFIG"), Path("~/.kube/config").expanduser()
        try:
            # As in kubectl, the in-cluster service account has the lowest precedence.
            if kubeconfig_path or default_path.exists() or "KUBERNETES_SERVICE_HOST" not in os.environ:
                config.load_kube_config(
                    kubeconfig_path or str(default_path), None, configuration, persist_config=False
                )
            else:
                config.load_incluster_config(configuration)
        except (config.ConfigException, yaml.YAMLError, TypeError) as error:
            # A YAML parser's message would quote the file, which contains credentials.
            reason = error if isinstance(error, config.ConfigException) else "invalid file format"
            raise InputError(f"no usable kubeconfig ({reason}); set KUBECONFIG, or pass --server") from None
        configuration.retries = 0
        self._host, self._api = configuration.host, client.CustomObjectsApi(client.ApiClient(configuration))

    def create(self, manifest: KubernetesObject) -> KubernetesObject:
        """Create the resource `manifest` with strict field validation, and return it."""
        return self._call_api("create", manifest["kind"], body=manifest, field_validation="Strict")

    def replace(self, cron_workflow: KubernetesObject) -> KubernetesObject:
        """Replace the CronWorkflow that has the name of `cron_workflow`, and return the result."""
        name = cron_workflow["metadata"]["name"]
        return self._call_api(
            "replace", "CronWorkflow", name=name, body=cron_workflow, field_validation="Strict"
        )

    def get(self, kind: ResourceKind, name: str) -> KubernetesObject:
        """Return the resource `name` of `kind`."""
        return self._call_api("get", kind, name=name)

    def list(self, kind: ResourceKind) -> list[KubernetesObject]:
        """Return the resources of `kind` that match `LABEL_SELECTOR`."""
        return self._call_api("list", kind, label_selector=LABEL_SELECTOR)["items"]

    def _call_api(self, verb: str, kind: ResourceKind, **arguments: Any) -> KubernetesObject:
        try:
            return getattr(self._api, f"{verb}_namespaced_custom_object")(
                group="argoproj.io",
                version="v1alpha1",
                namespace=self.namespace,
                plural=f"{kind.lower()}s",
                _request_timeout=REQUEST_TIMEOUT_SECONDS,
                **arguments,
            )
        except ApiException as error:
            is_json = str(error.body).startswith("{")
            message = json.loads(str(error.body)).get("message") if is_json else error.reason
            raise _create_http_error(self._host, error.status or 0, str(message)) from None
        except HTTPError as error:
            raise RetryableError(
                f"no response from {self._host} ({getattr(error, 'reason', error)})"
            ) from None


class ArgoServerClient:
    """An Argo client that uses an Argo Server's REST API."""

    def __init__(self, namespace: str, url: str) -> None:
        # The environment variables are the same as those of the `argo` command.
        scheme = "http" if os.environ.get("ARGO_SECURE") == "false" else "https"
        self.namespace, self._host = namespace, url if "://" in url else f"{scheme}://{url}"
        if urlsplit(self._host).scheme not in ("http", "https") or "@" in self._host:
            raise InputError(
                "expected an Argo Server URL as https://HOST[:PORT]; pass the token in ARGO_TOKEN"
            )
        session: Any = requests.Session()
        session.request = partial(session.request, timeout=REQUEST_TIMEOUT_SECONDS)
        self._service = WorkflowsService(
            host=f"{self._host.rstrip('/')}/",
            verify_ssl=os.environ.get("ARGO_INSECURE_SKIP_VERIFY") != "true",
            token=os.environ.get("ARGO_TOKEN"),
            namespace=namespace,
            session=session,
        )

    def create(self, manifest: KubernetesObject) -> KubernetesObject:
        """Create the Workflow or CronWorkflow `manifest`, and return it."""
        if manifest["kind"] == "Workflow":
            return self._call_api(
                "create_workflow", models.WorkflowCreateRequest(workflow=models.Workflow(**manifest))
            )
        request = models.CreateCronWorkflowRequest(cron_workflow=models.CronWorkflow(**manifest))
        return self._call_api("create_cron_workflow", request)

    def replace(self, cron_workflow: KubernetesObject) -> KubernetesObject:
        """Replace the CronWorkflow that has the name of `cron_workflow`, and return the result."""
        request = models.UpdateCronWorkflowRequest(cron_workflow=models.CronWorkflow(**cron_workflow))
        return self._call_api("update_cron_workflow", cron_workflow["metadata"]["name"], request)

    def get(self, kind: ResourceKind, name: str) -> KubernetesObject:
        """Return the resource `name` of `kind`."""
        return self._call_api("get_workflow" if kind == "Workflow" else "get_cron_workflow", name)

    def list(self, kind: ResourceKind) -> list[KubernetesObject]:
        """Return the resources of `kind` that match `LABEL_SELECTOR`."""
        method = "list_workflows" if kind == "Workflow" else "list_cron_workflows"
        return self._call_api(method, label_selector=LABEL_SELECTOR).get("items", [])

    def _call_api(self, method: str, *arguments: Any, **options: Any) -> KubernetesObject:
        try:
            response = getattr(self._service, method)(*arguments, **options)
        except HeraException as error:
            raise _create_http_error(
                self._host, getattr(error, "status_code", 503), str(error)[:1000]
            ) from None
        except JSONDecodeError, ValidationError, KeyError:
            raise InputError(f"{self._host} did not return a valid Argo Server response") from None
        except RequestException as error:
            if isinstance(error, SSLError) and "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise InputError(
                    f"{self._host} has an untrusted certificate; put its issuer's certificate in "
                    "REQUESTS_CA_BUNDLE or, behind a port-forward, set ARGO_INSECURE_SKIP_VERIFY=true"
                ) from None
            raise RetryableError(f"no response from {self._host} ({type(error).__name__})") from None
        return response.model_dump(mode="json", by_alias=True, exclude_none=True)
