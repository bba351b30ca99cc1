- name: Under --check, a release fails where a real run would, and later tasks see its CRDs
  hosts: localhost
  gather_facts: false
  vars:
    nightly: "{apiVersion: {{ group }}/v2, kind: Backup, metadata: {name: nightly}, encrypt: true}"
    later: "{apiVersion: later.test/v1, kind: Later, metadata: {name: later}}"
    unused: "{apiVersion: {{ group }}/v1, kind: Unused, metadata: {name: unused}}"
    templated: "{{ lookup('file', charts ~ '/old/charts/c/crds/crd.yaml') }}"
    hook: "{apiVersion: v1, kind: ConfigMap, metadata: {name: hook, annotations: {helm.sh/hook: pre-install}}}"
    claim: >-
      {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data},
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}}
    job: >-
      {apiVersion: batch/v1, kind: Job, metadata: {name: own},
      spec: {template: {spec: {restartPolicy: Never, containers: [{name: own, image: registry.test/busybox:1}]}}}}
    failures:
      - {objects: ["{{ later }}", "{{ job }}", "{{ hook }}"], says: no matches for kind "Later", remedy: install its CRD first}
      - {objects: ["{{ templated }}", "{{ unused }}"], says: no matches for kind "Unused", remedy: move the CRD to the crds directory}
      - {objects: ["{{ claim }}"], says: maximum storage usage, remedy: ""}
      - {objects: ["{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {clusterIP: None}}"], says: "quota: none", remedy: ""}
  module_defaults:
    kubeplay.core.helm: {name: op, namespace: "{{ ns }}", chart_ref: "{{ charts }}/plain"}
  tasks:
    - name: Limit the size of claims, and allow no Service
      kubeplay.core.k8s:
        namespace: "{{ ns }}"
        definition:
          - {kind: LimitRange, metadata: {name: small}, spec: {limits: [{type: PersistentVolumeClaim, max: {storage: 1Gi}}]}}
          - {kind: ResourceQuota, metadata: {name: none}, spec: {hard: {services: "0"}}}
      check_mode: false
    - name: Give the quota its status, without waiting for its controller
      kubeplay.core.k8s:
        namespace: "{{ ns }}"
        subresource: status
        definition: {kind: ResourceQuota, metadata: {name: none}, status: {hard: {services: "0"}, used: {services: "0"}}}
      check_mode: false
    - name: Install the old chart
      kubeplay.core.helm: {chart_ref: "{{ charts }}/old"}
      check_mode: false
    - name: These previews fail with the cause
      kubeplay.core.helm: {name: failing, values: {objects: "{{ item.objects }}"}}
      loop: "{{ failures }}"
      register: failing
      failed_when: item.says not in failing.msg | default('') or item.remedy not in failing.msg or failing is changed
    - name: A missing namespace is unknown, since a command may create it
      kubeplay.core.helm: {name: failing, values: {objects: ["{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: {{ ns }}-not}}"]}}
      register: doubtful
      failed_when: doubtful is failed or 'may create what it lacks' not in doubtful.unknown | join
    - name: The real runs of the failed previews fail too, since Helm needs every kind before it runs a hook
      kubeplay.core.helm: {name: real, values: {objects: "{{ item.objects }}"}, atomic: true}
      loop: "{{ failures }}"
      check_mode: false
      register: real
      failed_when: item.says not in real.msg | default('')
    - name: Install a custom resource
      kubeplay.core.helm:
        name: orphan
        chart_ref: "{{ charts }}/old"
        values: {c: {enabled: true}, objects: ["{{ unused }}"]}
      check_mode: false
    - name: Delete its CRD
      kubeplay.core.k8s: {kind: CustomResourceDefinition, name: "unuseds.{{ group }}", state: absent, wait: true}
      check_mode: false
    - name: Its drift is corrected only together with the CRD
      kubeplay.core.helm:
        name: orphan
        chart_ref: "{{ charts }}/old"
        values: {c: {enabled: true}, objects: ["{{ unused }}"]}
        drift: correct
        crds: "{{ item }}"
      loop: [install, update]
      check_mode: true
      register: orphan
      failed_when: >-
        (item == 'install' and ('no matches for kind' not in orphan.msg | default('') or '(missing)' not in orphan.warnings | join)) or
        (item == 'update' and orphan.changes | map(attribute='kind') | list != ['CustomResourceDefinition', 'Unused'])
    - name: A hook may let an object pass
      kubeplay.core.helm: {name: hooked, values: {objects: ["{{ claim }}", "{{ hook }}"]}}
      check_mode: true
      register: hooked
      failed_when: hooked is failed or "the release's hooks may let it pass" not in hooked.unknown | join
    - name: Upgrade the CRDs, twice
      kubeplay.core.helm: {chart_ref: "{{ charts }}/new", crds: update, values: {objects: ["{{ nightly }}"]}}
      loop: [true, false]
      register: upgrade
      failed_when: upgrade is failed or upgrade is changed != item or upgrade.warnings is defined
    - name: A later task has the new schema
      kubeplay.core.k8s:
        definition: {apiVersion: "{{ group }}/v1", kind: Backup, metadata: {name: weekly, namespace: "{{ ns }}"}, encrypt: true}
      register: weekly
      failed_when: weekly is failed or not weekly.result.encrypt
    - name: After a custom resource, an operator may install a kind or let an object pass
      kubeplay.core.helm: {name: operated, values: {objects: ["{{ later }}", "{{ claim | replace('data}', 'more}') }}"]}}
      register: operated
      failed_when: >-
        operated is failed or operated.unknown | length != 2 or 'needs the kind Later.later.test' not in operated.unknown | join or
        'earlier changes may let it pass' not in operated.unknown | join
    - name: Save the results
      ansible.builtin.copy:
        dest: "{{ results }}"
        mode: "0600"
        content: "{{ dict(upgrade=upgrade.results[:1], again=upgrade.results[1:]) | to_json }}"
      check_mode: false
      diff: false
