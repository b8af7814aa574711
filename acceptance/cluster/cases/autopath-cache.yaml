# Through the cache, a walk for one pod never becomes the answer for another, in either order.
# Nor is it done for a pod whose address is its node's, which a node cache shares, or whose search path is its own.
before:
  - apply:
      - Pod: shop/node-cache
        spec: {hostNetwork: true, containers: &containers [{name: main, image: none}]}
        status: {phase: Running, podIP: 192.168.7.2}
      - Pod: shop/own-path
        spec: {dnsConfig: {searches: [corp.example]}, containers: *containers}
        status: {phase: Running, podIP: 10.233.66.40}
      - Pod: shop/node-path
        spec: {dnsPolicy: Default, containers: *containers}
        status: {phase: Running, podIP: 10.233.66.41}
corefile: |
  .:53 {
      ready
      kubernetes cluster.local in-addr.arpa ip6.arpa {
          pods verified
      }
      autopath @kubernetes
      cache 5 {
          keepttl
      }
      forward . /etc/resolv.conf
  }
steps:
  - ask:
      www.partner.example.shop.svc.cluster.local A from=10.233.67.1: &nxdomain |
        NXDOMAIN qr aa rd edns
        authority cluster.local. 5 SOA ns.dns.cluster.local. hostmaster.cluster.local. 0 7200 1800 86400 5
      www.partner.example.shop.svc.cluster.local A from=10.233.66.10: |
        NOERROR qr rd ra edns
        answer www.partner.example.shop.svc.cluster.local. 5 CNAME www.partner.example.
        answer www.partner.example. 5 A 198.51.100.10
      www.partner.example.shop.svc.cluster.local A tcp from=10.233.67.1: *nxdomain
      www.partner.example.shop.svc.cluster.local A: *nxdomain
      www.partner.example.shop.svc.cluster.local A tcp from=10.233.66.10: |  # A hit has AA, as in CoreDNS.
        NOERROR qr aa rd ra edns
        answer www.partner.example.shop.svc.cluster.local. 5 CNAME www.partner.example.
        answer www.partner.example. 5 A 198.51.100.10
      www.partner.example.shop.svc.cluster.local A from=192.168.7.2: *nxdomain
      www.partner.example.shop.svc.cluster.local A from=10.233.66.40: *nxdomain
      www.partner.example.shop.svc.cluster.local A from=10.233.66.41: *nxdomain
      www.partner.example.lab.svc.cluster.local A from=192.168.7.1: *nxdomain
      www.partner.example.data.svc.cluster.local A from=192.168.7.1: *nxdomain
