- name: A preview lists the objects that the real run then changes
  hosts: localhost
  gather_facts: false
  vars_files: [../../playbooks/helm/vars/objects.yml, shop.yml]
  vars:
    first: ["{{ settings }}", "{{ untidy }}", "{{ secret }}", "{{ kept }}", "{{ dropped }}", "{{ hook }}", "{{ desk }}", "{{ capable }}"]
    second: ["{{ settings }}", "{{ untidy }}", "{{ secret }}", "{{ hook }}", "{{ desk }}", "{{ capable }}"]
  module_defaults:
    group/kubeplay.core.helm: {name: web, namespace: "{{ shop }}"}
    kubeplay.core.helm: {chart_ref: "{{ chart }}", create_namespace: true}
    kubeplay.core.k8s: {namespace: "{{ shop }}"}
  diff: true
  tasks:
    - name: Run the steps, each in check mode and then for real
      block:
        - name: Install
          kubeplay.core.helm: {values: {objects: "{{ first }}", tidy: true}, server_side: "{{ server_side }}"}
          check_mode: "{{ item }}"
          loop: [true, false]
          register: install
        - name: Edit by hand, and make an object to adopt
          kubeplay.core.k8s:
            definition:
              - {kind: Deployment, metadata: {name: web}, spec: {replicas: 1}}
              - {kind: Secret, metadata: {name: web}, stringData: {word: second-dummy-word}}
              - "{{ lamp | combine({'spec': {'colour': 'green'}}) }}"
              - {kind: ConfigMap, metadata: {name: adopted}}
        - name: Upgrade, with two objects less
          kubeplay.core.helm: {values: {objects: "{{ second }}", tidy: true, colour: blue}, drift: correct}
          check_mode: "{{ item }}"
          loop: [true, false]
          register: upgrade
        - name: Change only a value
          kubeplay.core.helm:
            values: {objects: "{{ second }}", tidy: true, colour: blue, unused: 1}
          check_mode: "{{ item }}"
          loop: [true, false]
          register: values_only
        - name: Fail an atomic upgrade after it has changed and created an object
          kubeplay.core.helm: {values: {objects: "{{ second + [dropped, invalid] }}", tidy: true}, atomic: true}
          register: atomic
          failed_when: "'has been rolled back' not in atomic.msg"
        - name: Roll back
          kubeplay.core.helm_rollback: {revision: 1}
          check_mode: "{{ item }}"
          loop: [true, false]
          register: rollback
        - name: Adopt an object
          kubeplay.core.helm: {values: {objects: "{{ first + [adopted] }}", tidy: true}, take_ownership: true}
          check_mode: "{{ item }}"
          loop: [true, false]
          register: adopt
        - name: Fail an upgrade halfway
          kubeplay.core.helm: {values: {objects: "{{ first + [adopted, invalid] }}", tidy: true, colour: blue}}
          register: halfway
          failed_when: "'UPGRADE FAILED' not in halfway.msg"
        - name: Replace every object
          kubeplay.core.helm: {values: {objects: "{{ first + [adopted] }}", tidy: true}, force: true}
          check_mode: "{{ item }}"
          loop: [true, false]
          register: force
        - name: Remove one object, and take another out of the release
          kubeplay.core.k8s: "{{ item }}"
          loop:
            - {kind: ConfigMap, name: dropped, state: absent}
            - {kind: ConfigMap, name: adopted, definition: {metadata: {annotations: {meta.helm.sh/release-name: other}}}}
        - name: Uninstall
          kubeplay.core.helm: {state: absent}
          check_mode: "{{ item }}"
          loop: [true, false]
          register: uninstall
        - name: Save the results
          ansible.builtin.copy:
            dest: "{{ results }}"
            mode: "0600"
            content: >-
              {{ dict(install=install.results, upgrade=upgrade.results, values_only=values_only.results, atomic=[atomic],
              rollback=rollback.results, adopt=adopt.results, halfway=[halfway], force=force.results, uninstall=uninstall.results) | to_json }}
          diff: false
      always:
        - name: Leave no CRD or namespace
          kubeplay.core.k8s: {definition: ["{{ lamps }}", {kind: Namespace, metadata: {name: "{{ shop }}"}}], state: absent}
