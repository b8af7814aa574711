# Stands in for each of Kubespray's playbooks, whose other roles would set up a machine.
- hosts: all
  gather_facts: false
  tags: always
  tasks:
    - ansible.builtin.group_by: {key: k8s_cluster}
    - name: Give the facts that Kubespray's table of downloads needs
      ansible.builtin.set_fact: {system: Linux, architecture: x86_64, cacheable: true}

- hosts: k8s_cluster
  gather_facts: false
  any_errors_fatal: true
  roles:
    - kubespray_defaults
    - {role: download, when: false}
  tasks:
    - name: Note the images that the download role would pull
      ansible.builtin.copy:
        dest: "{{ notes }}/{{ inventory_hostname }}.json"
        content: "{{ downloads.values() | selectattr('container', 'defined') | list | to_json }}"
      tags: download

- hosts: kube_control_plane
  gather_facts: false
  roles:
    - kubespray_defaults
    - apps
