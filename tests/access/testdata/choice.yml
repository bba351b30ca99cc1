# The environment names the server "other" and a token, and the kubeconfig's current context is "current".
- name: Each family of modules reaches its host's cluster
  hosts: east:west
  gather_facts: false
  tasks:
    - delegate_to: localhost
      block:
        - kubernetes.core.k8s: {kind: ConfigMap, name: a, namespace: "write-{{ inventory_hostname }}"}
        - kubernetes.core.helm_info: {name: a, release_namespace: "helm-{{ inventory_hostname }}"}
        - assert: {that: "query('kubernetes.core.k8s', kind='ConfigMap', namespace='lookup-' ~ inventory_hostname) == []"}
        - kubernetes.core.k8s_exec: {pod: a, namespace: "pod-{{ inventory_hostname }}", command: "true"}
          failed_when: false
        - community.okd.k8s: {kind: ConfigMap, name: a, namespace: "route-{{ inventory_hostname }}"}

- name: Options outrank the variables, which outrank the environment
  hosts: east
  connection: local
  gather_facts: false
  tasks:
    - kubernetes.core.helm_info: {name: a, release_namespace: alias, kube_context: west}
    - kubernetes.core.k8s_info: {kind: ConfigMap, namespace: defaults}
      module_defaults:
        group/kubernetes.core.k8s: {context: other}
    - kubernetes.core.helm_info: {name: a, release_namespace: own-host, host: "{{ servers.west }}"}
    - kubernetes.core.k8s: {kind: ConfigMap, name: a, namespace: empty-environment}
      environment: {K8S_AUTH_HOST: "", K8S_AUTH_CONTEXT: ""}
    - kubernetes.core.k8s_info: {kind: ConfigMap, namespace: omitted}
      vars: {kubeplay_context: "{{ omit }}"}
    - kubernetes.core.k8s_info: {kind: ConfigMap, namespace: mapping}
      vars: {kubeplay_kubeconfig: "{{ inline }}", kubeplay_context: other}
    - kubernetes.core.k8s_info: {kind: ConfigMap, namespace: list}
      vars: {kubeplay_kubeconfig: [west.vault, ~/east.json]}
    - kubernetes.core.k8s_info: {kind: ConfigMap, namespace: outer-task}
      vars:
        kubeplay_kubeconfig: "{{ (found + ['east.json'])[0] }}"
        found: "{{ query('kubernetes.core.k8s', kind='Secret', namespace='inner-lookup', host=servers.west, api_key='token-' ~ 'of-west') }}"

    - name: A task that needs no cluster does not mind a variable without a value
      vars: {kubeplay_kubeconfig: "{{ not_yet_known }}", kubeplay_context: ""}
      block:
        - kubernetes.core.helm_template: {chart_ref: chart}
        - kubernetes.core.helm_plugin_info: {}

    - name: A variable that does not name one cluster fails the task
      kubernetes.core.k8s: {kind: ConfigMap, name: a, namespace: rejected, context: "{{ item.option | default(omit) }}"}
      vars: {kubeplay_context: "{{ item.context }}", kubeplay_kubeconfig: "{{ item.kubeconfig | default(omit) }}"}
      register: result
      failed_when: item.error not in result.msg
      loop:
        - {context: "", error: kubeplay_context is empty}
        - {context: [east], error: kubeplay_context must be a string}
        - {error: kubeplay_context cannot be evaluated}
        - {context: east, kubeconfig: ":", error: kubeplay_kubeconfig is empty}
        - {context: east, kubeconfig: missing.json, error: No configuration found}
    - kubernetes.core.k8s: {kind: ConfigMap, name: a, namespace: rejected}
      vars:
        kubeplay_kubeconfig: {users: [{name: a, user: {token: "{{ 'token-' ~ 'of-a' }}"}}], clusters: "{{ not_known }}"}
      register: result
      failed_when: "'not_known' not in result.msg or 'users' in result.msg"
    - name: The context is not dropped for a kubeconfig that lacks it
      kubernetes.core.helm_info: {name: a, release_namespace: rejected, kubeconfig_path: "{{ inline }}"}
      register: result
      failed_when: "'no context \"east\"' not in result.msg or 'kubeplay_context' not in result.hint"
    - name: The environment's context is neither used nor passed over
      kubernetes.core.helm_info: {name: a, release_namespace: rejected}
      vars: {kubeplay_kubeconfig: fleet.json, kubeplay_context: "{{ omit }}"}
      register: result
      failed_when: "'the environment names the context \"other\"' not in result.msg"

- name: A delegate's variables are neither used nor passed over
  hosts: localhost
  connection: local
  gather_facts: false
  tasks:
    - kubernetes.core.k8s: {kind: ConfigMap, name: a, namespace: rejected}
      delegate_to: east
      vars: {ansible_connection: local}
      register: result
      failed_when: "'is set for the delegate east' not in result.msg"
