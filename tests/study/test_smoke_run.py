"""Run one variant of the `smoke` preset from its corpus to its report."""

import json


def test_one_variant_is_trained_evaluated_and_reported(cli, tmp_path):
    result = cli("run", "smoke", "--only", "none", "--cores", "1", cwd=tmp_path)
    assert [line.split()[0] for line in result.stdout.splitlines()] == ["variant", "none"]
    [system] = json.loads((tmp_path / "results/smoke/results.json").read_bytes())["systems"]
    assert system["status"] == "done" and system["quality"]["chrf"] > 0
    assert "</html>" in (tmp_path / "results/smoke/report.html").read_text("utf-8")
