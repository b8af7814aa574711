# A reload loses no answer: not with the API away, and not if the new settings cannot reach it.
corefile: |
  .:53 {
      ready
      prometheus :9153
      kubernetes cluster.local
  }
steps:
  - api: unreachable
  - reload: |
      .:53 {
          prometheus :9153
          kubernetes cluster.local {
              ttl 9
          }
      }
  - ask:
      web.shop.svc.cluster.local A: &web |
        NOERROR qr aa rd edns
        answer web.shop.svc.cluster.local. 9 A 10.233.1.10
  - api: up
  - reload: |
      .:53 {
          prometheus :9153
          kubernetes cluster.local {
              kubeconfig mistyped
          }
      }
  - ask:
      METRIC coredns_reload_failed_total: "1"
      web.shop.svc.cluster.local A: *web
  - reload: |
      .:53 {
          kubernetes cluster.local {
              namespaces lab
          }
      }
  - ask:
      web.shop.svc.cluster.local A: |
        NXDOMAIN qr aa rd edns
        authority cluster.local. 5 SOA ns.dns.cluster.local. hostmaster.cluster.local. 0 7200 1800 86400 5
