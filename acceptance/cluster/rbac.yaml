# All that the server may do: the rights that Kubespray grants to CoreDNS.
- ServiceAccount: kube-system/coredns
- ClusterRole: system:coredns
  rules:
    - {apiGroups: [""], resources: [endpoints, services, pods, namespaces], verbs: [list, watch]}
    - {apiGroups: [""], resources: [nodes], verbs: [get]}
    - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch]}
- ClusterRoleBinding: system:coredns
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:coredns"}
  subjects: [{kind: ServiceAccount, namespace: kube-system, name: coredns}, {kind: User, name: dns}]
