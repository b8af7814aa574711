# Kubespray's upgrade-cluster.yml, with the DNS objects from `doorstep render`. See docs/kubespray.md.
- name: Render the DNS objects
  ansible.builtin.import_playbook: render.yml

- name: Run Kubespray
  ansible.builtin.import_playbook: "{{ kubespray_dir | default('.') | realpath }}/upgrade-cluster.yml"
