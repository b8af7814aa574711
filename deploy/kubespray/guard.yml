# Stops Kubespray from putting its stock DNS objects back. Copy it to group_vars/k8s_cluster/doorstep-guard.yml.
#
# Ansible evaluates ansible_async_dir before each task. Here it keeps its default value, except in an unwrapped play
# that downloads images or applies DNS. So reset.yml and remove-node.yml work as they are.
ansible_async_dir: >-
  {{ '~/.ansible_async'
     if ansible_role_names | default([]) | select('search', '(^|[./])(download|kubernetes-apps/ansible)$') | list == []
        or hostvars[ansible_play_hosts_all[0]].doorstep_wrapped is defined
     else undef(hint="This cluster's DNS is rendered by Doorstep, and this run would replace it with Kubespray's own."
                     ~ " Run the playbook of the same name in Doorstep's deploy/kubespray.") }}
