# alone
# needs: pods
# A drain retries what a disruption budget refuses. This cordons the real node, and evicts only its own pods.
- name: A drain must wait for a disruption budget
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Trial
      block:
        - name: Deploy two replicas, one of which must stay up
          kubernetes.core.k8s:
            namespace: "{{ ns }}"
            wait: true
            wait_sleep: 1
            wait_timeout: 90
            definition:
              - apiVersion: policy/v1
                kind: PodDisruptionBudget
                metadata: {name: web}
                spec: {minAvailable: 1, selector: {matchLabels: {case: "{{ ns }}"}}}
              - apiVersion: apps/v1
                kind: Deployment
                metadata: {name: web}
                spec:
                  replicas: 2
                  selector: {matchLabels: {case: "{{ ns }}"}}
                  template:
                    metadata: {labels: {case: "{{ ns }}"}}
                    spec:
                      terminationGracePeriodSeconds: 0
                      tolerations: [{operator: Exists}]  # lets replacements start on a one-node cluster
                      containers: [{name: main, image: "registry.test/busybox:1"}]

        - name: Find the node
          kubernetes.core.k8s_info: {kind: Pod, namespace: "{{ ns }}"}
          register: pods

        - name: Drain it
          kubernetes.core.k8s_drain:
            name: "{{ pods.resources[0].spec.nodeName }}"
            pod_selectors: ["case={{ ns }}"]
            delete_options: {wait_timeout: 90, wait_sleep: 1}
          register: drained
          tags: ["differs:drain-budget"]
          ignore_errors: true

        - name: List the pods again
          kubernetes.core.k8s_info: {kind: Pod, namespace: "{{ ns }}"}
          register: after
          tags: ["differs:drain-budget"]

        - name: The drain finished
          ansible.builtin.assert:
            that:
              - drained is succeeded
              - after.resources | map(attribute='metadata.uid') | intersect(pods.resources | map(attribute='metadata.uid')) == []
      always:
        - name: Uncordon
          kubernetes.core.k8s_drain: {name: "{{ pods.resources[0].spec.nodeName }}", state: uncordon}
          when: pods.resources[0] is defined
