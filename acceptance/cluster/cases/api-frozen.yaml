# The connections to the apiserver stay open, but nothing arrives on them any more.
corefile: |
  .:53 {
      ready
      kubernetes cluster.local in-addr.arpa ip6.arpa
  }
steps:
  - pause: 0.3
  - api: frozen
  - apply: [{Service: lab/late, spec: {clusterIPs: [10.233.9.40], ports: [{port: 80}]}}]
  - ask:
      web.shop.svc.cluster.local A: |
        NOERROR qr aa rd edns
        answer web.shop.svc.cluster.local. 5 A 10.233.1.10
      late.lab.svc.cluster.local A: |
        NOERROR qr aa rd edns
        answer late.lab.svc.cluster.local. 5 A 10.233.9.40
