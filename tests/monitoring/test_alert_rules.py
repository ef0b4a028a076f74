"""Test the Prometheus configuration and alert rules."""

import subprocess

import pytest
import yaml

from support.monitoring_servers import MONITORING_DIRECTORY
from support.processes import find_executable


@pytest.mark.slow
@pytest.mark.parametrize("command", ["check config prometheus.yml", "test rules alerts-test.yml"])
def test_promtool_accepts_the_configuration_and_rule_tests(skip_or_fail, command):
    result = subprocess.run(
        [find_executable(skip_or_fail, "promtool"), *command.split()],
        cwd=MONITORING_DIRECTORY,
        capture_output=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr


def test_every_alert_has_a_firing_and_a_non_firing_test_case():
    rules = yaml.safe_load((MONITORING_DIRECTORY / "alerts.yml").read_bytes())["groups"][0]["rules"]
    tests = yaml.safe_load((MONITORING_DIRECTORY / "alerts-test.yml").read_bytes())["tests"]
    covered_cases = {
        (case["alertname"], bool(case["exp_alerts"])) for test in tests for case in test["alert_rule_test"]
    }
    assert covered_cases == {(rule["alert"], fires) for rule in rules for fires in (True, False)}
