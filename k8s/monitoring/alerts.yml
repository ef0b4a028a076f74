# `promtool test rules alerts-test.yml` tests these rules. docs/guides/platform.md has the response to each alert.
groups:
  - name: equimt
    rules:
      - alert: EquimtRegression
        # These limits compare a candidate with the released model.
        expr: |
          max by (study, limit, subject) (
            equimt_gate_checks{verdict="fail", limit=~"max_accuracy_drop|max_gap_rise|max_bleu_drop"}
          ) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.study }}: the candidate is worse than the released model on {{ $labels.subject }} ({{ $labels.limit }})."

      - alert: EquimtGateNotPassed
        expr: max by (study, verdict) (equimt_gate_verdict{verdict!="pass"}) == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.study }}: the gate's verdict is {{ $labels.verdict }}, so nothing was released."

      - alert: EquimtVariantFailed
        expr: max by (study, variant) (equimt_system_failed) == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.study }}: the variant {{ $labels.variant }} failed in the last run."

      - alert: EquimtRetrainingStale
        # Eight days suit a weekly schedule. A retraining run that finds no new corpus counts as completed.
        expr: time() - max by (study) (equimt_tick_timestamp_seconds{outcome!="failed"}) > 8 * 24 * 3600
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.study }}: no scheduled retraining has completed for eight days."

      - alert: EquimtRetrainingFailed
        expr: |
          max by (study) (equimt_tick_timestamp_seconds{outcome="failed"})
          == max by (study) (equimt_tick_timestamp_seconds)
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.study }}: the last scheduled retraining failed."

      - alert: EquimtCorpusUnreadable
        expr: max by (study) (equimt_tick_unreadable_corpora) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.study }}: a new corpus could not be read, and was skipped."

      - alert: EquimtTrainingStalled
        # Also measured from the task's start, because ranks that never rendezvous report no first step.
        expr: |
          time() - max by (study, task) (equimt_task_start_time_seconds{stage=~"nmt-.*"}) > 30 * 60
          unless time() - max by (study, task) (equimt_task_progress_timestamp_seconds) <= 30 * 60
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.study }}: {{ $labels.task }} has made no progress for 30 minutes."

      - alert: EquimtPushgatewayDown
        # The other alerts have no data while this one fires.
        expr: up{job="pushgateway"} == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Prometheus cannot reach the Pushgateway.
