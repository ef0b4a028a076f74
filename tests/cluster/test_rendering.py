"""Test the rendered Argo manifests without a server."""

import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import equimt
from equimt.api.cluster import Submission
from equimt.cluster import input_upload
from equimt.cluster.cron import check_schedule
from equimt.cluster.status import ClusterRun
from equimt.cluster.submission_payload import SubmissionPayload
from equimt.graph.planner import STAGES
from equimt.study.loading import PRESETS_DIRECTORY
from equimt_core.errors import InputError
from equimt_core.io import catalog
from equimt_core.pipeline.cache_keys import resolve_task
from equimt_core.pipeline.worker import run_task
from equimt_core.store import open_store
from equimt_core.store.objects import CorruptObjectError
from equimt_core.store.run_state import RunState
from equimt_core.task import FromCatalogue, FromFile, Task
from support.argo_driver import (
    POD_DELETED,
    ArgoDriver,
    expand_env_references,
    parse_dependencies,
    substitute_argo_tags,
)
from support.manifests import render_manifest
from support.processes import ROOT, find_executable

NO_ACCESS_ENVIRONMENT = {
    "KUBECONFIG": "/nowhere",
    "EQUIMT_DATA": "/nowhere",
    "EQUIMT_STORE": "",
    "ARGO_SERVER": "",
}


@pytest.fixture(autouse=True)
def unset_store_variable(monkeypatch):
    monkeypatch.delenv("EQUIMT_STORE", raising=False)


@pytest.fixture(scope="module")
def lint_manifests(skip_or_fail, tmp_path_factory):
    def run_lint(*manifests):
        file = tmp_path_factory.mktemp("lint") / "objects.yaml"
        file.write_text("\n---\n".join(map(json.dumps, manifests)))
        command = [
            find_executable(skip_or_fail, "argo"),
            "lint",
            "--offline",
            "--strict",
            "--output=simple",
            file,
        ]
        return subprocess.run(command, capture_output=True, text=True)

    return run_lint


def simulate_workflow(manifest, directory, exit_codes=None, log="", **termination_fields):
    """Execute the DAG of `manifest` without running containers.

    `exit_codes` lists the exit codes of each node's attempts.
    """

    def launch_pod(pod):
        (pod.mounts["/tmp"] / "work").write_text(
            "false" if pod.node in (exit_codes or {}).get("idle", ()) else "true"
        )
        if exit_code := [*(exit_codes or {}).get(pod.node, ()), *[0] * 20][pod.attempt]:
            (pod.directory / "log").write_text(log)
            vars(pod).update(termination_fields)
        return exit_code

    return ArgoDriver(manifest, {}, directory, launch_pod).run()


def parse_workflow_status(status):
    return ClusterRun.from_workflow(
        {"metadata": {"name": "a", "namespace": "b", "creationTimestamp": ""}, "status": status}
    )


def test_committed_manifests_match_generated_manifests(tmp_path):
    hera = Path(sys.executable).with_name("hera")
    subprocess.run([hera, "generate", "yaml", ROOT / "workflows", "--to", tmp_path], check=True)
    generated, committed = (
        {file.name: file.read_text() for file in directory.iterdir()}
        for directory in (tmp_path, ROOT / "k8s" / "argo")
    )
    assert generated and generated == committed, "run `make manifests`"


@pytest.mark.slow
def test_argo_lint_accepts_every_preset(lint_manifests):
    manifests = [yaml.safe_load(file.read_bytes()) for file in (ROOT / "k8s" / "argo").iterdir()]
    for preset in PRESETS_DIRECTORY.glob("*.yaml"):
        manifests += [render_manifest(preset.stem), render_manifest(preset.stem, cron="@daily")]
    assert (result := lint_manifests(*manifests)).returncode == 0, result.stdout + result.stderr
    invalid_manifest = render_manifest()
    invalid_manifest["spec"]["templates"][1]["dag"]["tasks"].pop(0)
    assert lint_manifests(invalid_manifest).returncode


