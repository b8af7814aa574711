coredns_manifests: [stock.yml.j2]
nodelocaldns_manifests: [stock.yml.j2]
