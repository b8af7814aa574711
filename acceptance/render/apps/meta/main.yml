# As in Kubespray, the DNS role is only a dependency of the role that a play names.
dependencies: [kubernetes-apps/utils, kubernetes-apps/ansible]