def test_dry_run_needs_no_data_bucket_or_cluster(cli, tmp_path):
    result = cli(
        "submit",
        "paper",
        "--dry-run",
        "--set",
        "seeds=[1,2]",
        "-n",
        "ml",
        env=NO_ACCESS_ENVIRONMENT,
        cwd=tmp_path,
    )
    manifest = yaml.safe_load(result.stdout)
    assert manifest["metadata"]["namespace"] == "ml" and "--upload" in result.stderr
    assert not list(tmp_path.iterdir())

    driver = simulate_workflow(manifest, tmp_path)
    assert [pod.gpu_count for pod in driver.pods if pod.gpu_count] == [4] * 12
    assert all(pod.task.startswith("train/") for pod in driver.pods if pod.gpu_count)
    # Each planned task has one pod, which starts after the pods of its dependencies.
    start_order = [pod.task for pod in driver.pods if pod.task and pod.template["name"] != "lookup"]
    tasks = equimt.plan("paper", changes=["seeds=[1,2]"])
    assert sorted(start_order) == sorted(task.name for task in tasks)
    assert all(
        start_order.index(dependency) < start_order.index(task.name)
        for task in tasks
        for dependency in task.dependencies
    )


def test_training_nodes_do_not_depend_on_each_other():
    edges = {
        node["name"]: parse_dependencies(node)
        for node in render_manifest()["spec"]["templates"][1]["dag"]["tasks"]
    }

    def find_ancestors(name):
        return set().union(edges[name], *map(find_ancestors, edges[name]))

    training_nodes = {name for name in edges if name.startswith("train-")}
    assert len(training_nodes) == 6 and all(
        training_nodes.isdisjoint(find_ancestors(name)) for name in training_nodes
    )


def test_cluster_settings_apply_to_pods_without_changing_the_plan(tmp_path):
    cluster = {
        "image_prefix": "registry.test/mt",
        "image_tag": 7,
        "node_selector": {"pool": "a100"},
        "tolerations": [{"key": "spot", "value": "yes"}],
        "shared_memory": "2Gi",
        "gpu_size": {"scratch": "1Ti"},
        "stages": {"corpus-clean": {"cpu": 5}},
        "pushgateway": "http://gateway:9091",
    }
    changes = {"cluster": cluster, "hardware.gpus": 2, "engine": "opennmt"}
    pods = {
        pod.node: pod
        for pod in simulate_workflow(render_manifest(only=["glove"], changes=changes), tmp_path).pods
    }
    training_pod, corpus_pod = pods["train-glove-1"], pods["corpus"]
    assert (training_pod.gpu_count, training_pod.image, corpus_pod.image) == (
        2,
        "registry.test/mt/opennmt:7",
        "registry.test/mt/corpus:7",
    )
    assert training_pod.template["nodeSelector"] == {"pool": "a100"}
    assert training_pod.template["tolerations"] == [
        {"key": "spot", "operator": "Equal", "value": "yes", "effect": "NoSchedule"}
    ]
    assert [volume["emptyDir"]["sizeLimit"] for volume in training_pod.template["volumes"]] == ["1Ti", "2Gi"]
    assert not {"nodeSelector", "tolerations"} & corpus_pod.template.keys()
    assert "--threads=5" in corpus_pod.command and corpus_pod.env["OMP_NUM_THREADS"] == "5"
    assert corpus_pod.env["EQUIMT_PUSHGATEWAY"] == "http://gateway:9091"
    variants = {name: pod.template["metadata"]["labels"].get("equimt/variant") for name, pod in pods.items()}
    assert (variants["evaluate-glove-1"], variants["embeddings-glove-en"]) == ("glove", "")
    assert equimt.plan("smoke", changes={"cluster": cluster}) == equimt.plan("smoke")


