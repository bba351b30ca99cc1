- hosts: localhost
  gather_facts: false
  module_defaults:
    kubernetes.core.k8s_info: {kind: Namespace, name: kube-system}
  tasks:
    - {kubernetes.core.k8s_info: {}, register: plain, ignore_errors: true}
    - {kubernetes.core.k8s_info: {}, become: true, register: root}
    - {kubernetes.core.k8s_info: {kubeconfig: /run/homes/root/.kube/config}, become: true, async: 120, poll: 1, register: polled}
    - kubernetes.core.k8s_info:
        request_timeout: 600
        kubeconfig:
          current-context: prompts
          contexts: [{name: prompts, context: {cluster: unused, user: prompts}}]
          clusters: [{name: unused, cluster: {server: "https://127.0.0.1:1"}}]
          users:
            - name: prompts
              user:
                exec:
                  apiVersion: client.authentication.k8s.io/v1
                  interactiveMode: IfAvailable
                  command: sh
                  args: [-c, "read code </dev/tty || read code"]
      become: true
      register: prompted
      ignore_errors: true
    - ansible.builtin.assert:
        that:
          - plain is failed and '/run/homes/deploy/.kube/config' in plain.msg
          - root.resources | length == 1
          - polled is not changed and polled.resources | length == 1
          - prompted is failed and 'no terminal' in prompted.msg
