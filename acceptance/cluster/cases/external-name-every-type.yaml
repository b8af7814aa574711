# An ExternalName is a CNAME for every type, and the end of the chain gives the response code (RFC 6604).
corefile: |
  .:53 {
      ready
      kubernetes cluster.local in-addr.arpa ip6.arpa
      forward . /etc/resolv.conf
  }
steps:
  - apply:
      - {Service: lab/four, spec: {type: ExternalName, externalName: web.shop.svc.cluster.local}}
      - {Service: lab/dangling, spec: {type: ExternalName, externalName: nothing.shop.svc.cluster.local}}
      - {Service: lab/gone, spec: {type: ExternalName, externalName: nothing.partner.example}}
      - {Service: lab/relay, spec: {type: ExternalName, externalName: partner.shop.svc.cluster.local}}
  - ask:
      partner.shop.svc.cluster.local TXT: |
        NOERROR qr aa rd edns
        answer partner.shop.svc.cluster.local. 5 CNAME www.partner.example.
      partner.shop.svc.cluster.local MX: |
        NOERROR qr aa rd edns
        answer partner.shop.svc.cluster.local. 5 CNAME www.partner.example.
      partner.shop.svc.cluster.local SRV: |
        NOERROR qr aa rd edns
        answer partner.shop.svc.cluster.local. 5 CNAME www.partner.example.
      partner.shop.svc.cluster.local HTTPS: |
        NOERROR qr aa rd edns
        answer partner.shop.svc.cluster.local. 5 CNAME www.partner.example.
      four.lab.svc.cluster.local AAAA: |
        NOERROR qr aa rd edns
        answer four.lab.svc.cluster.local. 5 CNAME web.shop.svc.cluster.local.
        authority cluster.local. 5 SOA ns.dns.cluster.local. hostmaster.cluster.local. 0 7200 1800 86400 5
      store.shop.svc.cluster.local SRV: |
        NOERROR qr aa rd edns
        answer store.shop.svc.cluster.local. 5 CNAME both.shop.svc.cluster.local.
        answer both.shop.svc.cluster.local. 5 SRV 0 50 9000 both.shop.svc.cluster.local.
        additional both.shop.svc.cluster.local. 5 A 10.233.1.14
        additional both.shop.svc.cluster.local. 5 AAAA fd00:233::14
      dangling.lab.svc.cluster.local A: |
        NXDOMAIN qr aa rd edns
        answer dangling.lab.svc.cluster.local. 5 CNAME nothing.shop.svc.cluster.local.
        authority cluster.local. 5 SOA ns.dns.cluster.local. hostmaster.cluster.local. 0 7200 1800 86400 5
      gone.lab.svc.cluster.local A: |
        NXDOMAIN qr aa rd edns
        answer gone.lab.svc.cluster.local. 5 CNAME nothing.partner.example.
        authority . 20 SOA ns.upstream.example. admin.upstream.example. 0 60 60 60 20
      gone.lab.svc.cluster.local CNAME: |
        NOERROR qr aa rd edns
        answer gone.lab.svc.cluster.local. 5 CNAME nothing.partner.example.
      relay.lab.svc.cluster.local A: |
        NOERROR qr aa rd edns
        answer relay.lab.svc.cluster.local. 5 CNAME partner.shop.svc.cluster.local.
        answer partner.shop.svc.cluster.local. 5 CNAME www.partner.example.
        answer www.partner.example. 25 A 198.51.100.10
