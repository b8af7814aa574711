# Other directives can tell which pod asks, unless pods of several namespaces have its address.
corefile: |
  .:53 {
      ready
      metadata
      template IN TXT who.example {
          answer "{{ .Name }} 5 IN TXT {{ .Meta `kubernetes/client-namespace` }}/{{ .Meta `kubernetes/client-pod-name` }}/{{ .Meta `kubernetes/client-label/expose` }}"
      }
      kubernetes cluster.local {
          pods verified
      }
  }
steps:
  - ask:
      who.example TXT from=10.233.66.10: |
        NOERROR qr aa rd edns
        answer who.example. 5 TXT "shop/web-6d4f-abcde/yes"
      who.example TXT from=10.233.67.1: |
        NOERROR qr aa rd edns
        answer who.example. 5 TXT "data/db-pod-0/"
      who.example TXT from=192.168.7.1: |
        NOERROR qr aa rd edns
        answer who.example. 5 TXT "//"
