# NXDOMAIN holds for every type, and for every name that the specification does not define.
corefile: |
  .:53 {
      ready
      kubernetes cluster.local in-addr.arpa ip6.arpa {
          pods insecure
      }
  }
steps:
  - ask:
      nothing.cluster.local SOA: &nxdomain |
        NXDOMAIN qr aa rd edns
        authority cluster.local. 5 SOA ns.dns.cluster.local. hostmaster.cluster.local. 0 7200 1800 86400 5
      nothing.shop.svc.cluster.local SOA: *nxdomain
      nowhere.svc.cluster.local SOA: *nxdomain
      http.tcp.web.shop.svc.cluster.local SRV: *nxdomain
      _http.tcp.web.shop.svc.cluster.local SRV: *nxdomain
      http._tcp.web.shop.svc.cluster.local SRV: *nxdomain
      sql.tcp.db.data.svc.cluster.local SRV: *nxdomain
      _._tcp.cart.shop.svc.cluster.local SRV: *nxdomain
      _udp.web.shop.svc.cluster.local SRV: *nxdomain
      _tcp.cart.shop.svc.cluster.local SRV: *nxdomain
      _tcp.down.data.svc.cluster.local SRV: *nxdomain
      extra.10-233-66-10.shop.pod.cluster.local A: *nxdomain
      _http._tcp.10-233-66-10.shop.pod.cluster.local A: *nxdomain
      other.dns.cluster.local A: *nxdomain
      extra.dns-version.cluster.local TXT: *nxdomain
      11.in-addr.arpa PTR: &nxdomain4 |
        NXDOMAIN qr aa rd edns
        authority in-addr.arpa. 5 SOA ns.dns.in-addr.arpa. hostmaster.in-addr.arpa. 0 7200 1800 86400 5
      99.233.10.in-addr.arpa PTR: *nxdomain4
      203.in-addr.arpa PTR: *nxdomain4
      010.in-addr.arpa PTR: *nxdomain4
      0.10.1.233.10.in-addr.arpa PTR: *nxdomain4
      10.233.1.99.in-addr.arpa SOA: *nxdomain4
      web.shop.svc.in-addr.arpa A: *nxdomain4
      e.f.ip6.arpa PTR: &nxdomain6 |
        NXDOMAIN qr aa rd edns
        authority ip6.arpa. 5 SOA ns.dns.ip6.arpa. hostmaster.ip6.arpa. 0 7200 1800 86400 5
      0.ip6.arpa PTR: *nxdomain6
