# What Kubespray 2.32 gives the DNS variables, and the defaults of Doorstep's own. A variable that is unset by default
# is listed in `unset`. The inventory outranks `defaults`, but not `fixed`, nor `secondary` in CoreDNS's second set.
fixed:
  kube_major_version: "{{ (kube_version | string).split('.')[:-1] | join('.') }}"
  kube_service_subnets: >-
    {{ (([kube_service_addresses] if ipv4_stack else [])
        + ([kube_service_addresses_ipv6] if ipv6_stack or not ipv4_stack else [])) | join(',') }}

secondary:
  coredns_ordinal_suffix: -secondary

defaults:
  dns_mode: coredns
  deploy_coredns: true
  enable_dns_autoscaler: true
  enable_nodelocaldns: true
  enable_nodelocaldns_secondary: false

  cluster_name: cluster.local
  dns_domain: "{{ cluster_name }}"
  old_dns_domains: []
  searchdomains: []
  remove_default_searchdomains: false
  ipv4_stack: true
  ipv6_stack: "{{ enable_dual_stack_networks | default(false) }}"
  kube_service_addresses: 10.233.0.0/18
  kube_service_addresses_ipv6: fd85:ee78:d8a6:8607::1000/116
  skydns_server: "{{ kube_service_subnets.split(',')[0] | nthhost(3) }}"
  skydns_server_secondary: "{{ kube_service_subnets.split(',')[0] | nthhost(4) }}"
  manual_dns_server: ""
  upstream_dns_servers: []

  nodelocaldns_ip: 169.254.25.10
  nodelocaldns_health_port: 9254
  nodelocaldns_second_health_port: 9256
  nodelocaldns_prometheus_port: 9253
  nodelocaldns_secondary_prometheus_port: 9255
  nodelocaldns_bind_metrics_host_ip: false
  nodelocaldns_secondary_skew_seconds: 5
  nodelocaldns_suppress_aaaa: false
  nodelocaldns_ds_nodeselector: &linux {kubernetes.io/os: linux}
  nodelocaldns_cpu_requests: 100m
  nodelocaldns_memory_requests: 70Mi
  nodelocaldns_memory_limit: 200Mi
  doorstep_pod_monitor: false

  coredns_default_zone_cache_block: cache 30
  enable_coredns_reverse_dns_lookups: true
  enable_coredns_k8s_endpoint_pod_names: false
  enable_coredns_k8s_external: false
  coredns_k8s_external_zone: k8s_external.local
  coredns_svc_name: coredns
  coredns_ordinal_suffix: ""
  coredns_replicas: 2
  coredns_pod_disruption_budget: false
  coredns_pod_disruption_budget_max_unavailable: 30%
  coredns_deployment_nodeselector: *linux
  coredns_affinity:
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 100
          podAffinityTerm:
            topologyKey: kubernetes.io/hostname
            labelSelector: {matchExpressions: [{key: k8s-app, operator: In, values: [kube-dns]}]}
  dns_cpu_requests: 100m
  dns_memory_requests: 70Mi
  dns_memory_limit: 300Mi

  dns_min_replicas: "{{ groups.k8s_cluster[:2] | length }}"
  dns_nodes_per_replica: 16
  dns_cores_per_replica: 256
  dns_prevent_single_point_failure: "{{ dns_min_replicas | int > 1 }}"
  dns_autoscaler_cpu_requests: 20m
  dns_autoscaler_memory_requests: 10Mi
  dns_autoscaler_deployment_nodeselector: *linux
  dns_autoscaler_affinity: {}

  kube_image_repo: registry.k8s.io
  kube_version: 1.36.4
  k8s_image_pull_policy: IfNotPresent
  coredns_supported_versions: {"1.36": 1.14.2, "1.35": 1.12.4, "1.34": 1.12.1}
  coredns_version: "{{ coredns_supported_versions[kube_major_version] }}"
  coredns_image_repo: "{{ kube_image_repo }}/{{ 'coredns' if coredns_version is version('1.7.1', '<') else 'coredns/coredns' }}"
  coredns_image_tag: "{% if coredns_version is version('1.7.1', '>=') %}v{% endif %}{{ coredns_version }}"
  nodelocaldns_version: 1.25.0
  nodelocaldns_image_repo: "{{ kube_image_repo }}/dns/k8s-dns-node-cache"
  nodelocaldns_image_tag: "{{ nodelocaldns_version }}"
  dnsautoscaler_version: 1.8.8
  dnsautoscaler_image_repo: "{{ kube_image_repo }}/cpa/cluster-proportional-autoscaler"
  dnsautoscaler_image_tag: "v{{ dnsautoscaler_version }}"

  # No DNS object reads these, but a hook or dns_etchosts may.
  kube_pods_subnet: 10.233.64.0/18
  kube_pods_subnet_ipv6: fd85:ee78:d8a6:8607::1:0000/112
  kube_network_plugin: calico
  kube_proxy_mode: ipvs
  container_manager: containerd
  resolvconf_mode: host_resolvconf
  kube_apiserver_ip: "{{ kube_service_subnets.split(',')[0] | nthhost(1) }}"
  loadbalancer_apiserver_localhost: "{{ loadbalancer_apiserver is undefined }}"
  apiserver_loadbalancer_domain_name: "{{ 'localhost' if loadbalancer_apiserver_localhost else loadbalancer_apiserver.address }}"

unset:
  ? coredns_additional_configs
  ? coredns_additional_error_config
  ? coredns_external_zones
  ? coredns_kubernetes_extra_domains
  ? coredns_kubernetes_extra_opts
  ? coredns_rewrite_block
  ? dns_autoscaler_extra_tolerations
  ? dns_cpu_limit
  ? dns_etchosts
  ? dns_extra_tolerations
  ? dns_upstream_forward_extra_opts
  ? doorstep_cluster_image
  ? doorstep_image
  ? doorstep_pod_monitor_labels
  ? nodelocaldns_additional_configs
  ? nodelocaldns_cluster_zone_additional_configs
  ? nodelocaldns_external_zones
