# A `multicluster` zone serves ServiceImports and their slices, and none of the cluster's own Services.
before:
  - apply:
      - CustomResourceDefinition: serviceimports.multicluster.x-k8s.io
        spec:
          group: multicluster.x-k8s.io
          scope: Namespaced
          names: {plural: serviceimports, kind: ServiceImport}
          versions:
            - name: v1alpha1
              served: true
              storage: true
              schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
      - ClusterRole: imports
        rules: [{apiGroups: [multicluster.x-k8s.io], resources: [serviceimports], verbs: [list, watch]}]
      - ClusterRoleBinding: imports
        roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: imports}
        subjects: [{kind: ServiceAccount, namespace: kube-system, name: coredns}]
  - pause: 3  # Until the new kind is served.
  - apply:
      - {ServiceImport: shop/till, spec: {type: ClusterSetIP, ips: [10.42.0.1], ports: [{name: dns, protocol: UDP, port: 53}]}}
corefile: |
  .:53 {
      ready
      kubernetes cluster.local clusterset.local {
          multicluster clusterset.local
      }
  }
steps:
  - apply:
      - {ServiceImport: data/db, spec: {type: Headless, ports: [{name: sql, port: 5432}]}}
      - EndpointSlice: data/db-east
        labels: {multicluster.kubernetes.io/service-name: db, multicluster.kubernetes.io/source-cluster: east}
        ports: [{name: sql, port: 5432}]
        endpoints: [{addresses: [10.244.0.1], hostname: db-0}]
  - ask:
      till.shop.svc.clusterset.local A: |
        NOERROR qr aa rd edns
        answer till.shop.svc.clusterset.local. 5 A 10.42.0.1
      db.data.svc.clusterset.local A: |
        NOERROR qr aa rd edns
        answer db.data.svc.clusterset.local. 5 A 10.244.0.1
      db-0.east.db.data.svc.clusterset.local A: |
        NOERROR qr aa rd edns
        answer db-0.east.db.data.svc.clusterset.local. 5 A 10.244.0.1
      db.data.svc.cluster.local A: |
        NOERROR qr aa rd edns
        answer db.data.svc.cluster.local. 5 A 10.233.67.1
        answer db.data.svc.cluster.local. 5 A 10.233.67.2
      _dns._udp.till.shop.svc.clusterset.local SRV: |
        NOERROR qr aa rd edns
        answer _dns._udp.till.shop.svc.clusterset.local. 5 SRV 0 100 53 till.shop.svc.clusterset.local.
        additional till.shop.svc.clusterset.local. 5 A 10.42.0.1
      _sql._tcp.db.data.svc.clusterset.local SRV: |
        NOERROR qr aa rd edns
        answer _sql._tcp.db.data.svc.clusterset.local. 5 SRV 0 100 5432 db-0.east.db.data.svc.clusterset.local.
        additional db-0.east.db.data.svc.clusterset.local. 5 A 10.244.0.1
      east.db.data.svc.clusterset.local A: &set-nodata |
        NOERROR qr aa rd edns
        authority clusterset.local. 5 SOA ns.dns.clusterset.local. hostmaster.clusterset.local. 0 7200 1800 86400 5
      till.shop.svc.cluster.local A: &nxdomain |
        NXDOMAIN qr aa rd edns
        authority cluster.local. 5 SOA ns.dns.cluster.local. hostmaster.cluster.local. 0 7200 1800 86400 5
      web.shop.svc.clusterset.local A: &set-nxdomain |
        NXDOMAIN qr aa rd edns
        authority clusterset.local. 5 SOA ns.dns.clusterset.local. hostmaster.clusterset.local. 0 7200 1800 86400 5
      db-0.west.db.data.svc.clusterset.local A: *set-nxdomain
      db-0.db.data.svc.clusterset.local A: *set-nxdomain
  - delete: [ServiceImport: data/db]
  - ask:
      db.data.svc.clusterset.local A: *set-nxdomain
