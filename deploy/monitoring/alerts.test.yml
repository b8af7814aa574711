# promtool test rules alerts.test.yml
# Each instance is named for what happens to it. Every test lists all that fires, so any other instance is quiet.
rule_files: [alerts.yml]
tests:
  - name: shedding must last, and its reason chooses the alert
    interval: 1m
    input_series:
      - {series: 'doorstep_shed_queries_total{instance="full",reason="budget"}', values: 0+600x20}
      - {series: 'doorstep_shed_queries_total{instance="full",reason="fair_share"}', values: 0x20}
      - {series: 'doorstep_shed_queries_total{instance="noisy",reason="fair_share"}', values: 0+600x20}
      - {series: 'doorstep_shed_queries_total{instance="one-burst",reason="budget"}', values: 0 0 9000x18}
      - {series: 'doorstep_shed_connections_total{instance="crowded",reason="budget"}', values: 0+60x20}
      - {series: 'doorstep_shed_connections_total{instance="restarted",reason="budget"}', values: 70x5 0x15}
    promql_expr_test:
      - {expr: &firing 'count by (alertname, instance) (ALERTS{alertstate="firing"})', eval_time: 4m, exp_samples: []}
      - expr: *firing
        eval_time: 7m
        exp_samples: [{labels: '{alertname="DoorstepSheddingQueries",instance="full"}', value: 1}]
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="DoorstepSheddingQueries",instance="full"}', value: 1}
          - {labels: '{alertname="DoorstepClientOverFairShare",instance="noisy"}', value: 1}
          - {labels: '{alertname="DoorstepSheddingConnections",instance="crowded"}', value: 1}

  - name: a loop names its upstream, and ends by itself
    interval: 1m
    input_series:
      - {series: 'doorstep_upstream_loop{instance="looping",to="127.0.0.53:53",zone="."}', values: 0 1x5 0x5}
      - {series: 'doorstep_upstream_loop{instance="looping",to="10.0.0.1:53",zone="."}', values: 0x11}
    alert_rule_test:
      - alertname: DoorstepForwardingLoop
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, instance: looping, to: '127.0.0.53:53', zone: .}
            exp_annotations:
              summary: looping has left out upstream 127.0.0.53:53, which sends queries for . back to it.
              runbook: Point `forward`, or the resolv.conf that it names, at a server that does not lead back here.
      - {alertname: DoorstepForwardingLoop, eval_time: 8m, exp_alerts: []}

  - name: stale answers are news only while upstreams fail, and CoreDNS is left to its own rules
    interval: 1m
    input_series:
      - {series: 'coredns_build_info{instance="cut-off",revision="doorstep"}', values: 1x10}
      - {series: 'coredns_cache_served_stale_total{instance="cut-off"}', values: 0+60x10}
      - {series: 'coredns_forward_healthcheck_broken_total{instance="cut-off"}', values: 0+60x10}
      - {series: 'coredns_proxy_healthcheck_failures_total{instance="cut-off",to="10.0.0.1:53"}', values: 0+60x10}
      - {series: 'coredns_build_info{instance="servfail",revision="doorstep"}', values: 1x10}
      - {series: 'coredns_cache_served_stale_total{instance="servfail"}', values: 0+60x10}
      - {series: 'coredns_proxy_request_duration_seconds_count{instance="servfail",rcode="SERVFAIL"}', values: 0+60x10}
      - {series: 'coredns_proxy_request_duration_seconds_count{instance="servfail",rcode="NOERROR"}', values: 0+30x10}
      - {series: 'coredns_build_info{instance="well",revision="doorstep"}', values: 1x10}
      - {series: 'coredns_cache_served_stale_total{instance="well"}', values: 0+60x10}
      - {series: 'coredns_forward_healthcheck_broken_total{instance="well"}', values: 3x10}
      - {series: 'coredns_proxy_request_duration_seconds_count{instance="well",rcode="SERVFAIL"}', values: 0+1x10}
      - {series: 'coredns_proxy_request_duration_seconds_count{instance="well",rcode="NOERROR"}', values: 0+60x10}
      - {series: 'coredns_build_info{instance="coredns",revision="51e11f1"}', values: 1x10}
      - {series: 'coredns_cache_served_stale_total{instance="coredns"}', values: 0+60x10}
      - {series: 'coredns_forward_healthcheck_broken_total{instance="coredns"}', values: 0+60x10}
      - {series: 'coredns_proxy_healthcheck_failures_total{instance="coredns",to="10.0.0.1:53"}', values: 0+60x10}
    promql_expr_test:
      - expr: *firing
        eval_time: 8m
        exp_samples:
          - {labels: '{alertname="DoorstepServingStaleAnswers",instance="cut-off"}', value: 1}
          - {labels: '{alertname="DoorstepUpstreamDown",instance="cut-off"}', value: 1}
          - {labels: '{alertname="DoorstepServingStaleAnswers",instance="servfail"}', value: 1}

  - name: a refused configuration alerts until it is corrected
    interval: 1m
    input_series:
      - {series: 'doorstep_reload_last_successful{instance="refused"}', values: 1 0x9 1x5}
      - {series: 'doorstep_reload_last_successful{instance="soon-corrected"}', values: 1x5 0 0 1x8}
    promql_expr_test:
      - {expr: *firing, eval_time: 7m, exp_samples: [{labels: '{alertname="DoorstepReloadFailed",instance="refused"}', value: 1}]}
      - {expr: *firing, eval_time: 12m, exp_samples: []}

  - name: full caches and lost log lines are told late
    interval: 1m
    input_series:
      - {series: 'doorstep_cache_budget_evictions_total{instance="evicting"}', values: 0+600x70}
      - {series: 'doorstep_cache_budget_evictions_total{instance="evicted-once"}', values: 0+600x10 6000x60}
      - {series: 'doorstep_log_dropped_lines_total{instance="unread"}', values: 0+600x70}
    promql_expr_test:
      - {expr: *firing, eval_time: 10m, exp_samples: []}
      - expr: *firing
        eval_time: 65m
        exp_samples:
          - {labels: '{alertname="DoorstepCacheBudgetFull",instance="evicting"}', value: 1}
          - {labels: '{alertname="DoorstepLosingLogLines",instance="unread"}', value: 1}
