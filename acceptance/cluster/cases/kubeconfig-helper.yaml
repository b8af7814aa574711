# An `exec` helper that gives a client certificate.
credentials: kubeconfig
corefile: |
  .:53 {
      ready
      kubernetes cluster.local in-addr.arpa ip6.arpa {
          kubeconfig kubeconfig-stranger helper
      }
  }
steps:
  - ask:
      web.shop.svc.cluster.local A: |
        NOERROR qr aa rd edns
        answer web.shop.svc.cluster.local. 5 A 10.233.1.10
