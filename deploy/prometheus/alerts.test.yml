# promtool test rules deploy/prometheus/alerts.test.yml
rule_files: [alerts.yml]

tests:
  - name: failing turns page after five minutes, and a few failures do not
    interval: 1m
    input_series:
      - {series: 'shophand_turn_seconds_count{outcome="answered"}', values: 0+90x40}
      - {series: 'shophand_turn_seconds_count{outcome="failed"}', values: 0+1x19 29+10x20}
    alert_rule_test:
      - {eval_time: 19m, alertname: ShophandTurnsFailing}
      - eval_time: 35m
        alertname: ShophandTurnsFailing
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations:
              summary: 10% of turns fail
              action: Run `shophand report refusals` for the reasons.

  - name: one dead letter is enough
    interval: 1m
    input_series:
      - {series: 'shophand_dead_letters_total{topic="audit"}', values: 0x5 1x30}
    alert_rule_test:
      - {eval_time: 4m, alertname: ShophandDeadLetters}
      - eval_time: 8m
        alertname: ShophandDeadLetters
        exp_alerts:
          - exp_labels: {severity: ticket, topic: audit}
            exp_annotations:
              summary: A message of audit was given up on
              action: Run `shophand dead-letters list`.
      - {eval_time: 30m, alertname: ShophandDeadLetters}

  - name: a service with no process pages, though it reports no lag
    interval: 1m
    input_series:
      - {series: 'shophand_messages_in_flight{group="agent"}', values: 0x10}
      - {series: 'shophand_messages_in_flight{group="approval"}', values: 0x10}
      - {series: 'shophand_messages_in_flight{group="memory"}', values: 0x10}
      - {series: 'shophand_messages_in_flight{group="audit"}', values: 0x3 stale}
    alert_rule_test:
      - {eval_time: 3m, alertname: ShophandServiceMissing}
      - eval_time: 8m
        alertname: ShophandServiceMissing
        exp_alerts:
          - exp_labels: {severity: page, group: audit}
            exp_annotations: {summary: No audit process is running}

  - name: two approval processes do not count one change twice
    interval: 1m
    input_series:
      - {series: 'shophand_pending_changes{status="pending",instance="a"}', values: 40x90}
      - {series: 'shophand_pending_changes{status="pending",instance="b"}', values: 40x90}
    alert_rule_test:
      - {eval_time: 80m, alertname: ShophandApprovalsPilingUp}
