# `pods verified` knows every address of a pod.
corefile: |
  .:53 {
      ready
      kubernetes cluster.local in-addr.arpa ip6.arpa {
          pods verified
      }
  }
steps:
  - apply:
      - Pod: lab/both
        status: {phase: Running, podIP: 10.233.80.5, podIPs: [{ip: 10.233.80.5}, {ip: "fd00:64::5"}]}
  - ask:
      10-233-80-5.lab.pod.cluster.local A: |
        NOERROR qr aa rd edns
        answer 10-233-80-5.lab.pod.cluster.local. 5 A 10.233.80.5
      fd00-64--5.lab.pod.cluster.local AAAA: |
        NOERROR qr aa rd edns
        answer fd00-64--5.lab.pod.cluster.local. 5 AAAA fd00:64::5
      fd00-64--5.shop.pod.cluster.local AAAA: &nxdomain |
        NXDOMAIN qr aa rd edns
        authority cluster.local. 5 SOA ns.dns.cluster.local. hostmaster.cluster.local. 0 7200 1800 86400 5