@pytest.mark.parametrize(
    ("cluster", "image"),
    [
        ({"image_tag": "v1"}, "localhost/equimt/workflows:v1"),  # never resolves to a Docker Hub account
        ({"image_tag": "v1", "image_prefix": "localhost:5000"}, "localhost:5000/workflows:v1"),
        ({"image_tag": "v1", "image_prefix": "a-b.test:443/c/d_e/"}, "a-b.test:443/c/d_e/workflows:v1"),
        ({"images": {"workflows": f"a.test/b@sha256:{'0' * 64}"}}, f"a.test/b@sha256:{'0' * 64}"),
    ],
)
def test_image_name_is_built_from_cluster_settings(cluster, image):
    manifest = render_manifest(only=["none"], changes={"cluster": cluster})
    assert ArgoDriver(manifest, {}, "unused").create_pod("start", "start", {}).image == image


@pytest.mark.parametrize(("gpu_decoding", "decoding_gpus"), [(False, 0), (True, 1)])
def test_workflow_tasks_require_the_gpus_that_their_pods_request(gpu_decoding, decoding_gpus):
    changes = {"hardware.require_gpus": False, "hardware.gpu_decoding": gpu_decoding}
    pod = ArgoDriver(render_manifest(only=["none"], changes=changes), {}, "unused").create_pod(
        "start", "start", {}
    )
    options = {task.name: task.options for task in SubmissionPayload.from_json(pod.env["EQUIMT_ORDER"]).tasks}
    assert (options["train/none/1"]["gpus"], options["train/none/1"]["require_gpus"]) == (4, True)
    assert options["translate/none/1"] == {"gpus": decoding_gpus, "require_gpus": True}


@pytest.mark.parametrize(("gpus", "decoding_gpus"), [(4, 1), (0, 0)])
def test_local_translation_tasks_may_use_one_gpu(gpus, decoding_gpus):
    tasks = {
        task.name: task
        for task in equimt.plan("smoke", changes={"hardware": {"gpus": gpus, "gpu_decoding": True}})
    }
    assert tasks["translate/none/1"].options == {"gpus": decoding_gpus, "require_gpus": False}


def test_zero_gpus_omits_gpu_resources_and_lookup_steps():
    text = Submission("smoke", changes={"hardware.gpus": 0, "cluster.node_selector.pool": "gpu"}).to_yaml()
    assert not re.search("^ *(nvidia.com/gpu|nodeSelector|tolerations):|template: lookup", text, re.MULTILINE)


@pytest.mark.parametrize(
    ("exit_code", "termination_fields", "attempt_count"),
    [
        (75, {}, 4),
        (143, {}, 4),
        (POD_DELETED, {}, 4),
        (137, {"reason": "Error"}, 4),  # a node drain with too short a grace period
        (137, {"reason": "ContainerStatusUnknown"}, 4),
        (255, {"reason": "Unknown"}, 4),  # a reboot
        (1, {"eviction_message": "Pod was terminated in response to imminent node shutdown."}, 4),
        (137, {"eviction_message": "The node was low on resource: memory."}, 4),
        (2, {}, 1),
        (1, {}, 1),
        (139, {}, 1),
        (137, {"reason": "OOMKilled"}, 1),
        (137, {"eviction_message": "Pod was active on the node longer than the specified deadline"}, 1),
        (75, {"eviction_message": 'Usage of EmptyDir volume "scratch" exceeds the limit "100Gi". '}, 1),
    ],
    ids=str,
)
def test_only_interrupted_pods_are_retried(exit_code, termination_fields, attempt_count, tmp_path):
    manifest = render_manifest(only=["none", "glove"], changes={"cluster.retries": 3})
    driver = simulate_workflow(manifest, tmp_path, {"train-none-1": [exit_code] * 9}, **termination_fields)
    assert (parse_workflow_status(driver.status | {"phase": "Failed"}).exit_code == 75) == (attempt_count > 1)
    assert sum(pod.node == "train-none-1" for pod in driver.pods) == attempt_count
    assert driver.phases["evaluate-none-1"] == "Omitted"
    assert driver.phases["evaluate-glove-1"] == driver.phases["report"] == "Succeeded"
    assert driver.pods[-1].template["name"] == "finish"


