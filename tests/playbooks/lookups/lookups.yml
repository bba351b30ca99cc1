# smoke
- name: The lookups and the filter give what playbooks expect
  hosts: localhost
  gather_facts: false
  vars:
    known: {apiVersion: v1, kind: ConfigMap, metadata: {name: config-map-test}, data: {hello: world}}
    labelled: "{{ query('kubernetes.core.k8s', kind='ConfigMap', namespace=ns, label_selector='app=web') }}"
    one: "{{ lookup('kubernetes.core.k8s', kind='ConfigMap', namespace=ns, resource_name='one') }}"
    overlay: "{{ lookup('kubernetes.core.kustomize', dir=playbook_dir ~ '/files/overlay') }}"
  tasks:
    - name: Create objects in {{ lookup('kubernetes.core.k8s', kind='Namespace', resource_name=ns).metadata.name }}
      kubernetes.core.k8s:
        namespace: "{{ ns }}"
        definition:
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: one, labels: {app: web}}, data: {text: !unsafe "{{ 6 * 7 }}"}}
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: two, labels: {app: web}}}

    - name: Create one with a hash
      kubernetes.core.k8s: {namespace: "{{ ns }}", definition: "{{ known }}", append_hash: true}
      register: hashed

    - name: Objects are found, and their text is not evaluated
      ansible.builtin.assert:
        that:
          - labelled | map(attribute='metadata.name') | list == ['one', 'two']
          - labelled[0].kind == 'ConfigMap' and labelled[0].apiVersion == 'v1'
          - "'6 * 7' in one.data.text and '6 * 7' in labelled[0].data.text and '6 * 7' in overlay"
          - query('k8s', kind='ConfigMap', namespace=ns, field_selector='metadata.name=two') | length == 1
          - query('k8s', kind='ConfigMap', namespace=ns, resource_name='none') == []
          - query('k8s', kind='ConfigMap', resource_name='one') == []
          - query('k8s', kind='Deployment', api_version='apps/v1', namespace=ns) == []
          - lookup('k8s', src=playbook_dir ~ '/files/one.yml', namespace=ns, kind='Pod', resource_name='two') == one
          - lookup('k8s', resource_definition=one) == one
          - lookup('k8s', cluster_info='version').kubernetes.major == '1'
          - "'apps' in lookup('k8s', cluster_info='api_groups')"
          - overlay | from_yaml_all | map(attribute='kind') | list == ['ServiceAccount', 'ConfigMap', 'Secret', 'Deployment']

    - name: The filter gives the known hashes, and the name that append_hash gave
      ansible.builtin.assert:
        that:
          - known | kubernetes.core.k8s_config_resource_name == 'config-map-test-5khcd6g5kk'
          - known | kubernetes.core.k8s_config_resource_name == hashed.result.metadata.name
          - escaped | kubernetes.core.k8s_config_resource_name == 'a-kg6f44kf8f'
          - secret | k8s_config_resource_name == 'a-c8275689h4'
      vars:
        escaped: {kind: ConfigMap, metadata: {name: a}, data: {k: "<é>"}}
        secret: {kind: Secret, metadata: {name: a}, data: {k: eA==}}
