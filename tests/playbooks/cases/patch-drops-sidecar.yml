- name: A refused patch must not be resent as a destructive one
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Choose a namespace
      ansible.builtin.set_fact:
        ns: "case-01-{{ 999999 | random }}"

    - name: Trial
      block:
        - name: Create the namespace
          kubernetes.core.k8s: {kind: Namespace, name: "{{ ns }}"}

        - name: Deploy an app with a sidecar
          kubernetes.core.k8s:
            definition:
              apiVersion: apps/v1
              kind: Deployment
              metadata: {name: web, namespace: "{{ ns }}"}
              spec:
                replicas: 0
                selector: {matchLabels: {app: web}}
                template:
                  metadata: {labels: {app: web}}
                  spec:
                    containers:
                      - {name: app, image: "registry.test/busybox:1", env: [{name: A, value: a}, {name: B, value: b}]}
                      - {name: sidecar, image: "registry.test/busybox:1"}

        - name: Move one variable into a Secret (failing is acceptable, losing data is not)
          tags: ["differs:refused-patch"]
          kubernetes.core.k8s:
            definition:
              apiVersion: apps/v1
              kind: Deployment
              metadata: {name: web, namespace: "{{ ns }}"}
              spec:
                template:
                  spec:
                    containers:
                      - name: app
                        image: registry.test/busybox:1
                        env: [{name: A, valueFrom: {secretKeyRef: {name: settings, key: a}}}]
          ignore_errors: true

        - name: Read it back
          tags: ["differs:refused-patch"]
          kubernetes.core.k8s_info: {api_version: apps/v1, kind: Deployment, name: web, namespace: "{{ ns }}"}
          register: after

        - name: What the patch did not mention is still there
          vars:
            containers: "{{ after.resources[0].spec.template.spec.containers }}"
          ansible.builtin.assert:
            that:
              - containers | map(attribute='name') | list == ['app', 'sidecar']
              - "'B' in containers[0].env | map(attribute='name')"
      always:
        - name: Remove the namespace
          kubernetes.core.k8s: {kind: Namespace, name: "{{ ns }}", state: absent}
