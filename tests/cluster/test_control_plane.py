"""Test against a real API server with Argo's CRDs, a real scheduler and a real Argo Server."""

import base64
import gzip
import html
import json
import os
import secrets
import shutil
import subprocess
import zipfile

import pytest
import yaml

from equimt.study.loading import PRESETS_DIRECTORY
from support import containers
from support.argo_driver import ArgoDriver, run_pod
from support.control_plane import ARGO_SERVER_URL, ControlPlane, wait_for_exit
from support.manifests import render_manifest
from support.processes import ROOT, find_executable, wait_until

pytestmark = pytest.mark.slow

K8S_DIRECTORY = ROOT / "k8s"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, skip_or_fail, data):
    """A control plane with the development overlay applied."""
    with ControlPlane(tmp_path_factory.mktemp("cluster"), skip_or_fail) as control_plane:
        yield control_plane.start(sorted((data / "argo").glob("*.yaml.gz")))


@pytest.fixture(scope="module")
def argo_server(cluster):
    cluster.run_kubectl("create", "configmap", "workflow-controller-configmap")
    cluster.start_server(
        "argo", "server", "-n", "equimt", "--namespaced", "--secure=false", "--auth-mode=client"
    )
    wait_until(lambda: cluster.is_reachable(ARGO_SERVER_URL))
    return ARGO_SERVER_URL


@pytest.fixture(scope="module")
def overlay_minio_environment(cluster):
    """The access variables of a MinIO server that is started with the overlay's commands and environment."""
    pod = cluster.get_resource("deployment", "minio")["spec"]["template"]["spec"]
    secret = {"AWS_ACCESS_KEY_ID": secrets.token_hex(8), "AWS_SECRET_ACCESS_KEY": secrets.token_hex(16)}

    def map_data_paths(arguments):
        return [argument.replace("/data", str(cluster.directory / "minio")) for argument in arguments]

    [server] = pod["containers"]
    values = map_data_paths(
        item.get("value") or secret[item["valueFrom"]["secretKeyRef"]["key"]] for item in server["env"]
    )
    subprocess.run(map_data_paths(pod["initContainers"][0]["command"]), check=True)
    cluster.start_server(
        "minio",
        *map_data_paths(server["args"]),
        env=dict(zip((item["name"] for item in server["env"]), values, strict=True)),
    )
    url = cluster.get_resource("configmap", "equimt")["data"]["AWS_ENDPOINT_URL"].replace(
        "minio", "127.0.0.1"
    )
    wait_until(lambda: cluster.is_reachable(url + server["readinessProbe"]["httpGet"]["path"]))
    return secret | {"AWS_ENDPOINT_URL": url}


def is_recursive_superset(actual, expected):
    """Return whether `actual` contains all of `expected` unchanged. A server may add keys."""
    if isinstance(expected, dict):
        return all(
            key in actual and is_recursive_superset(actual[key], value) for key, value in expected.items()
        )
    if isinstance(expected, list):
        return len(actual) == len(expected) and all(map(is_recursive_superset, actual, expected, strict=True))
    return actual == expected


def create_list_manifest(items):
    return {"apiVersion": "v1", "kind": "List", "items": list(items)}


def build_pod_manifest(cluster, manifest, template_name, name):
    """Return the Pod that the controller creates from `template_name`, with Argo's `init` and `wait` containers."""
    driver = ArgoDriver(manifest, {}, cluster.directory)
    arguments = {"task": "a/task"} if "inputs" in driver.templates[template_name] else {}
    pod_template, spec = driver.create_pod(name, template_name, arguments).template, driver.spec
    pod = {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": pod_template["metadata"] | {"name": name},
        "spec": {
            "initContainers": [{"name": "init", "image": "argoexec"}],
            "containers": [
                {"name": "wait", "image": "argoexec"},
                pod_template["container"] | {"name": "main"},
            ],
            "restartPolicy": "Never",
            **{key: spec[key] for key in ("securityContext", "serviceAccountName")},
            **{
                key: pod_template[key]
                for key in ("volumes", "nodeSelector", "tolerations")
                if key in pod_template
            },
        },
    }
    patch = json.dumps({"spec": json.loads(spec["podSpecPatch"])})
    patched = cluster.run_kubectl("patch", "--local", "-f-", "-ojson", "--patch", patch, stdin=pod)
    return json.loads(patched.stdout)


