---
# The node has no image with Ansible, so the pod borrows one from the machine, read-only. It gets no kubeconfig.
- hosts: localhost
  gather_facts: false
  tasks:
    - kubeplay.core.k8s:
        namespace: "{{ ns }}"
        definition:
          - {apiVersion: v1, kind: ServiceAccount, metadata: {name: deployer}}
          - apiVersion: rbac.authorization.k8s.io/v1
            kind: RoleBinding
            metadata: {name: deployer}
            roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
            subjects: [{kind: ServiceAccount, name: deployer, namespace: "{{ ns }}"}]
          - apiVersion: v1
            kind: Pod
            metadata: {name: controller}
            spec:
              serviceAccountName: deployer
              restartPolicy: Never
              containers:
                - name: ansible
                  image: registry.test/python:1
                  command: ["{{ toolset }}/bin/ansible-playbook", /user/project/web-app.yml]
                  args: [-e, "app_namespace={{ ns }} app_replicas=1"]
                  env:
                    - {name: LC_ALL, value: C.UTF-8}
                    - {name: ANSIBLE_COLLECTIONS_PATH, value: /user/.ansible/collections}
                  volumeMounts:
                    - {name: user, mountPath: /user, readOnly: true}
                    - {name: ansible, mountPath: "{{ toolset }}", readOnly: true}
                    - {name: libraries, mountPath: "{{ libraries }}", readOnly: true}
                    - {name: locale, mountPath: /usr/lib/locale, readOnly: true}
              volumes:
                - {name: user, hostPath: {path: "{{ user_home }}"}}
                - {name: ansible, hostPath: {path: "{{ toolset }}"}}
                - {name: libraries, hostPath: {path: "{{ libraries }}"}}
                - {name: locale, hostPath: {path: /usr/lib/locale}}

    - kubeplay.core.k8s_info: {kind: Pod, name: controller, namespace: "{{ ns }}"}
      register: pod
      until: pod.resources[0].status.phase in ['Succeeded', 'Failed']
      retries: 240
      delay: 1

    - kubeplay.core.k8s_log: {name: controller, namespace: "{{ ns }}"}
      register: said

    - ansible.builtin.debug: {var: said.log_lines}
      failed_when: pod.resources[0].status.phase != 'Succeeded'
