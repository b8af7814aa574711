clusterDomain: cluster.local
imagePullSecrets: []

# A Prometheus Operator PodMonitor for each enabled role.
podMonitor:
  enabled: false
  labels: {}

# The cache on every node, in place of node-cache.
nodeCache:
  enabled: true
  image:
    repository: doorstep
    # Default: the chart's appVersion.
    tag: ""
    pullPolicy: IfNotPresent
  # The DaemonSet's name and selector. Set both to take the place of one that exists.
  name: ""
  selectorLabels: {}

  # The addresses that pods ask, of either family. Probes use the first.
  localIPs: [169.254.25.10]
  # Where cluster names go. The first of these that is set counts; with none, it is the chart's own cluster DNS if
  # that is enabled, and else the Service kube-dns.
  upstream:
    addresses: []
    # The cluster DNS pods' labels. The chart makes a Service for them, so that localIPs may hold kube-dns's address.
    selector: {}
    # A Service in the release's namespace.
    service: ""

  # Answer AAAA queries with no records, on a cluster without IPv6.
  suppressAAAA: false
  # Directives for every zone.
  extraConfig: ""
  # A server block each. Add your own, or set one to null.
  #   names        Default: clusterDomain for `cluster`, and else the key.
  #   forward      Default: the upstream above, over TCP.
  #   cache        The longest TTL, in seconds. Default: 30.
  #   denialCache  The same for denials. Default: as `cache`.
  #   extraConfig  Directives for this zone. `cache`, `errors`, `loadbalance`, `loop` or `reload`, here or above,
  #                replaces the block's own.
  zones:
    cluster:
      denialCache: 5
      extraConfig: ""
    in-addr.arpa:
      extraConfig: ""
    ip6.arpa:
      extraConfig: ""
    root:
      names: [.]
      forward: [/etc/resolv.conf]
      extraConfig: ""
  # Further files beside the Corefile, in /etc/coredns.
  files: {}

  healthPort: 9254
  metricsPort: 9253
  # The host folder in which a new pod meets the old one. Default: /run/ and the DaemonSet's name.
  handoverPath: ""
  # How many nodes are upgraded at a time.
  maxSurge: 20%
  extraArgs: []
  env: []
  resources:
    requests: {cpu: 25m, memory: 20Mi}
    limits: {memory: 200Mi}
  priorityClassName: system-node-critical
  nodeSelector:
    kubernetes.io/os: linux
  tolerations:
    - operator: Exists
  affinity: {}
  podLabels: {}
  podAnnotations: {}

# The server for the cluster's own names, in place of CoreDNS.
clusterDNS:
  enabled: false
  image:
    repository: doorstep-cluster
    tag: ""
    pullPolicy: IfNotPresent
  # The Deployment's name and selector. Set both to take the place of one that exists.
  name: ""
  selectorLabels: {}
  # null leaves the number to an autoscaler.
  replicas: 2
  service:
    name: ""
    # kubelet's clusterDNS setting must name this address, or else the node cache's.
    clusterIP: ""

  # Options of the `kubernetes` directive.
  kubernetes: |
    pods insecure
    fallthrough in-addr.arpa ip6.arpa
  # As for the node cache, but `forward` has no default. `root` is the block that answers cluster names.
  extraConfig: ""
  zones:
    root:
      names: [.]
      forward: [/etc/resolv.conf]
      extraConfig: ""
  files: {}

  metricsPort: 9153
  extraArgs: []
  env: []
  resources:
    requests: {cpu: 100m, memory: 40Mi}
    limits: {memory: 300Mi}
  priorityClassName: system-cluster-critical
  nodeSelector:
    kubernetes.io/os: linux
  tolerations:
    - {key: CriticalAddonsOnly, operator: Exists}
    - {key: node-role.kubernetes.io/control-plane, effect: NoSchedule}
  affinity: {}
  podLabels: {}
  podAnnotations: {}