def test_manifests_pass_strict_server_validation(cluster):
    manifests = [yaml.safe_load(file.read_bytes()) for file in (K8S_DIRECTORY / "argo").iterdir()]
    manifests.append(render_manifest(changes={"seeds": list(range(50))}))
    create_arguments = ("create", "--dry-run=server", "--validate=strict", "-f-")
    cluster.run_kubectl(*create_arguments, stdin=create_list_manifest(manifests))
    manifests[0]["spec"]["misspelt"] = True
    assert "unknown field" in cluster.run_kubectl(*create_arguments, stdin=manifests[0], check=False).stderr


@pytest.mark.parametrize("overlay", ["development", "production"])
def test_overlay_applies_and_contains_no_secret(cluster, overlay):
    overlay_directory = K8S_DIRECTORY / "overlays" / overlay
    result = cluster.run_kubectl(
        "apply", "--dry-run=server", "--validate=strict", "-k", overlay_directory, "-ojson"
    )
    objects = {(item["kind"], item["metadata"]["name"]) for item in json.loads(result.stdout)["items"]}
    assert ("ConfigMap", "equimt") in objects and "Secret" not in dict(objects)
    services = {name for kind, name in objects if kind == "Service"}
    assert services == ({"minio", "pushgateway", "prometheus"} if overlay == "development" else set())


def test_every_pod_passes_restricted_admission(cluster):
    pods = {}
    for manifest in (
        render_manifest(cron="@daily"),
        *(render_manifest(preset.stem) for preset in PRESETS_DIRECTORY.glob("*.yaml")),
        render_manifest(changes={"engine": "opennmt"}),
    ):
        for template in manifest["spec"].get("workflowSpec", manifest["spec"])["templates"]:
            if "container" in template and template["name"] not in pods:
                pods[template["name"]] = build_pod_manifest(
                    cluster, manifest, template["name"], template["name"]
                )
    for deployment in cluster.get_resource("deployments")["items"]:
        name, spec = deployment["metadata"]["name"], deployment["spec"]["template"]["spec"]
        # No controller is running to create the namespace's default service account.
        spec.setdefault("serviceAccountName", "equimt-runner")
        pods[name] = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec}
    assert {"minio", "prometheus", "pushgateway", "lookup", "nmt-train-4gpu"} <= pods.keys()
    create_arguments = ("create", "--dry-run=server", "--validate=strict", "-f-")
    cluster.run_kubectl(*create_arguments, stdin=create_list_manifest(pods.values()))
    del pods["start"]["spec"]["initContainers"][0]["securityContext"]
    assert (
        "violates PodSecurity"
        in cluster.run_kubectl(*create_arguments, stdin=pods["start"], check=False).stderr
    )


def test_scheduler_binds_two_of_six_training_pods_on_eight_gpus(cluster):
    cluster.start_server(
        "kube-scheduler",
        f"--kubeconfig={cluster.admin_kubeconfig}",
        "--secure-port=0",
        "--leader-elect=false",
    )
    capacity = {
        "cpu": "96",
        "memory": "1Ti",
        "ephemeral-storage": "2Ti",
        "pods": "110",
        "nvidia.com/gpu": "8",
    }
    for name in ("selected", "other"):
        node = {
            "apiVersion": "v1",
            "kind": "Node",
            "metadata": {"name": name, "labels": {"pool": name}},
            "spec": {"taints": [{"key": "nvidia.com/gpu", "value": "present", "effect": "NoSchedule"}]},
            "status": {"capacity": capacity, "allocatable": capacity},
        }
        cluster.run_kubectl("create", "-f-", stdin=node)
    cluster.run_kubectl("taint", "nodes", "--all", "node.kubernetes.io/not-ready-")
    manifest = render_manifest(changes={"cluster.node_selector.pool": "selected"})
    training_nodes = [node for node in manifest["spec"]["templates"][1]["dag"]["tasks"] if "when" in node]
    cluster.run_kubectl(
        "create",
        "-f-",
        stdin=create_list_manifest(
            build_pod_manifest(cluster, manifest, dag_node["template"], dag_node["name"])
            for dag_node in training_nodes
        ),
    )

    def get_bindings_if_pending(pending_count):
        pods = cluster.get_resource("pods")["items"]
        unschedulable_pods = [
            pod for pod in pods if "Insufficient nvidia.com/gpu" in json.dumps(pod["status"])
        ]
        bindings = {
            pod["metadata"]["name"]: pod["spec"]["nodeName"] for pod in pods if "nodeName" in pod["spec"]
        }
        return len(unschedulable_pods) == pending_count == len(training_nodes) - len(bindings) and bindings

    bindings = wait_until(lambda: get_bindings_if_pending(4))
    assert list(bindings.values()) == ["selected", "selected"]
    cluster.run_kubectl(
        "patch", "pod", min(bindings), "--subresource=status", "-p", '{"status":{"phase":"Succeeded"}}'
    )
    assert len(wait_until(lambda: get_bindings_if_pending(3))) == 3


