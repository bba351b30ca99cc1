# needs: pods
- name: A wait ends when the workload is ready
  hosts: localhost
  gather_facts: false
  vars_files: [vars/pods.yml]
  module_defaults:
    group/kubernetes.core.k8s: {namespace: "{{ ns }}", wait: true, wait_sleep: 1}
  tasks:
    - name: Create a Deployment and a DaemonSet
      kubernetes.core.k8s:
        definition:
          - {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: "{{ workload_spec }}"}
          - {apiVersion: apps/v1, kind: DaemonSet, metadata: {name: web}, spec: "{{ workload_spec }}"}
      vars: {app: web, container: "{{ sleeps }}"}
      register: created

    - name: Wait again, with nothing to change
      kubernetes.core.k8s: {kind: Deployment, name: web}
      register: again

    - name: Read the pods once they are ready
      kubernetes.core.k8s_info: {kind: Pod, label_selectors: [app=web]}
      register: pods

    - name: Check mode does not wait
      kubernetes.core.k8s: {kind: Deployment, name: web, wait_timeout: 1, definition: {spec: "{{ workload_spec }}"}}
      vars: {app: web, container: "{{ unpullable }}"}
      check_mode: true
      register: checked

    - name: Pause the Deployment, and wait for a condition that is Unknown
      kubernetes.core.k8s:
        kind: Deployment
        name: web
        definition: {spec: {paused: true}}
        wait_condition: {type: Progressing, status: Unknown, reason: DeploymentPaused}
      register: paused

    - name: Scale it to nothing
      kubernetes.core.k8s: {kind: Deployment, name: web, definition: {spec: {replicas: 0}}}
      register: emptied

    - name: A DaemonSet that wants no pods is ready, and so is a claim that is not bound
      kubernetes.core.k8s:
        definition:
          - {apiVersion: apps/v1, kind: DaemonSet, metadata: {name: web}, spec: {template: {spec: {nodeSelector: {no-such: node}}}}}
          - kind: PersistentVolumeClaim
            metadata: {name: data}
            spec: {storageClassName: none, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
      register: idle

    - name: Check the results
      ansible.builtin.assert:
        that:
          - created.result.results[0].result.status.availableReplicas == 1
          - created.result.results[1].result.status.numberReady >= 1
          - again is not changed and again.duration is integer
          - pods.resources | length >= 2
          - checked is changed
          - paused.result.status.conditions | selectattr('status', 'eq', 'Unknown') | list | length == 1
          - "'replicas' not in emptied.result.status"
          - idle.result.results[0].result.status.desiredNumberScheduled == 0
          - idle.result.results[1].result.status.phase == 'Pending'
