- name: Drift is reported and corrected
  hosts: localhost
  gather_facts: false
  vars_files: [../../playbooks/helm/vars/objects.yml]
  vars:
    secret: "{apiVersion: v1, kind: Secret, metadata: {name: web}, stringData: {word: first-dummy-word}}"
    values: {tidy: "{{ server_side == 'true' }}", objects: ["{{ settings }}", "{{ untidy }}", "{{ secret }}", "{{ lamp | to_json }}"]}
    live: "{{ lookup('kubernetes.core.k8s', kind='Deployment', namespace=ns, resource_name='web') }}"
  module_defaults:
    kubeplay.core.helm: {name: web, namespace: "{{ ns }}", chart_ref: "{{ given }}", values: "{{ values }}"}
    kubeplay.core.k8s: {namespace: "{{ ns }}"}
  tasks:
    - name: Make a custom kind
      kubeplay.core.k8s: {definition: "{{ lamps }}", wait_for: condition=Established}
    - name: Install
      kubeplay.core.helm: {server_side: "{{ server_side }}", drift: correct}
    - name: Set fields that the chart does not
      kubeplay.core.k8s:
        definition:
          - {kind: ConfigMap, metadata: {name: web, labels: {team: shop}}, data: {more: text}}
          - kind: Deployment
            metadata: {name: web}
            spec: {template: {metadata: {annotations: {restarted: today}}, spec: {containers: [{name: sidecar, image: none}]}}}
          - "{{ lamp | combine({'spec': {'watts': 40}}) }}"
    - name: That is no drift
      kubeplay.core.helm: {drift: correct}
      register: clean
      failed_when: clean is failed or clean is changed or clean.drift != []

    - name: Change fields that it does set
      kubeplay.core.k8s:
        definition:
          - {kind: Deployment, metadata: {name: web}, spec: {replicas: 1}}
          - {kind: Secret, metadata: {name: web}, stringData: {word: second-dummy-word}}
          - "{{ lamp | combine({'spec': {'colour': 'green'}}) }}"
    - name: Remove an object
      kubeplay.core.k8s: {kind: ConfigMap, name: web, state: absent}
    - name: Run without drift
      kubeplay.core.helm:
      register: plain
    - name: Report, preview the correction, and correct twice
      kubeplay.core.helm: {drift: "{{ 'report' if item == 'report' else 'correct' }}", wait: true}
      check_mode: "{{ item == 'check' }}"
      diff: true
      loop: [report, check, first, second]
      register: drifted
    - name: Each saw the same drift, until it was corrected with no new revision
      vars:
        found: "{{ dict(drifted.results[0].drift | map(attribute='kind') | zip(drifted.results[0].drift)) }}"
      ansible.builtin.assert:
        that:
          - plain is not changed and plain.drift is undefined
          - drifted.results | map(attribute='changed') | list == [false, true, true, false]
          - drifted.results | map(attribute='drift') | map('length') | list == [4, 4, 4, 0]
          - drifted.results[3].status.revision == '1'
          - found.ConfigMap.missing and not found.Lamp.missing
          - "found.Deployment.before == {'spec': {'replicas': 1}} and found.Deployment.after == {'spec': {'replicas': 0}}"
          - "found.Lamp.after == {'spec': {'colour': 'red'}}"
          - "'-  replicas: 1' in drifted.results[0].diff.prepared and 'word: ' in drifted.results[0].diff.prepared"
          - "('first-dummy-word' | b64encode) not in [found, drifted.results[0].diff] | to_json"
          - live.spec.replicas == 0 and live.spec.template.spec.containers | length == 2

    - name: Drift again
      kubeplay.core.k8s: {definition: "{{ lamp | combine({'spec': {'colour': 'green'}}) }}"}
    - name: An upgrade corrects too
      kubeplay.core.helm: {drift: correct, values: "{{ values | combine({'colour': 'blue'}) }}"}
      loop: [1, 2]
      register: upgraded
    - name: So the run after it has nothing to do
      ansible.builtin.assert:
        that: upgraded.results | map(attribute='changed') | list == [true, false]
    - name: Remove the CRD
      kubeplay.core.k8s: {definition: "{{ lamps }}", state: absent}
