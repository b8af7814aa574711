# Every worker sees a change.
corefile: |
  .:53 {
      ready
      kubernetes cluster.local in-addr.arpa ip6.arpa
      multisocket 4
  }
steps:
  - apply: [{Service: lab/late, spec: {clusterIPs: [10.233.9.40], ports: [{port: 80}]}}]
  - ask:
      late.lab.svc.cluster.local A from=10.233.90.1: |
        NOERROR qr aa rd edns
        answer late.lab.svc.cluster.local. 5 A 10.233.9.40
      late.lab.svc.cluster.local A from=10.233.90.2: |
        NOERROR qr aa rd edns
        answer late.lab.svc.cluster.local. 5 A 10.233.9.40
      late.lab.svc.cluster.local A from=10.233.90.3: |
        NOERROR qr aa rd edns
        answer late.lab.svc.cluster.local. 5 A 10.233.9.40
      late.lab.svc.cluster.local A from=10.233.90.4: |
        NOERROR qr aa rd edns
        answer late.lab.svc.cluster.local. 5 A 10.233.9.40
      late.lab.svc.cluster.local A from=10.233.90.5: |
        NOERROR qr aa rd edns
        answer late.lab.svc.cluster.local. 5 A 10.233.9.40
      late.lab.svc.cluster.local A from=10.233.90.6: |
        NOERROR qr aa rd edns
        answer late.lab.svc.cluster.local. 5 A 10.233.9.40
      late.lab.svc.cluster.local A from=10.233.90.7: |
        NOERROR qr aa rd edns
        answer late.lab.svc.cluster.local. 5 A 10.233.9.40
      late.lab.svc.cluster.local A from=10.233.90.8: |
        NOERROR qr aa rd edns
        answer late.lab.svc.cluster.local. 5 A 10.233.9.40
