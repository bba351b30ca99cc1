# Writes status, a mapping or its YAML, to the object at path. The incumbent has no subresource option, so this uses no module of either.
- name: Write the status, as a controller would
  vars:
    kubeconfig: "{{ lookup('file', lookup('env', 'KUBECONFIG')) | from_yaml }}"
  ansible.builtin.uri:
    url: "{{ kubeconfig.clusters[0].cluster.server }}/apis/{{ path }}/status"
    method: PATCH
    headers: {Authorization: "Bearer {{ kubeconfig.users[0].user.token }}", Content-Type: application/merge-patch+json}
    body: "{{ {'status': status | from_yaml if status is string else status} | to_json }}"
    validate_certs: false
    use_proxy: false