def test_retraining_cycle_without_new_corpora_starts_no_task(cli, tmp_path):
    result = cli("schedule", "paper", "--cron", "0 3 * * 0", "--dry-run", "--json", env=NO_ACCESS_ENVIRONMENT)
    manifest = json.loads(result.stdout)
    assert (manifest["spec"]["concurrencyPolicy"], manifest["spec"]["schedules"]) == ("Forbid", ["0 3 * * 0"])
    idle_driver = simulate_workflow(manifest, tmp_path, {"idle": ["start"]})
    assert (idle_driver.phase, [pod.template["name"] for pod in idle_driver.pods]) == (
        "Succeeded",
        ["start", "finish"],
    )
    assert sum(pod.gpu_count for pod in simulate_workflow(manifest, tmp_path).pods) == 24


def test_scheduled_workflow_and_lifecycle_steps_have_deadlines():
    spec = render_manifest(only=["none"], cron="@daily", changes={"cluster.tick_days": 0.5})["spec"][
        "workflowSpec"
    ]
    assert spec["activeDeadlineSeconds"] == 12 * 3600
    # The workflow's deadline does not apply to the exit handler. Tasks have no deadline, because they can take days.
    templates_with_deadline = {
        template["name"] for template in spec["templates"] if "activeDeadlineSeconds" in template
    }
    assert templates_with_deadline == {"start", "lookup", spec["onExit"]}
    assert "activeDeadlineSeconds" not in render_manifest(only=["none"])["spec"]


@pytest.mark.slow
def test_large_study_is_partitioned_within_argo_limits(lint_manifests, tmp_path):
    manifest = render_manifest(changes={"seeds": list(range(50))})
    dags = [template["dag"]["tasks"] for template in manifest["spec"]["templates"] if "dag" in template]
    assert len(dags) > 2 and max(map(len, dags)) <= 200
    assert len(json.dumps(manifest)) < 400_000
    driver = simulate_workflow(manifest, tmp_path, {"train-none-0": [2]})
    assert sum(pod.gpu_count > 0 for pod in driver.pods) == 300 and driver.pods[-2].task == "report"
    assert lint_manifests(render_manifest(changes={"seeds": list(range(10))})).returncode == 0
    with pytest.raises(InputError, match="in parts"):
        render_manifest(changes={"seeds": list(range(60))})


def test_tasks_with_colliding_normalized_names_get_distinct_nodes(tmp_path):
    manifest = render_manifest(changes={"variants": {"a-b": {}, "a--b": {}, "9": {}}})
    training_tasks = sorted(pod.task for pod in simulate_workflow(manifest, tmp_path).pods if pod.gpu_count)
    assert training_tasks == ["train/9/1", "train/a--b/1", "train/a-b/1"]


def decode_payload(manifest):
    """Return the submission payload in `manifest`, as the first pod receives it."""
    return SubmissionPayload.from_json(
        ArgoDriver(manifest, {}, "unused").create_pod("start", "start", {}).env["EQUIMT_ORDER"]
    )


@pytest.mark.parametrize("preset", [file.stem for file in sorted(PRESETS_DIRECTORY.glob("*.yaml"))])
def test_payload_contains_the_same_plan_as_a_local_run(preset):
    # Compare as JSON, because 20 and 20.0 are equal but produce different cache keys.
    payload_tasks = [task.model_dump_json() for task in decode_payload(render_manifest(preset)).tasks]
    assert payload_tasks == [
        task.model_dump_json() for task in equimt.plan(preset, changes=["hardware.require_gpus=true"])
    ]