@pytest.mark.parametrize(
    ("account", "allowed", "denied"),
    [
        (
            "runner",
            ["create workflowtaskresults", "patch workflowtaskresults"],
            ["create workflows", "get pods"],
        ),
        (
            "submitter",
            ["create workflows", "update cronworkflows", "get pods --subresource=log"],
            ["delete pods"],
        ),
    ],
)
def test_roles_grant_required_permissions_and_no_secret_access(cluster, account, allowed, denied):
    def query_permission(request):
        impersonation_option = f"--as=system:serviceaccount:equimt:equimt-{account}"
        return cluster.run_kubectl(
            "auth", "can-i", *request.split(), impersonation_option, check=False
        ).stdout.strip()

    always_denied = ["get secrets", "list secrets", "create pods", f"{allowed[0]} --namespace=default"]
    assert [query_permission(request) for request in allowed] == ["yes"] * len(allowed)
    assert {query_permission(request) for request in denied + always_denied} == {"no"}


@pytest.mark.parametrize("connection_type", ["kubeconfig", "argo-server"])
def test_submit_schedule_and_status_work_with_either_client(cluster, request, connection_type, tmp_path):
    server = ["--server", request.getfixturevalue("argo_server")] if connection_type == "argo-server" else []
    env = {"EQUIMT_STORE": "s3://equimt"} | ({"KUBECONFIG": "/nowhere"} if server else {})

    def run_equimt(*arguments, code=0):
        return cluster.run_equimt(*arguments, *server, code=code, env=env)

    study = ["smoke", "--set", f"name={connection_type}"]
    run = run_equimt("submit", *study)[0].strip()
    assert is_recursive_superset(
        cluster.get_resource("workflow", run), render_manifest(changes={"name": connection_type})
    )

    run_equimt("schedule", *study, "--cron", "0 3 * * *")
    cluster.run_kubectl(
        "patch", "cronworkflow", connection_type, "--type=merge", "-p", '{"spec":{"suspend":true}}'
    )
    run_equimt("schedule", *study, "--cron", "@weekly", "--timezone", "Europe/Madrid")
    overview = json.loads(run_equimt("status", "--json")[0])
    [schedule] = [item for item in overview["schedules"] if item["name"] == connection_type]
    assert (schedule["cron"], schedule["timezone"], schedule["suspended"]) == (
        "@weekly",
        "Europe/Madrid",
        True,
    )
    assert {item["run"]: item["phase"] for item in overview["runs"]}[run] == "Pending"

    # Simulate an inconclusive gate in a workflow large enough that Argo compresses its nodes.
    def launch_pod(pod):
        (pod.mounts["/tmp"] / "work").write_text("true")
        return {"onExit": 4, "train-none-1": 0 if pod.attempt else 75}.get(pod.node, 0)

    nodes = ArgoDriver(cluster.get_resource("workflow", run), {}, tmp_path, launch_pod).run().status["nodes"]
    compressed_nodes = base64.b64encode(gzip.compress(json.dumps(nodes).encode())).decode()
    cluster.set_status(run, {"phase": "Failed", "compressedNodes": compressed_nodes})
    rows = [line.split() for line in run_equimt("status", run, "--wait", code=4)[0].splitlines()]
    assert ["train/none/1", "nmt-train-4gpu", "Succeeded", "2"] in rows

    assert "no workflow 'absent'" in run_equimt("status", "absent", code=2)[1]
    assert "default" in run_equimt("submit", *study, "-n", "default", code=2)[1]  # not permitted by the Role


