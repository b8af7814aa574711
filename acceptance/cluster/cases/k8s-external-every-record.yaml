# The `ttl` of `k8s_external` reaches all its records, and only the names that it documents exist.
corefile: |
  .:53 {
      ready
      kubernetes cluster.local
      k8s_external ext.example {
          ttl 60
      }
      forward . /etc/resolv.conf
  }
steps:
  - ask:
      _smtp._tcp.mail.shop.ext.example SRV: |
        NOERROR qr aa rd edns
        answer _smtp._tcp.mail.shop.ext.example. 60 SRV 0 50 25 mail.shop.ext.example.
        additional mail.shop.ext.example. 60 A 203.0.113.25
        additional mail.shop.ext.example. 60 A 203.0.113.26
      cloud.shop.ext.example A: |
        NOERROR qr aa rd edns
        answer cloud.shop.ext.example. 60 CNAME lb-7.cloud.example.
        answer lb-7.cloud.example. 23 A 203.0.113.70
      cloud.shop.ext.example CNAME: |
        NOERROR qr aa rd edns
        answer cloud.shop.ext.example. 60 CNAME lb-7.cloud.example.
      _https._tcp.cloud.shop.ext.example SRV: |
        NOERROR qr aa rd edns
        answer _https._tcp.cloud.shop.ext.example. 60 SRV 0 100 443 lb-7.cloud.example.
        additional lb-7.cloud.example. 23 A 203.0.113.70
      _tcp.gate.shop.ext.example SRV: &outside-nodata |
        NOERROR qr aa rd edns
        authority ext.example. 60 SOA ns1.dns.ext.example. hostmaster.dns.ext.example. 0 7200 1800 86400 60
      extra.gate.shop.ext.example A: &outside-nxdomain |
        NXDOMAIN qr aa rd edns
        authority ext.example. 60 SOA ns1.dns.ext.example. hostmaster.dns.ext.example. 0 7200 1800 86400 60
      https.tcp.gate.shop.ext.example SRV: *outside-nxdomain
