groups:
  - name: shophand
    rules:
      - alert: ShophandProcessDown
        expr: up{job="shophand"} == 0
        for: 2m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.instance }} does not answer"

      # Discovery forgets a stopped process, and only a running consumer reports its lag.
      - alert: ShophandServiceMissing
        expr: >-
          absent(shophand_messages_in_flight{group="agent"})
          or absent(shophand_messages_in_flight{group="approval"})
          or absent(shophand_messages_in_flight{group="memory"})
          or absent(shophand_messages_in_flight{group="audit"})
        for: 2m
        labels: {severity: page}
        annotations:
          summary: "No {{ $labels.group }} process is running"

      - alert: ShophandTurnsFailing
        expr: >-
          sum(rate(shophand_turn_seconds_count{outcome="failed"}[5m]))
          / sum(rate(shophand_turn_seconds_count[5m])) > 0.05
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "{{ $value | humanizePercentage }} of turns fail"
          action: Run `shophand report refusals` for the reasons.

      - alert: ShophandSlowFirstToken
        expr: histogram_quantile(0.95, sum by (le) (rate(shophand_first_token_seconds_bucket[5m]))) > 8
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: One turn in twenty shows no text for over 8 s

      - alert: ShophandModelFailing
        expr: >-
          sum by (model) (rate(shophand_model_calls_total{outcome="failed"}[5m]))
          / sum by (model) (rate(shophand_model_calls_total[5m])) > 0.2
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "{{ $value | humanizePercentage }} of calls to {{ $labels.model }} fail"

      - alert: ShophandBackendFailing
        expr: >-
          sum(rate(shophand_backend_seconds_count{outcome="failed"}[5m]))
          / sum(rate(shophand_backend_seconds_count[5m])) > 0.1
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "{{ $value | humanizePercentage }} of calls to the shop's systems get no answer"

      - alert: ShophandGatewayFailing
        expr: sum(rate(shophand_http_errors_total{status=~"5.."}[5m])) > 0.5
        for: 5m
        labels: {severity: page}
        annotations:
          summary: The gateway fails more than 30 requests a minute

      - alert: ShophandConsumerBehind
        expr: sum by (topic, group) (shophand_consumer_lag) > 2000
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.group }} is {{ $value }} messages behind on {{ $labels.topic }}"

      - alert: ShophandMessageStuck
        expr: max by (topic, group) (shophand_oldest_message_seconds) > 600
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.group }} has held a message of {{ $labels.topic }} for over ten minutes"

      - alert: ShophandDeadLetters
        expr: sum by (topic) (increase(shophand_dead_letters_total[15m])) > 0
        labels: {severity: ticket}
        annotations:
          summary: "A message of {{ $labels.topic }} was given up on"
          action: Run `shophand dead-letters list`.

      - alert: ShophandOutcomeUnknown
        expr: max(shophand_pending_changes{status="outcome_unknown"}) > 0
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: A change may or may not have been written
          action: Look it up in the shop's own system, and settle it in the console.

      - alert: ShophandApprovalsPilingUp
        expr: max(shophand_pending_changes{status="pending"}) > 50
        for: 1h
        labels: {severity: ticket}
        annotations:
          summary: "{{ $value }} changes wait for approval"

      - alert: ShophandCacheMissing
        expr: >-
          sum(rate(shophand_tokens_total{kind="cache_read"}[30m]))
          / sum(rate(shophand_tokens_total{kind!="output"}[30m])) < 0.5
          and sum(rate(shophand_model_calls_total[30m])) > 0.1
        for: 30m
        labels: {severity: ticket}
        annotations:
          summary: Under half of the prompt tokens come from the cache

      - alert: ShophandCostSurge
        expr: >-
          sum(increase(shophand_model_cost_dollars_total[1h])) > 10
          > 3 * sum(increase(shophand_model_cost_dollars_total[1h] offset 1d))
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: The last hour cost over $10, and three times the same hour yesterday