@given(
    st.lists(st.sampled_from(["{{", "{", "}}", "workflow.name", "$(HOME)", "$$", '"', "'", "\\", " ", "é"]))
)
def test_payload_is_unchanged_by_argo_and_kubelet_expansion(fragments):
    path = f"/data/a{''.join(fragments)}.tsv"
    payload = SubmissionPayload(study={"path": path}, tasks=[])
    assert (
        SubmissionPayload.from_json(
            expand_env_references(substitute_argo_tags(payload.to_json(), {}), {"HOME": "/tmp"})
        )
        == payload
    )


def test_uploading_inputs_preserves_cache_keys(tmp_path, monkeypatch):
    (tmp_path / "Pairs.en.TSV").write_text("a\tb\n")
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("part/pairs.tsv", "c\td\n")
    available_name, missing_name = [
        catalog_entry.name
        for catalog_entry in catalog.load_entries().values()
        if catalog_entry.sha256 is None
    ][:2]
    (tmp_path / "data" / available_name).parent.mkdir(parents=True)
    (tmp_path / "data" / available_name).write_text("public\n")
    monkeypatch.setenv("EQUIMT_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    sources = {
        "file": FromFile(path=str(tmp_path / "Pairs.en.TSV")),
        "member": FromFile(path=str(tmp_path / "all.zip/part/pairs.tsv")),
        "absent": FromCatalogue(name=missing_name, optional=True),
        "public": FromCatalogue(name=available_name),
    }
    task = Task(name="t", service="s", stage="corpus-clean", settings={}, inputs=sources)
    run_state = RunState.create_run(open_store(tmp_path / "store"), {"name": "s"}, [task])
    [uploaded_task] = input_upload.upload_inputs([task], run_state.store)
    assert [source.kind for source in uploaded_task.inputs.values()] == ["store"] * 3
    assert (
        resolve_task(uploaded_task, STAGES[task.stage], run_state).key
        == resolve_task(task, STAGES[task.stage], run_state).key
    )

    # A corrupt object is rejected, and uploading again, as the message suggests, restores it.
    object_path = tmp_path / "store" / "objects" / uploaded_task.inputs["file"].sha256
    object_path.write_text("a\tc\n")
    with pytest.raises(CorruptObjectError, match="submit again"):
        run_task(uploaded_task, STAGES[task.stage], run_state, thread_count=1)
    assert run_state.get_manifest("t") is None
    object_path.unlink()
    input_upload.upload_inputs([task], run_state.store)
    assert object_path.read_text() == "a\tb\n"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"store": ".equimt"}, "s3://BUCKET"),
        ({"store": "s3://bucket/{{workflow.name}}"}, "s3://BUCKET"),
        ({"changes": {"cluster.env.A": "$(AWS_SECRET_ACCESS_KEY)"}}, "would expand"),
        ({"changes": {"cluster.node_selector.a": "{{workflow.name}}"}}, "would expand"),
        ({"changes": {"cluster.pushgateway": "http://me:secret@gateway.test"}}, "in the Secret"),
        ({"changes": {"cluster.size.memory": "8 GB"}}, "cluster.size.memory"),
        ({"changes": {"cluster.namespace": "My_Team"}}, "'My_Team' is not a valid name"),
        ({"changes": {"cluster.image_prefix": "https://registry.test/mt"}}, "cluster.image_prefix"),
        ({"changes": {"cluster.image_tag": "0.1+local"}}, "an image tag"),
        ({"changes": {"cluster.images.corpus": "registry.test/Corpus"}}, "cluster.images.corpus"),
        ({"changes": {"cluster.node_selector.gpu": "NVIDIA A100"}}, "a label value"),
        ({"changes": {"cluster.tolerations": [{"key": "gpu=true"}]}}, "a label key"),
        ({"changes": {"cluster.env.A": '"' * 30_000}}, "over the workflow limit"),
        ({"changes": {"cluster.stages.nmt-trian": {}}}, "did you mean 'nmt-train'"),
        ({"cron": "0 3 * *"}, "five fields"),
        ({"cron": "@daily", "timezone": "Madrid"}, "Europe/Madrid"),
        ({"cron": "@daily", "watch": "corpora/"}, "--watch"),
    ],
)
def test_invalid_submission_options_raise_descriptive_errors(options, message):
    with pytest.raises(InputError, match=re.escape(message)):
        render_manifest(**options)


