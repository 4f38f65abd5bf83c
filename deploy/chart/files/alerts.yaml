groups:
  - name: evenkeel
    rules:
      - alert: EvenkeelHasNoLeader
        expr: sum by (namespace, job) (evenkeel_leader) == 0 or absent(evenkeel_leader)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No operator is working. What is serving goes on serving, but nothing is released or corrected.
      - alert: EvenkeelObjectsStalled
        expr: sum by (kind) (evenkeel_objects{state="Stalled"}) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} {{ $labels.kind }} objects need a person. See kubectl get evenkeel -A -o wide."
      - alert: EvenkeelReleaseFailed
        expr: sum by (kind) (increase(evenkeel_releases_total{result="Failed"}[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: "A {{ $labels.kind }} release failed. Its status.history says why."
      - alert: EvenkeelAwsCallsFailing
        expr: >-
          sum by (service) (rate(evenkeel_aws_requests_total{outcome=~"throttled|transient|denied|credentials"}[10m]))
          / sum by (service) (rate(evenkeel_aws_requests_total[10m])) > 0.1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "More than a tenth of the calls to {{ $labels.service }} are throttled, denied or failing."
      - alert: EvenkeelChecksStretched
        expr: histogram_quantile(0.9, sum by (kind, le) (rate(evenkeel_check_interval_seconds_bucket[1h]))) > 900
        for: 1h
        labels: { severity: info }
        annotations:
          summary: "Drift in {{ $labels.kind }} objects takes more than 15 minutes to notice."
      - alert: EvenkeelDeletionOverdue
        expr: max(evenkeel_pending_deletion_oldest_age_seconds) > 7 * 86400
        labels: { severity: info }
        annotations:
          summary: An edge function has waited a week for deletion. Run evenkeel sweep to see what holds it.
