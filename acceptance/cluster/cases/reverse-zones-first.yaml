# A reverse zone never becomes the domain of a PTR record.
corefile: |
  .:53 {
      ready
      kubernetes in-addr.arpa ip6.arpa cluster.local
      k8s_external 203.0.113.0/24 ext.example
  }
steps:
  - ask:
      10.233.1.10 PTR: |
        NOERROR qr aa rd edns
        answer 10.1.233.10.in-addr.arpa. 5 PTR web.shop.svc.cluster.local.
      203.0.113.20 PTR: |
        NOERROR qr aa rd edns
        answer 20.113.0.203.in-addr.arpa. 5 PTR gate.shop.ext.example.