def test_argo_submit_from_cron_workflow_preserves_mutex_and_metadata(cluster, skip_or_fail):
    schedule = render_manifest(cron="@daily", changes={"name": "manual"})
    cluster.run_kubectl("create", "-f-", stdin=schedule)
    argo_command = [
        *cluster.namespace_command,
        find_executable(skip_or_fail, "argo"),
        f"--kubeconfig={cluster.submitter_kubeconfig}",
    ]
    result = subprocess.run(
        [*argo_command, "submit", "-n", "equimt", "--from", "cronwf/manual", "-o", "name"],
        env={"PATH": os.environ["PATH"]},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    workflow = cluster.get_resource("workflow", result.stdout.strip())
    # The mutex that serialises retraining cycles, and the labels that `equimt status` selects by.
    for field_name in ("synchronization", "workflowMetadata"):
        assert workflow["spec"][field_name] == schedule["spec"]["workflowSpec"][field_name]


@pytest.mark.parametrize(
    ("arguments", "env", "code", "message"),
    [
        ([], {"KUBECONFIG": "/nowhere"}, 2, "no usable kubeconfig"),
        (["--server", "http://127.0.0.1:1"], {}, 75, "no response"),
        (["--server", ARGO_SERVER_URL], {"ARGO_TOKEN": "wrong"}, 2, "401"),
    ],
)
def test_cluster_connection_errors_have_descriptive_messages(
    cluster, argo_server, arguments, env, code, message
):
    assert message in cluster.run_equimt("status", *arguments, env=env, code=code)[1]


@pytest.mark.skipif(containers.ENABLED, reason="the control plane has a private network namespace")
def test_submit_with_local_files_reports_two_failed_variants(cluster, overlay_minio_environment, tmp_path):
    """Run from `submit --wait` to the report. Pods access only the store, and file names are never expanded."""
    input_directory = tmp_path / "files"
    input_directory.mkdir()
    special_character_path = input_directory / """{{workflow.name}} $(HOME) $(touch x) "it's".tsv"""
    nouns = {"cat": "gato", "dog": "perro", "book": "libro", "car": "coche", "tree": "árbol"}
    pairs = [
        f"I see the {english} number {index} .\tVeo el {spanish} número {index} .\n"
        for index in range(40)
        for english, spanish in nouns.items()
    ]
    special_character_path.write_text("".join(pairs[20:]))
    with zipfile.ZipFile(input_directory / "held-out.zip", "w") as archive:
        archive.writestr("sets/dev.tsv", "".join(pairs[:10]))
        archive.writestr("sets/test.tsv", "".join(pairs[10:20]))
    (input_directory / "vectors.txt").write_text(f"cat{' 0.5' * 32}\ndog{' 0.5' * 32}\ncar 1 2\n")
    invalid_variant = {"vector_files": {"source": f"{input_directory}/vectors.txt"}, "side": "encoder"}
    changes = {
        "name": "faults",
        "corpus": {
            "train": [str(special_character_path)],
            "dev": f"{input_directory}/held-out.zip/sets/dev.tsv",
        },
        "tests.custom": f"{input_directory}/held-out.zip/sets/test.tsv",
        "training.steps": 5,
        "variants": {"good": {}, "killed": {"training": {"steps": 6}}, "bad": invalid_variant},
        "cluster": {"size": {"cpu": 1}, "gpu_size": {"cpu": 1}},
    }
    settings = [f"--set={key}={json.dumps(value)}" for key, value in changes.items()]
    output_directory = tmp_path / "out"
    access_environment = overlay_minio_environment | {"EQUIMT_STORE": "s3://equimt"}
    submit_process = cluster.start_equimt(
        "submit", "smoke", *settings, "--wait", "--out", output_directory, "--json", env=access_environment
    )

    def get_submitted_workflows():
        assert submit_process.poll() is None, submit_process.communicate()
        return cluster.get_resource("workflows", "-l", "equimt/study=faults")["items"]

    [workflow] = wait_until(get_submitted_workflows)
    shutil.rmtree(input_directory)

    def launch_pod(pod):
        return 137 if pod.node == "train-killed-1" else run_pod(pod, cluster.namespace_command)

    driver = ArgoDriver(workflow, overlay_minio_environment, tmp_path / "pods", launch_pod).run()
    failed_exit_codes = {pod.node: pod.exit_code for pod in driver.pods if pod.exit_code}
    assert (
        failed_exit_codes["train-killed-1"],
        failed_exit_codes["train-bad-1"],
        failed_exit_codes["onExit"],
    ) == (137, 2, 1), driver.logs
    assert driver.phase == "Failed" and not any(pod.attempt for pod in driver.pods)
    assert submit_process.poll() is None
    cluster.set_status(driver.name, driver.status)
    assert json.loads(wait_for_exit(submit_process, code=1)[0])["phase"] == "Failed"

    systems = json.loads((output_directory / "results.json").read_bytes())["systems"]
    assert {system["variant"]: system["status"] for system in systems} == {
        "good": "done",
        "killed": "failed",
        "bad": "failed",
    }
    assert json.dumps(f"./{special_character_path.name}")[1:-1] in html.unescape(
        (output_directory / "report.html").read_text()
    )
    finish_log = driver.pods[-1].log
    assert (
        "train/killed/1: killed" in finish_log and "evaluate/killed/1: needs translate/killed/1" in finish_log
    )
    assert "vectors.txt" in next(line for line in finish_log.splitlines() if line.startswith("train/bad/1"))
    [summary] = json.loads(cluster.run_equimt("runs", "--json", env=access_environment)[0])["runs"]
    assert (summary["run"], summary["status"]) == (driver.name, "failed")
