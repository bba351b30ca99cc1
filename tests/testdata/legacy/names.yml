# Written for Ansible 2.9, and valid on every later version.
- name: Modules, lookups and the filter, under each of their names
  hosts: localhost
  gather_facts: false
  vars:
    settings: {kind: ConfigMap, metadata: {name: config-map-test}, data: {hello: world}}
  tasks:
    - kubernetes.core.k8s:
        namespace: "{{ ns }}"
        wait: true
        definition:
          apiVersion: v1
          kind: Pod
          metadata: {name: old}
          spec:
            terminationGracePeriodSeconds: 0
            containers: [{name: main, image: "registry.test/python:1"}]
      register: pod

    - module_defaults: {group/k8s: {namespace: "{{ ns }}"}}
      block:
        - k8s: {kind: ConfigMap, name: plain}
          check_mode: true
          diff: true
          register: checked
        - k8s: {kind: ConfigMap, name: plain}
          register: first
        - k8s: {kind: ConfigMap, name: plain}
          register: second
        - k8s_info: {kind: ConfigMap, name: plain}
          register: found

    - community.kubernetes.k8s:
        template: {path: settings.yml.j2, variable_start_string: "[[", variable_end_string: "]]"}
      module_defaults: {community.kubernetes.k8s: {namespace: "{{ ns }}"}}
      register: templated

    - community.okd.k8s: {kind: ConfigMap, name: okd, namespace: "{{ ns }}"}
      module_defaults: {kubernetes.core.k8s_exec: {pod: not for this module}}
      register: okd

    - kubeplay.core.k8s: {kind: ConfigMap, name: bad, state: sideways}
      register: bad
      failed_when: "'sideways' not in bad.msg"

    - kubernetes.core.k8s_exec: {namespace: "{{ ns }}", pod: old, argv: [echo, full]}
      register: full

    - k8s_exec: {namespace: "{{ ns }}", pod: old, argv: [echo, short]}
      collections: [kubernetes.core]
      register: short

    - assert:
        quiet: true
        that:
          - pod is changed and pod.result.status.phase == 'Running'
          - checked is changed and checked.diff is defined
          - first is changed and second is not changed
          - found.resources | map(attribute='metadata.namespace') | list == [ns]
          - templated.result.data.sum == '42' and templated.result.data.included == ns
          - templated.result.data.kept | length == 11
          - okd is changed
          - full.stdout_lines + short.stdout_lines == ['full', 'short']
          - lookup('k8s', kind='ConfigMap', namespace=ns, resource_name='plain').metadata.name == 'plain'
          - lookup('kubernetes.core.k8s', kind='ConfigMap', namespace=ns, resource_name='okd').metadata.name == 'okd'
          - settings | kubernetes.core.k8s_config_resource_name == 'config-map-test-5khcd6g5kk'
          - settings | k8s_config_resource_name == 'config-map-test-5khcd6g5kk'

    - add_host:
        name: "{{ item }}"
        groups: pods
        ansible_connection: "{{ item }}"
        ansible_python_interpreter: python3
        ansible_kubectl_pod: old
        ansible_kubectl_namespace: "{{ ns }}"
        ansible_oc_pod: old
        ansible_oc_namespace: "{{ ns }}"
      loop: [kubectl, kubernetes.core.kubectl, kubernetes, oc]

- name: The connection, under each of its names
  hosts: pods
  gather_facts: false
  tasks:
    - raw: cat /etc/hostname
      register: said
      failed_when: said.stdout | trim != 'old'

    - when: inventory_hostname == 'kubectl'
      block:
        - copy: {content: there and back, dest: /tmp/note}
        - slurp: {src: /tmp/note}
          register: note
          failed_when: note.content | b64decode != 'there and back'
