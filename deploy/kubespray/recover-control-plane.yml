# Kubespray's recover-control-plane.yml, with the DNS objects from `doorstep render`. See docs/kubespray.md.
- name: Render the DNS objects
  ansible.builtin.import_playbook: render.yml

- name: Run Kubespray
  ansible.builtin.import_playbook: "{{ kubespray_dir | default('.') | realpath }}/recover-control-plane.yml"
