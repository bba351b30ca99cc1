# since: 1.25
- name: A release is written as Helm 3 writes it
  hosts: localhost
  gather_facts: false
  vars_files: [vars/objects.yml]
  vars:
    hook: !unsafe |
      apiVersion: v1
      kind: ConfigMap
      metadata:
        generateName: hook-
        labels: {hook: "yes"}
        annotations: {helm.sh/hook: "pre-install,pre-upgrade,pre-delete,post-delete", helm.sh/hook-delete-policy: hook-failed}
  module_defaults:
    kubernetes.core.helm: {name: web, namespace: "{{ ns }}", chart_ref: "{{ given }}"}
    group/kubernetes.core.k8s: {namespace: "{{ ns }}"}
  tags: ["differs:helm-result"]
  tasks:
    - name: Install an untidy chart
      kubernetes.core.helm: {values: {objects: ["{{ settings }}", "{{ untidy }}", "{{ hook }}"]}}
    - name: Edit its objects, and make two that it will adopt
      kubernetes.core.k8s:
        definition:
          - {kind: ConfigMap, metadata: {name: web}, data: {colour: green}}
          - {kind: Deployment, metadata: {name: web}, spec: {replicas: 1}}
          - "{{ lamps }}"
          - {kind: Secret, metadata: {name: adopted}, stringData: {colour: green}}
          - "{{ lamp | combine({'spec': {'colour': 'green'}}) }}"
    - name: Upgrade it to another strategy, and adopt them
      kubernetes.core.helm:
        take_ownership: true
        values: &upgraded
          colour: blue
          strategy: {type: Recreate, rollingUpdate: null}
          objects:
            - "{{ settings }}"
            - "{{ untidy }}"
            - "{{ hook }}"
            - "{{ lamp | to_json }}"
            - "{apiVersion: v1, kind: Secret, metadata: {name: adopted}, stringData: {colour: red}}"
    - name: The chart's values won
      vars:
        web: "{{ lookup('kubernetes.core.k8s', kind='Deployment', namespace=ns, resource_name='web') }}"
      ansible.builtin.assert:
        that:
          - "web.spec.replicas == 0 and web.spec.strategy == {'type': 'Recreate'}"
          - lookup('kubernetes.core.k8s', kind='ConfigMap', namespace=ns, resource_name='web').data.colour == 'blue'
          - lookup('kubernetes.core.k8s', kind='Secret', namespace=ns, resource_name='adopted').data.colour | b64decode == 'red'
          - lookup('kubernetes.core.k8s', api_version=lamp.apiVersion, kind='Lamp', namespace=ns, resource_name='desk').spec.colour == 'red'

    - name: Edit an object again
      kubernetes.core.k8s: {kind: ConfigMap, name: web, definition: {data: {colour: green}}}
    - name: Force the same chart and values, stray field and all
      kubernetes.core.helm: {values: *upgraded, force: true}
      register: forced
    - name: Read it back
      kubernetes.core.k8s_info: {kind: ConfigMap, name: web}
      register: restored
    - name: Uninstall
      kubernetes.core.helm: {state: absent}
    - name: The edit was undone, and each hook ran under a name of its own
      ansible.builtin.assert:
        that:
          - forced is changed and forced.status.revision == '3' and restored.resources[0].data.colour == 'blue'
          - query('kubernetes.core.k8s', kind='ConfigMap', namespace=ns, label_selector='hook') | length == 5
    - name: Remove the CRD
      kubernetes.core.k8s: {definition: "{{ lamps }}", state: absent}
