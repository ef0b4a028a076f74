"""Run the rendered workflow's container commands against real MinIO, Pushgateway and Prometheus servers."""

import signal

import pytest

import equimt
from equimt_core.store import open_store
from support import containers
from support.argo_driver import POD_DELETED, ArgoDriver, run_pod, start_pod
from support.manifests import render_manifest
from support.processes import wait_until

pytestmark = pytest.mark.slow

ONE_CORE = {"cluster.size.cpu": 1, "cluster.gpu_size.cpu": 1}


def render_one_core_manifest(store, only=(), changes=None):
    return render_manifest(store=store, only=only, changes=ONE_CORE | (changes or {}))


def get_cache_keys(run):
    return {task: run.run_state.get_task_status(task).key for task in run.tasks}


def test_workflow_and_local_run_produce_the_same_scores_and_cache_keys(
    bucket, minio_server, pushgateway, prometheus, tmp_path
):
    changes, environment = {"name": "on-pods"}, minio_server | {"EQUIMT_PUSHGATEWAY": pushgateway}
    variants = ["none", "debiased-enc"]  # together they use every stage of the preset
    driver = ArgoDriver(render_one_core_manifest(bucket, variants, changes), environment, tmp_path).run()
    assert driver.phase == "Succeeded", driver.logs
    cluster_run = equimt.open_run("latest", bucket)
    assert (cluster_run.name, cluster_run.status) == (driver.name, "done")

    local_run = equimt.run("smoke", store=tmp_path / "local", only=variants, changes=changes, cores=1)
    assert cluster_run.results["systems"] == local_run.results["systems"]
    assert get_cache_keys(cluster_run) == get_cache_keys(local_run)

    training_pods = [pod for pod in driver.pods if pod.gpu_count]
    assert sorted(pod.template["metadata"]["labels"]["equimt/variant"] for pod in training_pods) == sorted(
        variants
    )
    assert {pod.template["metadata"]["labels"]["equimt/run"] for pod in driver.pods} == {driver.name}
    for pod in training_pods:
        completed, total = map(int, pod.progress.split("/"))
        assert 0 <= completed <= total == 100

    for query, get_score in (
        ('equimt_quality_ratio{study="on-pods",measure="chrf"}', lambda system: system["quality"]["chrf"]),
        (
            'equimt_bias_ratio{study="on-pods",suite="occupations",measure="undecided"}',
            lambda system: system["suites"]["occupations"]["undecided"],
        ),
    ):
        published = {labels["variant"]: 100 * value for labels, value in prometheus.query(query)}
        expected = {system["variant"]: get_score(system) for system in local_run.results["systems"]}
        assert list(expected) == variants and published == pytest.approx(expected)

    # Cached tasks request no GPUs. The gate fails for this model, which fails the workflow.
    second_driver = ArgoDriver(
        render_one_core_manifest(bucket, ["none"], {"gate.variant": "none"}), environment, tmp_path
    ).run()
    assert second_driver.phases["train-none-1"] == "Skipped" and not any(
        pod.gpu_count for pod in second_driver.pods
    )
    assert equimt.open_run(second_driver.name, bucket).tasks["train/none/1"] == "cached"
    assert (
        second_driver.phase,
        [(pod.node, pod.exit_code) for pod in second_driver.pods if pod.exit_code],
    ) == (
        "Failed",
        [("onExit", 3)],
    )


@pytest.mark.skipif(containers.ENABLED, reason="the signal would go to buildah")
def test_preempted_training_resumes_from_its_checkpoint(bucket, minio_server, tmp_path):
    def launch_pod(pod):
        if not pod.gpu_count or pod.attempt == 2:
            return run_pod(pod)
        if pod.attempt == 1:
            return POD_DELETED
        process = start_pod(pod)
        wait_until(lambda: pod.progress not in (None, "", "0/100") or process.poll() is not None, 300)
        process.send_signal(signal.SIGTERM)
        exit_code = process.wait()
        checkpoint_names.extend(open_store(bucket).backend.list_names("checkpoints"))
        return exit_code

    checkpoint_names = []
    driver = ArgoDriver(
        render_one_core_manifest(bucket, ["none"], {"training.steps": 300}),
        minio_server,
        tmp_path,
        launch_pod,
    ).run()
    assert driver.phase == "Succeeded", driver.logs
    assert [pod.exit_code for pod in driver.pods if pod.gpu_count] == [75, POD_DELETED, 0]
    assert checkpoint_names and not open_store(bucket).backend.list_names("checkpoints")
    metadata = equimt.open_run(driver.name, bucket).run_state.get_manifest("train/none/1").metadata
    assert 0 < metadata["resumed_at"] < 300


def test_dry_run_workflow_reports_an_inaccessible_input_file(bucket, minio_server, tmp_path):
    manifest = render_one_core_manifest(bucket, ["none"], {"corpus.train": [str(tmp_path / "elsewhere.tsv")]})
    driver = ArgoDriver(manifest, minio_server, tmp_path).run()
    assert (driver.phase, [pod.exit_code for pod in driver.pods]) == ("Failed", [2, 0])
    assert "elsewhere.tsv" in driver.logs and "--upload" in driver.logs and not equimt.runs(bucket)
