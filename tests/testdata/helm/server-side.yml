- name: Server-side apply is asked for, kept, and does no harm
  hosts: localhost
  gather_facts: false
  vars_files: [../../playbooks/helm/vars/objects.yml]
  vars:
    chart: "{{ lookup('env', 'HOME') }}/given"
    hook: "{apiVersion: v1, kind: ConfigMap, metadata: {generateName: hook-, annotations: {helm.sh/hook: 'pre-install,pre-delete', helm.sh/hook-delete-policy: hook-succeeded}}}"
    objects: ["{{ settings }}", "{{ hook }}", "{{ lamp | combine({'metadata': {'name': 'of-the-chart'}}) | to_json }}"]
    live: "{{ lookup('kubernetes.core.k8s', kind='ConfigMap', namespace=ns, resource_name='web') }}"
    helm_writes: "{{ live.metadata.managedFields | selectattr('manager', '==', 'helm') | map(attribute='operation') | list }}"
  module_defaults:
    group/kubeplay.core.helm: {name: web, namespace: "{{ ns }}"}
    kubeplay.core.helm: {chart_ref: "{{ chart }}"}
  tasks:
    - name: Copy the chart
      ansible.builtin.copy: {src: "{{ given }}/", dest: "{{ chart }}", mode: preserve}
    - name: Make its crds folder
      ansible.builtin.file: {path: "{{ chart }}/crds", state: directory, mode: "0700"}
    - name: Give it a CRD
      ansible.builtin.copy: {content: "{{ lamps | to_json }}", dest: "{{ chart }}/crds/lamps.json", mode: "0600"}
    - name: Check mode passes before the CRD exists
      kubeplay.core.helm: {values: {objects: "{{ objects }}"}}
      check_mode: true
    - name: Another release installs the CRD and one of its kind, and labels the namespace
      kubeplay.core.helm:
        name: base
        server_side: "true"
        take_ownership: true
        values:
          objects:
            - "{{ lamp | to_json }}"
            - "{apiVersion: v1, kind: Namespace, metadata: {name: {{ ns }}, labels: {pod-security.kubernetes.io/warn: baseline}}}"
    - name: Make the chart's CRD an older one
      ansible.builtin.replace: {path: "{{ chart }}/crds/lamps.json", regexp: ', "x-kubernetes-preserve-unknown-fields": true', replace: ""}
      register: older
      failed_when: older is not changed

    - name: Install on the server
      kubeplay.core.helm: {force_conflicts: true, create_namespace: true, values: {objects: "{{ objects }}"}}
    - name: Upgrade, without saying how
      kubeplay.core.helm: {values: {objects: "{{ objects }}", colour: blue}}
    - name: It kept its method, and left the CRD and the namespace alone
      ansible.builtin.assert:
        that:
          - helm_writes == ['Apply']
          - lookup('kubernetes.core.k8s', kind='CustomResourceDefinition', resource_name=lamps.metadata.name).spec.versions == lamps.spec.versions
          - "'pod-security.kubernetes.io/warn' in lookup('kubernetes.core.k8s', kind='Namespace', resource_name=ns).metadata.labels"

    - name: Edit a field
      kubeplay.core.k8s: &edit {kind: ConfigMap, name: web, namespace: "{{ ns }}", definition: {data: {colour: green}}}
    - name: An upgrade and its preview name the ways out
      kubeplay.core.helm: {values: {objects: "{{ objects }}", colour: pink}}
      check_mode: "{{ item }}"
      loop: [true, false]
      register: conflict
      failed_when: "'force_conflicts: true' not in conflict.msg or 'server_side: false' not in conflict.msg or conflict.changed == item"
    - name: So does a rollback
      kubeplay.core.helm_rollback: {revision: 1}
      register: conflict
      failed_when: "'force_conflicts: true' not in conflict.msg"
    - name: Take the first way
      kubeplay.core.helm_rollback: {revision: 1, force_conflicts: true}
      failed_when: live.data.colour != 'red' or helm_writes != ['Apply']
    - name: Edit the field again
      kubeplay.core.k8s: *edit
    - name: Take the second way
      kubeplay.core.helm_rollback: {revision: 2, server_side: "false"}
      failed_when: live.data.colour != 'blue' or 'Update' not in helm_writes
    - name: On a client-side release force_conflicts does no harm
      kubeplay.core.helm: {values: {objects: "{{ objects }}", colour: pink}, force_conflicts: true}
    - name: It can move back to the server, in check mode too
      kubeplay.core.helm: {values: {objects: "{{ objects }}", colour: grey}, server_side: "true"}
      check_mode: "{{ item }}"
      loop: [true, false]
    - name: It has moved
      ansible.builtin.assert:
        that: live.data.colour == 'grey' and helm_writes == ['Apply']

    - name: Helm 4's wait also judges a custom resource
      kubeplay.core.helm:
        wait: true
        wait_strategy: watcher
        timeout: 2s
        values:
          objects:
            - "{{ hook }}"
            - "{{ lamp | combine({'metadata': {'name': 'dark'}, 'status': {'conditions': [{'type': 'Ready', 'status': 'False'}]}}) | to_json }}"
      register: watched
      failed_when: "'dark' not in watched.msg"
    - name: Uninstall
      kubeplay.core.helm: {state: absent}
    - name: The hooks with generated names were removed, as their policy says
      ansible.builtin.assert:
        that: query('kubernetes.core.k8s', kind='ConfigMap', namespace=ns) | selectattr('metadata.generateName', 'defined') | list == []

    - name: A chart may hold the namespace that is created for it
      kubeplay.core.helm:
        namespace: "{{ ns }}-own"
        create_namespace: true
        values: {objects: ["{apiVersion: v1, kind: Namespace, metadata: {name: {{ ns }}-own, labels: {team: shop}}}"]}
    - name: It has the chart's label
      ansible.builtin.assert:
        that: lookup('kubernetes.core.k8s', kind='Namespace', resource_name=ns ~ '-own').metadata.labels.team == 'shop'
    - name: Clean up
      kubeplay.core.k8s: {definition: ["{{ lamps }}", {kind: Namespace, metadata: {name: "{{ ns }}-own"}}], state: absent}
