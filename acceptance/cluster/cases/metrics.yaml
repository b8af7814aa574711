# CoreDNS's series, with its labels. A slice counts once its Service is known and it says when its cause happened.
corefile: |
  .:53 {
      ready
      kubernetes cluster.local in-addr.arpa ip6.arpa {
          pods verified
      }
      autopath @kubernetes
      prometheus :9153
  }
steps:
  - apply:
      - EndpointSlice: data/unused-1
        service: unused
        annotations: &cause {endpoints.kubernetes.io/last-change-trigger-time: "2020-01-02T03:04:05.678Z"}
        endpoints: [{addresses: [10.233.83.1]}]
      - {EndpointSlice: shop/cart-1, service: cart, annotations: *cause, endpoints: [{addresses: [10.233.83.2]}]}
      - {EndpointSlice: shop/cart-2, service: cart, endpoints: [{addresses: [10.233.83.3]}]}
  - ask:
      'METRIC coredns_kubernetes_dns_programming_duration_seconds_count{service_kind="headless_with_selector"}': "1"
      'METRIC coredns_kubernetes_dns_programming_duration_seconds_count{service_kind="cluster_ip"}': "1"
      'METRIC coredns_kubernetes_dns_programming_duration_seconds_bucket{service_kind="cluster_ip",le="524.288"}': "0"
      'METRIC coredns_kubernetes_rest_client_requests_total{code="200",host="10.233.0.1:443",method="GET"}': "8"
      'METRIC coredns_kubernetes_rest_client_request_duration_seconds_count{host="10.233.0.1:443",verb="GET"}': "4"
      'METRIC coredns_kubernetes_rest_client_rate_limiter_duration_seconds_count{host="10.233.0.1:443",verb="GET"}': "4"
  - ask:
      web.shop.svc.cluster.local A from=10.233.66.10: |
        NOERROR qr aa rd edns
        answer web.shop.svc.cluster.local. 5 A 10.233.1.10
      'METRIC coredns_autopath_success_total{server="dns://:53"}': "1"
