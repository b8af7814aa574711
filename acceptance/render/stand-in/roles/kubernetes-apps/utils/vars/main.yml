kubectl_apply_stdin: "{{ kubectl }} apply --filename=-"
