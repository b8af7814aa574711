# `zonal` narrows a headless Service to a topology zone.
corefile: |
  .:53 {
      ready
      kubernetes cluster.local in-addr.arpa ip6.arpa {
          zonal
      }
  }
steps:
  - apply:
      - EndpointSlice: data/unused-1
        service: unused
        ports: [{name: sql, port: 5432}]
        endpoints:
          - {addresses: [10.233.83.1], zone: West-2a}
          - {addresses: [10.233.83.2], zone: corp.example}
          - {addresses: [10.233.83.3]}
  - ask:
      west-2a.pin._zone.unused.data.svc.cluster.local A: |
        NOERROR qr aa rd edns
        answer west-2a.pin._zone.unused.data.svc.cluster.local. 5 A 10.233.83.1
      corp.example.prefer._zone.unused.data.svc.cluster.local A: |
        NOERROR qr aa rd edns
        answer corp.example.prefer._zone.unused.data.svc.cluster.local. 5 A 10.233.83.2
      east.prefer._zone.unused.data.svc.cluster.local A: |
        NOERROR qr aa rd edns
        answer east.prefer._zone.unused.data.svc.cluster.local. 5 A 10.233.83.1
        answer east.prefer._zone.unused.data.svc.cluster.local. 5 A 10.233.83.2
        answer east.prefer._zone.unused.data.svc.cluster.local. 5 A 10.233.83.3
      west-2a.pin._zone.unused.data.svc.cluster.local SRV: |
        NOERROR qr aa rd edns
        answer west-2a.pin._zone.unused.data.svc.cluster.local. 5 SRV 0 100 5432 10-233-83-1.unused.data.svc.cluster.local.
        additional 10-233-83-1.unused.data.svc.cluster.local. 5 A 10.233.83.1
      east.pin._zone.unused.data.svc.cluster.local A: &nodata |
        NOERROR qr aa rd edns
        authority cluster.local. 5 SOA ns.dns.cluster.local. hostmaster.cluster.local. 0 7200 1800 86400 5
      west-2a.pin._zone.unused.data.svc.cluster.local TXT: *nodata
      pin._zone.unused.data.svc.cluster.local A: *nodata
      _zone.unused.data.svc.cluster.local A: *nodata
      west-2a.near._zone.unused.data.svc.cluster.local A: &nxdomain |
        NXDOMAIN qr aa rd edns
        authority cluster.local. 5 SOA ns.dns.cluster.local. hostmaster.cluster.local. 0 7200 1800 86400 5
      west-2a.pin._zone.web.shop.svc.cluster.local A: *nxdomain
      west-2a.pin._zone.partner.shop.svc.cluster.local A: *nxdomain
      west-2a.pin._zone.nothing.data.svc.cluster.local A: *nxdomain
