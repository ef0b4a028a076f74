"""End-to-end retraining cycles of `smoke`, run locally through the CLI and as CronWorkflow pods."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

import equimt
from equimt.api import releases as api
from equimt.api.cluster import Submission
from equimt.run_results import open_run
from equimt_core.errors import RetryableError
from support.argo_driver import ArgoDriver

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def first_release(cli, write_corpus_file, lenient_gate_changes, tmp_path_factory):
    """A store with one release, and the JSON output of its retraining cycle."""
    store = tmp_path_factory.mktemp("released") / "store"
    assert "60 pairs, new" in cli("upload", "north", write_corpus_file("north"), "--store", store).stdout
    changes = [f"--set={key}={json.dumps(value)}" for key, value in lenient_gate_changes.items()]
    return store, json.loads(cli("retrain", "smoke", *changes, "--store", store, "--json").stdout)


def read_output_lines(run, task, file, directory):
    return run.fetch(task, directory / run.name / file, file).read_text("utf-8").splitlines()


def test_first_release_is_gated_on_thresholds_and_reports_gender_balance(first_release, tmp_path):
    store, retraining_cycle = first_release
    run = open_run("released", store)
    assert (retraining_cycle["outcome"], retraining_cycle["run"], run.status) == (
        "released",
        run.name,
        "done",
    )
    assert {check["limit"][:4] for check in run.gate["checks"]} == {"min_"}
    assert "She is a lawyer in north 0." in read_output_lines(run, "corpus", "train.src", tmp_path)
    assert [row["after"] > row["before"] + 3 for row in retraining_cycle["balance"]] == [True, True]
    page = run.save_report(tmp_path / "report").read_text("utf-8")
    assert "Change in gender balance" in page
    assert "corpus and on north" in page


def test_every_command_accepts_released_as_a_model_or_run(first_release, cli, tmp_path):
    store, retraining_cycle = first_release
    env = {"EQUIMT_STORE": store}
    assert cli("translate", "released", stdin="She is a lawyer.\n", env=env).stdout.strip()
    cli("export", "released", "-o", tmp_path / "model", env=env)
    assert (tmp_path / "model" / "weights.safetensors").exists()
    (tmp_path / "text").write_text("She is a lawyer.\n")
    audit = cli("audit", "--lang=es", "--src", tmp_path / "text", "--model=released", "--json", env=env)
    assert json.loads(audit.stdout)["n"] == 1
    assert "change in BLEU is 0.0" in cli("gate", "latest", "--against", "released", env=env).stdout
    assert f"{retraining_cycle['run']}/none  released" in cli("releases", env=env).stdout
    assert cli("corpora", env=env).stdout.splitlines()[1].split() == ["north", "admitted", "60"]
    assert "--to none" in cli("rollback", env=env, code=2).stderr


def test_regressed_model_is_held_back_on_a_test_set_unseen_by_both_models(
    first_release, cli, write_corpus_file, lenient_gate_changes, tmp_path
):
    store = shutil.copytree(first_release[0], tmp_path / "store")
    released_run = open_run("released", store)
    test_sides = [
        read_output_lines(released_run, "corpus", f"test/heldout.{side}", tmp_path) for side in ("src", "tgt")
    ]
    leaking_corpus = write_corpus_file("south")
    with leaking_corpus.open("a", encoding="utf-8") as file:
        file.writelines(f"{source}\t{target}\n" for source, target in zip(*test_sides, strict=True))
    api.upload_corpus("south", leaking_corpus, store=store)
    changes = lenient_gate_changes | {"variants": {"new": {}}, "corpus.generate.seed": 2, "training.steps": 1}
    retraining_cycle = api.retrain("smoke", store=store, changes=changes | {"gate.max_bleu_drop": 0})

    run = open_run(retraining_cycle.run, store)
    assert (retraining_cycle.outcome, retraining_cycle.new_corpora, open_run("released", store).name) == (
        "held back",
        ["south"],
        released_run.name,
    )
    assert any("the change in BLEU is -" in reason for reason in retraining_cycle.reasons)
    report_output = cli("report", "--store", store, "--out", tmp_path / "report").stdout
    assert f"Release gate: {retraining_cycle.verdict}.\n- {retraining_cycle.reasons[0]}" in report_output
    gate_output = cli("gate", "latest", "--store", store).stdout.splitlines()[-1]
    assert (
        "pass, on the thresholds alone" in gate_output
        and f"verdict was {retraining_cycle.verdict}" in gate_output
    )
    assert equimt.gate("released", store=store).note is None
    assert read_output_lines(run, "corpus", "test/heldout.src", tmp_path) == test_sides[0]
    training_sources = set(read_output_lines(run, "corpus", "train.src", tmp_path))
    assert {"She is a lawyer in north 0.", "She is a lawyer in south 0."} <= training_sources
    assert training_sources.isdisjoint(test_sides[0])
    assert (
        run.run_state.get_manifest("released/translate").files
        == released_run.run_state.get_manifest("translate/none/1").files
    )
    assert api.retrain("smoke", store=store, changes=changes).outcome == "nothing new"


def test_concurrent_local_cycle_is_rejected(tmp_path, monkeypatch):
    lock_acquired, may_continue, original_begin = Event(), Event(), api.begin_cycle
    monkeypatch.setattr(
        api,
        "begin_cycle",
        lambda *arguments: (lock_acquired.set(), may_continue.wait(60), original_begin(*arguments))[-1],
    )
    with ThreadPoolExecutor() as pool:
        first_cycle = pool.submit(api.retrain, "smoke", store=tmp_path)
        lock_acquired.wait(60)
        with pytest.raises(RetryableError, match="still running"):
            api.retrain("smoke", store=tmp_path)
        may_continue.set()
    assert first_cycle.result().outcome == "nothing new"


def test_cron_workflow_releases_a_new_corpus_and_then_starts_no_task(
    bucket, minio_server, write_corpus_file, lenient_gate_changes, tmp_path
):
    watch = f"{bucket}-incoming"
    api.upload_corpus("north", write_corpus_file("north"), store=bucket, watch=watch)
    changes = lenient_gate_changes | {"cluster.size.cpu": 1, "cluster.gpu_size.cpu": 1}
    workflow = Submission(
        "smoke", store=bucket, changes=changes, cron="@daily", watch=watch
    ).workflow.to_dict()

    first_driver = ArgoDriver(workflow, minio_server, tmp_path / "busy").run()
    assert first_driver.phase == "Succeeded", first_driver.logs
    assert open_run("released", bucket).name == first_driver.name
    assert [pod.task for pod in first_driver.pods if pod.gpu_count] == ["train/none/1"]

    second_driver = ArgoDriver(workflow, minio_server, tmp_path / "idle").run()
    assert (second_driver.phase, api.get_last_cycle(bucket).outcome) == ("Succeeded", "nothing new")
    assert not any(pod.task or pod.gpu_count for pod in second_driver.pods)
