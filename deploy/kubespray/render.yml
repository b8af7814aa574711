# Renders and checks the DNS objects, and has the plays that follow apply them in place of Kubespray's own.
# It connects to no host. Import it ahead of any playbook of Kubespray's.
- name: Render the DNS objects with Doorstep
  hosts: all
  gather_facts: false
  become: false
  run_once: true
  any_errors_fatal: true
  tags: always
  roles:
    - role: "{{ kubespray_dir | default('.') | realpath }}/roles/kubespray_defaults"
  tasks:
    - name: Doorstep | Render and check
      doorstep_render:
        program: "{{ doorstep_program | default('doorstep') }}"
        inventories: "{{ doorstep_inventories | default(ansible_inventory_sources) }}"
        kubespray: "{{ kubespray_dir | default('.') | realpath }}"
      register: doorstep_rendered

    # set_fact outranks the role's own lists. Kubespray reads these files as Jinja, so each only names the rendered
    # text, which Ansible does not evaluate again.
    - name: Doorstep | Point Kubespray at the results
      ansible.builtin.set_fact:
        nodelocaldns_manifests: ["{{ playbook_dir }}/templates/cache.yml.j2"]
        coredns_manifests: ["{{ playbook_dir }}/templates/coredns.yml.j2"]
        doorstep_wrapped: true

    - name: Doorstep | Add its images to Kubespray's downloads
      ansible.builtin.include_vars: "{{ doorstep_rendered.downloads_file }}"
      when: doorstep_rendered.downloads_file is defined
