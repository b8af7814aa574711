# What the wrappers rely on: two lists in the role's variables, whose files are read as Jinja and applied.
- name: Apply both lists
  ansible.builtin.command:
    cmd: "{{ kubectl_apply_stdin }}"
    stdin: "{{ lookup('template', item) }}"
  loop: "{{ coredns_manifests + nodelocaldns_manifests }}"
  delegate_to: "{{ groups.kube_control_plane[0] }}"
  tags: nodelocaldns
