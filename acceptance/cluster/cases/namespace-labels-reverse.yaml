# What `namespace_labels` hides has no PTR record either, and is not named as the zone's server.
corefile: |
  .:53 {
      ready
      kubernetes cluster.local in-addr.arpa ip6.arpa {
          namespace_labels team=retail
      }
  }
steps:
  - ask:
      10.233.1.10 PTR: |
        NOERROR qr aa rd edns
        answer 10.1.233.10.in-addr.arpa. 5 PTR web.shop.svc.cluster.local.
      10.233.3.10 PTR: &nxdomain4 |
        NXDOMAIN qr aa rd edns
        authority in-addr.arpa. 5 SOA ns.dns.in-addr.arpa. hostmaster.in-addr.arpa. 0 7200 1800 86400 5
      10.233.67.2 PTR: *nxdomain4
      3.233.10.in-addr.arpa PTR: *nxdomain4
      cluster.local NS: |
        NOERROR qr aa rd edns
        answer cluster.local. 5 NS ns.dns.cluster.local.
        additional ns.dns.cluster.local. 5 A 10.233.0.3
