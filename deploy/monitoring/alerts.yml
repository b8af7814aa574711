# Prometheus rules for what Doorstep adds to CoreDNS's metrics. docs/runbook.md says what to do about each.
groups:
  - name: doorstep
    rules:
      - alert: DoorstepSheddingQueries
        expr: sum without (reason) (rate(doorstep_shed_queries_total{reason="budget"}[3m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.instance }} fails {{ $value | humanize }} queries a second, since too many wait for an upstream.'
          runbook: Run `doorstep top` there, and mend the upstream that is down or slow. If all are well, raise -memory.

      - alert: DoorstepClientOverFairShare
        expr: sum without (reason) (rate(doorstep_shed_queries_total{reason="fair_share"}[3m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} fails {{ $value | humanize }} queries a second from clients that have too many waiting.'
          runbook: Run `doorstep tail --rcode SERVFAIL` there. It names the clients, and the names that they wait for.

      - alert: DoorstepSheddingConnections
        expr: sum without (reason) (rate(doorstep_shed_connections_total[3m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} closes {{ $value | humanize }} TCP connections a second for lack of room.'
          runbook: Find the client that holds many connections with `ss -tn sport = :53`, or raise -memory.

      - alert: DoorstepForwardingLoop
        expr: doorstep_upstream_loop == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.instance }} has left out upstream {{ $labels.to }}, which sends queries for {{ $labels.zone }} back to it.'
          runbook: Point `forward`, or the resolv.conf that it names, at a server that does not lead back here.

      - alert: DoorstepUpstreamDown
        expr: >-
          rate(coredns_proxy_healthcheck_failures_total[3m]) > 0
          and on (job, instance) coredns_build_info{revision="doorstep"}
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} gets no answer from upstream {{ $labels.to }}.'
          runbook: Run `doorstep status` there to see which zones depend on it. Check the upstream, then the network to it.

      - alert: DoorstepServingStaleAnswers
        # With `serve_stale`, any name that is asked less often than it expires is stale once. Only failing upstreams make it news.
        expr: >-
          sum by (job, instance) (rate(coredns_cache_served_stale_total[3m])) > 0
          and on (job, instance) (
            rate(coredns_forward_healthcheck_broken_total[3m]) > 0
            or
            sum by (job, instance) (rate(coredns_proxy_request_duration_seconds_count{rcode=~"SERVFAIL|REFUSED"}[3m]))
            > 0.25 * sum by (job, instance) (rate(coredns_proxy_request_duration_seconds_count[3m]))
          )
          and on (job, instance) coredns_build_info{revision="doorstep"}
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} gives {{ $value | humanize }} expired answers a second while its upstreams fail.'
          runbook: Mend the upstream that `doorstep top` shows as down or failing. Do not flush or restart the cache meanwhile.

      - alert: DoorstepReloadFailed
        expr: doorstep_reload_last_successful == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} refused its new configuration, and would not start with it.'
          runbook: Run `doorstep status` there for the file, line and fault. Correct it before any pod restarts.

      - alert: DoorstepCacheBudgetFull
        expr: rate(doorstep_cache_budget_evictions_total[5m]) > 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: '{{ $labels.instance }} has been evicting answers for an hour, since its caches fill their share of memory.'
          runbook: Look for a flood of distinct names in `doorstep top`. If the hit ratio has fallen without one, raise -memory.

      - alert: DoorstepLosingLogLines
        expr: rate(doorstep_log_dropped_lines_total[5m]) > 0
        for: 15m
        labels: {severity: info}
        annotations:
          summary: '{{ $labels.instance }} loses {{ $value | humanize }} log lines a second.'
          runbook: Narrow `log` with `class`, or remove it and use `doorstep tail`. Check the node's log collector and disk.
