- name: A plan lists drift without an option
  hosts: localhost
  gather_facts: false
  vars_files: [../../playbooks/helm/vars/objects.yml, shop.yml]
  vars:
    objects: ["{{ settings }}", "{{ dropped }}", "{{ desk }}"]
    aside:
      - "{{ lamp | combine({'metadata': {'name': 'floor'}}) | to_json }}"
      - "{apiVersion: v1, kind: ConfigMap, metadata: {name: moved}}"
      - "{apiVersion: v1, kind: Secret, metadata: {name: filled}, type: kubernetes.io/tls, data: {tls.crt: '', tls.key: ''}}"
      - >-
        {apiVersion: batch/v1, kind: Job, metadata: {name: expired}, spec: {ttlSecondsAfterFinished: 0, parallelism: 0,
        template: {spec: {restartPolicy: Never, containers: [{name: none, image: none}]}}}}
  module_defaults:
    kubeplay.core.helm: {name: web, namespace: "{{ ns }}", chart_ref: "{{ chart }}", values: {objects: "{{ objects }}"}}
    kubeplay.core.k8s: {namespace: "{{ ns }}"}
  tasks:
    - name: Install for real
      kubeplay.core.helm:
      check_mode: false
    - name: Install a second release
      kubeplay.core.helm: {name: aside, values: {objects: "{{ aside }}"}}
      check_mode: false
    - name: Do to it what controllers and another release would
      kubeplay.core.k8s: "{{ item }}"
      check_mode: false
      loop:
        - {api_version: batch/v1, kind: Job, name: expired, state: absent, wait: true}
        - definition:
            - {kind: Secret, metadata: {name: filled}, stringData: {tls.crt: dummy, tls.key: dummy}}
            - {kind: ConfigMap, metadata: {name: moved, annotations: {meta.helm.sh/release-name: other}}}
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
      kubeplay.core.k8s: {definition: "{{ lamps }}", state: absent, wait: true}
      check_mode: false
    - name: Plan the second release, whose custom kind is gone, in each way
      kubeplay.core.helm: {name: aside, values: {objects: "{{ aside }}"}, drift: "{{ item or omit }}"}
      loop: ["", report, correct]
      register: gone
    - name: Save the results
      ansible.builtin.copy:
        dest: "{{ results }}"
        mode: "0600"
        content: >-
          {{ dict(reader=[reader], same=same.results, upgrade=upgrade.results[:1], correct=upgrade.results[1:2],
          corrected=upgrade.results[2:], gone=gone.results[:1], reported=gone.results[1:2], restored=gone.results[2:]) | to_json }}
      check_mode: false
