# Outside a pod, with a client certificate and caps on the requests.
credentials: kubeconfig
corefile: |
  .:53 {
      ready
      kubernetes cluster.local in-addr.arpa ip6.arpa {
          endpoint https://10.233.0.1
          tls client.crt client.key ca.crt
          apiserver_qps 20
          apiserver_burst 1
          apiserver_max_inflight 1
      }
  }
steps:
  - apply: [{Service: lab/late, spec: {clusterIPs: [10.233.9.40], ports: [{port: 80}]}}]
  - ask:
      web.shop.svc.cluster.local A: |
        NOERROR qr aa rd edns
        answer web.shop.svc.cluster.local. 5 A 10.233.1.10
      late.lab.svc.cluster.local A: |
        NOERROR qr aa rd edns
        answer late.lab.svc.cluster.local. 5 A 10.233.9.40