def test_cron_validation_agrees_with_argo_lint(lint_manifests):
    valid_expressions = [
        "*/15 0-6,22 1 JAN-mar sun",
        "5/10 * ? * 0-6/2",
        "@every 1h30m",
        "@weekly",
        "0  3 31 12 FRI",
    ]
    invalid_expressions = [
        "60 * * * *",
        "0 0 0 * *",
        "0 0 * * 7",
        "5-1 * * * *",
        "*/0 * * * *",
        "0 0 L * *",
        "@often",
        "0 0 * * * *",
    ]
    base_manifest = render_manifest(only=["none"], cron="@daily")
    manifests = [
        base_manifest
        | {"metadata": {"name": f"case-{index}"}, "spec": base_manifest["spec"] | {"schedules": [expression]}}
        for index, expression in enumerate(valid_expressions + invalid_expressions)
    ]
    rejected_indices = {int(index) for index in re.findall(r"case-(\d+)", lint_manifests(*manifests).stdout)}
    assert rejected_indices == set(
        range(len(valid_expressions), len(valid_expressions + invalid_expressions))
    )
    for expression in valid_expressions:
        check_schedule(expression, "Europe/Madrid")
    for expression in invalid_expressions:
        with pytest.raises(InputError, match="--cron"):
            check_schedule(expression, "UTC")


@pytest.mark.parametrize(
    ("exit_codes", "expected"),
    [
        ({"corpus": [75]}, 0),
        ({"onExit": [4]}, 4),
        ({"corpus": [2], "onExit": [1]}, 2),
        ({"corpus": [137], "onExit": [1]}, 1),
        ({"corpus": [POD_DELETED] * 2, "onExit": [1]}, 75),
        ({"train-none-1": [75] * 2, "train-glove-1": [2], "onExit": [1]}, 2),
    ],
)
def test_workflow_exit_code_matches_local_run_exit_code(exit_codes, expected, tmp_path):
    manifest = render_manifest(only=["none", "glove"], changes={"cluster.retries": 1})
    assert (
        parse_workflow_status(simulate_workflow(manifest, tmp_path, exit_codes).status).exit_code == expected
    )


@pytest.mark.parametrize(
    ("exit_codes", "log", "message"),
    [
        ({"corpus": [2], "onExit": [1]}, "1/9\na.tsv: empty\n", "corpus: Error (exit code 2): a.tsv: empty"),
        ({"corpus": [137], "onExit": [1]}, "1/9\n2/9\n", "corpus: OOMKilled (exit code 137): 2/9"),
        ({"onExit": [3]}, "Gate: fail\n", "finish: Error (exit code 3): Gate: fail"),
        ({"onExit": [1]}, "", "finish: Error (exit code 1)"),
    ],
)
def test_status_message_has_the_task_error_without_executor_lines(exit_codes, log, message, tmp_path):
    state = parse_workflow_status(
        simulate_workflow(render_manifest(only=["none"]), tmp_path, exit_codes, log).status
    )
    assert state.message == message
    assert message.partition(": ")[2] in [row[-1] for row in state.build_table_rows()]


def test_status_message_reports_why_a_pod_is_pending():
    def get_pending_message(message):
        node = {"name": "a", "type": "Pod", "templateName": "start", "phase": "Pending", "message": message}
        return parse_workflow_status({"phase": "Running", "nodes": {"a": node}}).message

    assert get_pending_message("ImagePullBackOff: Back-off pulling image").startswith(
        "start: ImagePullBackOff"
    )
    assert get_pending_message("PodInitializing") == ""
