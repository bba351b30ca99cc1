- name: A plan lists drift without an option
  hosts: localhost
  gather_facts: false
  vars_files: [../../playbooks/helm/vars/objects.yml, shop.yml]
  vars:
    objects: ["{{ settings }}", "{{ dropped }}", "{{ desk }}"]
  module_defaults:
    kubeplay.core.helm: {name: web, namespace: "{{ ns }}", chart_ref: "{{ chart }}", values: {objects: "{{ objects }}"}}
    kubeplay.core.k8s: {namespace: "{{ ns }}"}
  tasks:
    - name: Install for real
      kubeplay.core.helm:
      check_mode: false
    - name: Edit two objects, remove the third, and let a user read
      kubeplay.core.k8s: "{{ item }}"
      check_mode: false
      loop:
        - {kind: ConfigMap, name: dropped, state: absent}
        - definition:
            - {kind: ConfigMap, metadata: {name: web}, data: {colour: green}}
            - "{{ lamp | combine({'spec': {'colour': 'green'}}) }}"
            - {kind: Role, metadata: {name: read}, rules: [{apiGroups: ["*"], resources: ["*"], verbs: [get, list]}]}
            - {kind: RoleBinding, metadata: {name: read}, roleRef: {kind: Role, name: read}, subjects: [{kind: User, name: "{{ ns }}"}]}
    - name: Plan as that user
      kubeplay.core.helm:
      environment: {HELM_KUBEASUSER: "{{ ns }}"}
      register: reader
    - name: Plan with no upgrade, with and without the option
      kubeplay.core.helm: {drift: "{{ item or omit }}"}
      loop: ["", report]
      register: same
    - name: Plan an upgrade, which leaves a custom resource's drift, and then correct that twice
      kubeplay.core.helm: {values: {objects: "{{ objects }}", colour: blue}, drift: "{{ item or omit }}"}
      loop: ["", correct, correct]
      register: upgrade
    - name: Leave no CRD
      kubeplay.core.k8s: {definition: "{{ lamps }}", state: absent}
      check_mode: false
    - name: Save the results
      ansible.builtin.copy:
        dest: "{{ results }}"
        mode: "0600"
        content: >-
          {{ dict(reader=[reader], same=same.results, upgrade=upgrade.results[:1], correct=upgrade.results[1:2],
          corrected=upgrade.results[2:]) | to_json }}
      check_mode: false
