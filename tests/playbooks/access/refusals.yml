- name: A task that cannot get in says why, and what to do
  hosts: localhost
  gather_facts: false
  vars:
    admin: "{{ lookup('file', lookup('env', 'KUBECONFIG')) | from_yaml }}"
    server: "{{ admin.clusters[0].cluster.server }}"
    exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: sh}
  tasks:
    - name: Bad options
      tags: ["differs:messages"]
      kubernetes.core.k8s_info:
        kind: Pod
        namespace: "{{ ns }}"
        host: "{{ server if item.api_key is defined else omit }}"
        api_key: "{{ item.api_key | default(omit) }}"
        validate_certs: "{{ item.validate_certs | default(omit) }}"
        kubeconfig: "{{ item.kubeconfig | default(omit) }}"
        context: "{{ item.context | default(omit) }}"
        impersonate_user: "{{ item.impersonate_user | default(omit) }}"
      register: refused
      failed_when: item.says | reject('in', refused.msg | default('')) | list | length > 0
      loop:
        - {kubeconfig: /no/such/file, says: [/no/such/file]}
        - {context: nope, says: [nope, "Contexts that exist", "{{ admin['current-context'] }}"]}
        - {api_key: some-key, says: [certificate verify failed]}
        - {api_key: auth.openshift_auth, validate_certs: false, says: [variable without braces]}
        - {api_key: {token: some-key}, says: [api_key, dict]}
        - impersonate_user: jane
          says: ['"jane"', '"{{ ns }}"', '{apiGroups: [""], resources: ["pods"], verbs: ["list"]}']

    - name: No kubeconfig anywhere
      tags: ["differs:messages"]
      kubernetes.core.k8s_info: {kind: Pod}
      environment: {KUBECONFIG: "~/.kube/config", KUBERNETES_SERVICE_HOST: ""}
      register: refused
      failed_when: refused.msg | default('') is not search('No configuration found.*\.kube/config')

    - name: Bad plugins
      kubernetes.core.k8s_info:
        kind: Pod
        request_timeout: 2
        kubeconfig: "{{ admin | combine({'users': [{'name': admin.users[0].name, 'user': {'exec': exec | combine(item.exec)}}]}) }}"
      register: refused
      failed_when: item.says | reject('in', refused.msg | default('')) | list | length > 0
      loop:
        - {exec: {command: no-such-plugin, installHint: See the wiki}, says: [no-such-plugin, not found, See the wiki]}
        - {exec: {args: [-c, echo junk]}, says: ["`sh`", exit code 0, not an ExecCredential]}
        - {exec: {args: [-c, sleep 600]}, says: ["`sh`", request_timeout, log in first]}
        - {exec: {interactiveMode: Always}, says: [terminal, log in first]}
