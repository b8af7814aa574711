# The token that the server started with is void when it next connects.
corefile: |
  .:53 {
      ready
      kubernetes cluster.local in-addr.arpa ip6.arpa
  }
steps:
  - token: rotated
  - api: unreachable
  - apply: [{Service: lab/late, spec: {clusterIPs: [10.233.9.40], ports: [{port: 80}]}}]
  - pause: 11  # The apiserver remembers a good token for 10 s.
  - api: up
  - ask:
      late.lab.svc.cluster.local A: |
        NOERROR qr aa rd edns
        answer late.lab.svc.cluster.local. 5 A 10.233.9.40
