nodelocaldns_version: 1.26.4
downloads:
  per_host: {enabled: true, container: true, repo: "example.test/{{ inventory_hostname }}", tag: "1", groups: [k8s_cluster]}
