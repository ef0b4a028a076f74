# Time starts at 0, so a timestamp's value is the event's offset in seconds.
rule_files: [alerts.yml]
evaluation_interval: 5m

tests:
  - name: only a failed comparison with the released model is a regression
    interval: 5m
    input_series:
      - series: equimt_gate_checks{study="worse", subject="winomt", limit="max_accuracy_drop", verdict="fail"}
        values: 2 0
      - series: equimt_gate_checks{study="unsure", subject="winomt", limit="max_gap_rise", verdict="inconclusive"}
        values: 1 1
      - series: equimt_gate_checks{study="first", subject="winomt", limit="min_accuracy", verdict="fail"}
        values: 1 1
    alert_rule_test:
      - alertname: EquimtRegression
        eval_time: 0m
        exp_alerts:
          - exp_labels: {severity: warning, study: worse, subject: winomt, limit: max_accuracy_drop}
            exp_annotations:
              summary: "worse: the candidate is worse than the released model on winomt (max_accuracy_drop)."
      - {alertname: EquimtRegression, eval_time: 5m, exp_alerts: []}

  - name: an inconclusive gate and a failed variant alert until a run succeeds
    interval: 5m
    input_series:
      - {series: 'equimt_gate_verdict{study="s", verdict="inconclusive"}', values: 1 0}
      - {series: 'equimt_gate_verdict{study="s", verdict="pass"}', values: 0 1}
      - {series: 'equimt_system_failed{study="s", variant="glove", seed="1"}', values: 0 0}
      - {series: 'equimt_system_failed{study="s", variant="glove", seed="2"}', values: 1 0}
    alert_rule_test:
      - alertname: EquimtGateNotPassed
        eval_time: 0m
        exp_alerts:
          - exp_labels: {severity: warning, study: s, verdict: inconclusive}
            exp_annotations: {summary: "s: the gate's verdict is inconclusive, so nothing was released."}
      - alertname: EquimtVariantFailed
        eval_time: 0m
        exp_alerts:
          - exp_labels: {severity: warning, study: s, variant: glove}
            exp_annotations: {summary: "s: the variant glove failed in the last run."}
      - {alertname: EquimtGateNotPassed, eval_time: 5m, exp_alerts: []}
      - {alertname: EquimtVariantFailed, eval_time: 5m, exp_alerts: []}

  - name: an idle retraining run resets the staleness alert, and a failed one does not
    interval: 5m
    input_series:
      - {series: 'equimt_tick_timestamp_seconds{study="idle", outcome="released"}', values: 0x2400}
      - {series: 'equimt_tick_timestamp_seconds{study="idle", outcome="nothing_new"}', values: 0+300x2400}
      - {series: 'equimt_tick_timestamp_seconds{study="broken", outcome="released"}', values: 0x2400}
      - {series: 'equimt_tick_timestamp_seconds{study="broken", outcome="failed"}', values: 0+300x2400}
    alert_rule_test:
      - {alertname: EquimtRetrainingStale, eval_time: 7d23h, exp_alerts: []}
      - alertname: EquimtRetrainingStale
        eval_time: 8d1h
        exp_alerts:
          - exp_labels: {severity: warning, study: broken}
            exp_annotations: {summary: "broken: no scheduled retraining has completed for eight days."}

  - name: a failed retraining run alerts until a later one completes
    interval: 5m
    input_series:
      - {series: 'equimt_tick_timestamp_seconds{study="s", outcome="failed"}', values: 0 0}
      - {series: 'equimt_tick_timestamp_seconds{study="s", outcome="held_back"}', values: _ 300}
    alert_rule_test:
      - alertname: EquimtRetrainingFailed
        eval_time: 0m
        exp_alerts:
          - exp_labels: {severity: warning, study: s}
            exp_annotations: {summary: "s: the last scheduled retraining failed."}
      - {alertname: EquimtRetrainingFailed, eval_time: 5m, exp_alerts: []}

  - name: a corpus that cannot be read alerts until it is replaced
    interval: 5m
    input_series:
      - {series: 'equimt_tick_unreadable_corpora{study="s"}', values: 1 0}
    alert_rule_test:
      - alertname: EquimtCorpusUnreadable
        eval_time: 0m
        exp_alerts:
          - exp_labels: {severity: warning, study: s}
            exp_annotations: {summary: "s: a new corpus could not be read, and was skipped."}
      - {alertname: EquimtCorpusUnreadable, eval_time: 5m, exp_alerts: []}

  - name: a training stalls when its steps stop or never start
    interval: 5m
    input_series:
      - {series: 'equimt_task_start_time_seconds{study="s", stage="nmt-train", task="moving"}', values: 0x9}
      - {series: 'equimt_task_progress_timestamp_seconds{study="s", stage="nmt-train", task="moving"}', values: 0+300x9}
      - {series: 'equimt_task_start_time_seconds{study="s", stage="nmt-train", task="stopped"}', values: 0x9}
      - {series: 'equimt_task_progress_timestamp_seconds{study="s", stage="nmt-train", task="stopped"}', values: 0 300x8}
      - {series: 'equimt_task_start_time_seconds{study="s", stage="nmt-hub-adapt", task="never"}', values: 0x9}
      - {series: 'equimt_task_start_time_seconds{study="s", stage="nmt-train", task="retried"}', values: 0x5 1800x3}
      - {series: 'equimt_task_progress_timestamp_seconds{study="s", stage="nmt-train", task="retried"}', values: 0x9}
      - {series: 'equimt_task_start_time_seconds{study="s", stage="nmt-train", task="finished"}', values: 0 0 stale}
      - {series: 'equimt_task_start_time_seconds{study="s", stage="corpus-tokenize", task="quiet"}', values: 0x9}
    alert_rule_test:
      - {alertname: EquimtTrainingStalled, eval_time: 30m, exp_alerts: []}
      - alertname: EquimtTrainingStalled
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: critical, study: s, task: stopped}
            exp_annotations: {summary: "s: stopped has made no progress for 30 minutes."}
          - exp_labels: {severity: critical, study: s, task: never}
            exp_annotations: {summary: "s: never has made no progress for 30 minutes."}

  - name: a short outage of the Pushgateway does not alert
    interval: 5m
    input_series:
      - {series: 'up{job="pushgateway"}', values: 0 0 1 0 0 0}
    alert_rule_test:
      - {alertname: EquimtPushgatewayDown, eval_time: 5m, exp_alerts: []}
      - alertname: EquimtPushgatewayDown
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, job: pushgateway}
            exp_annotations: {summary: Prometheus cannot reach the Pushgateway.}
