# With the API away the server listens within 6 s, forwards outside names, and denies no name of the cluster.
start_without_api: true
listens_within: 6
corefile: |
  .:53 {
      ready
      kubernetes cluster.local in-addr.arpa ip6.arpa {
          fallthrough in-addr.arpa ip6.arpa
      }
      k8s_external ext.example {
          ttl 60
      }
      forward . /etc/resolv.conf
  }
steps:
  - ask:
      GET :8181/ready: "503 kubernetes"
      www.partner.example A: |
        NOERROR qr rd ra edns
        answer www.partner.example. 25 A 198.51.100.10
      198.51.100.10 PTR: |
        NOERROR qr rd ra edns
        answer 10.100.51.198.in-addr.arpa. 28 PTR www.partner.example.
      10.233.1.10 PTR: |
        SERVFAIL qr aa rd edns
        authority in-addr.arpa. 5 SOA ns.dns.in-addr.arpa. hostmaster.in-addr.arpa. 0 7200 1800 86400 5
      gate.shop.ext.example A: |
        SERVFAIL qr aa rd edns
        authority ext.example. 60 SOA ns1.dns.ext.example. hostmaster.dns.ext.example. 0 7200 1800 86400 60
      web.shop.svc.cluster.local A: &servfail |
        SERVFAIL qr aa rd edns
        authority cluster.local. 5 SOA ns.dns.cluster.local. hostmaster.cluster.local. 0 7200 1800 86400 5
      db.data.svc.cluster.local SRV: *servfail
      shop.svc.cluster.local A: *servfail
  - api: up
  - ask:
      GET :8181/ready: "200 OK"
      web.shop.svc.cluster.local A: |
        NOERROR qr aa rd edns
        answer web.shop.svc.cluster.local. 5 A 10.233.1.10
      10.233.1.10 PTR: |
        NOERROR qr aa rd edns
        answer 10.1.233.10.in-addr.arpa. 5 PTR web.shop.svc.cluster.local.
