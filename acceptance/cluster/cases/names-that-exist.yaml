# A name with records of other types, or with names below it, is NODATA (RFC 8020). CoreDNS says NXDOMAIN.
corefile: |
  .:53 {
      ready
      kubernetes cluster.local in-addr.arpa ip6.arpa {
          pods insecure
      }
  }
steps:
  - ask:
      cluster.local TXT: &nodata |
        NOERROR qr aa rd edns
        authority cluster.local. 5 SOA ns.dns.cluster.local. hostmaster.cluster.local. 0 7200 1800 86400 5
      svc.cluster.local TXT: *nodata
      shop.svc.cluster.local TXT: *nodata
      shop.pod.cluster.local TXT: *nodata
      dns-version.cluster.local A: *nodata
      dns.cluster.local A: *nodata
      ns.dns.cluster.local TXT: *nodata
      _tcp.web.shop.svc.cluster.local SRV: *nodata
      _tcp.web.shop.svc.cluster.local A: *nodata
      _udp.db.data.svc.cluster.local SRV: *nodata
      in-addr.arpa PTR: &nodata4 |
        NOERROR qr aa rd edns
        authority in-addr.arpa. 5 SOA ns.dns.in-addr.arpa. hostmaster.in-addr.arpa. 0 7200 1800 86400 5
      10.in-addr.arpa PTR: *nodata4
      1.233.10.in-addr.arpa PTR: *nodata4
      67.233.10.in-addr.arpa NS: *nodata4
      10.1.233.10.in-addr.arpa A: *nodata4
      d.f.ip6.arpa PTR: &nodata6 |
        NOERROR qr aa rd edns
        authority ip6.arpa. 5 SOA ns.dns.ip6.arpa. hostmaster.ip6.arpa. 0 7200 1800 86400 5
      3.3.2.0.0.0.d.f.ip6.arpa NS: *nodata6
      CLUSTER.LOCAL NS: |
        NOERROR qr aa rd edns
        answer cluster.local. 5 NS coredns.kube-system.svc.cluster.local.
        additional coredns.kube-system.svc.cluster.local. 5 A 10.233.0.3
      in-addr.arpa NS: |
        NOERROR qr aa rd edns
        answer in-addr.arpa. 5 NS coredns.kube-system.svc.cluster.local.
        additional coredns.kube-system.svc.cluster.local. 5 A 10.233.0.3
