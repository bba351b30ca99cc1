- name: One host waits, and the other tries the cluster that is down
  hosts: all
  gather_facts: false
  strategy: free
  tasks:
    - when: inventory_hostname == 'down'
      ignore_unreachable: true
      block:
        - kubernetes.core.helm_info: {name: a, release_namespace: a}
          register: helm
          failed_when: helm.status.status != 'deployed'
        - kubernetes.core.k8s: {kind: ConfigMap, name: "{{ item }}", namespace: a, continue_on_error: true}
          loop: ["{{ hidden }}"]
          no_log: "{{ hidden is defined }}"
          register: looped
        - kubernetes.core.k8s_info: {kind: ConfigMap, namespace: a}
          vars: {kubeplay_context: "{{ 'up' if retried is defined else 'down' }}"}
          register: retried
          until: retried is succeeded
          delay: 0
        - assert:
            that:
              - helm is unreachable and helm is not failed
              - looped.results[0] is unreachable
              - retried.attempts == 2

    - when: inventory_hostname == 'up'
      ignore_errors: true
      block:
        - name: The task names the cluster itself
          kubernetes.core.k8s_info: {kind: ConfigMap, context: down}
          register: named
        - name: An earlier item has made a change
          kubernetes.core.k8s: {kind: ConfigMap, name: a, namespace: a}
          vars: {kubeplay_context: "{{ item }}"}
          loop: [up, down]
          register: partly
        - kubernetes.core.helm_info: {name: a, release_namespace: a}
          vars: {kubeplay_context: locked}
          register: locked
        - name: Print a line of progress
          kubernetes.core.k8s_info: {kind: ConfigMap, namespace: a, name: never-made, wait_for: [create], wait_timeout: 5}
        - assert:
            that:
              - named is failed and named is reachable
              - partly is changed and partly.results[1] is failed and partly.results[1] is reachable
              - locked is failed and locked is reachable
          ignore_errors: false

    - kubernetes.core.k8s_info: {kind: ConfigMap, namespace: a}
    - debug: {msg: "{{ inventory_hostname }} has ended"}
