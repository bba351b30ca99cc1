# since: 1.28
- name: Each way in arrives as its own user
  hosts: localhost
  gather_facts: false
  vars:
    admin: "{{ lookup('file', lookup('env', 'KUBECONFIG')) | from_yaml }}"
    cluster: "{{ admin.clusters[0].cluster }}"
    account: "system:serviceaccount:{{ ns }}:default"
    token: "{{ secret.result.data.token | b64decode }}"
    review: {apiVersion: authentication.k8s.io/v1, kind: SelfSubjectReview}
    base:
      apiVersion: v1
      kind: Config
      current-context: test
      contexts: [{name: test, context: {cluster: test, user: test}}]
      clusters: [{name: test, cluster: {server: "{{ cluster.server }}", certificate-authority: ca.crt}}]
    credential: {apiVersion: client.authentication.k8s.io/v1beta1, kind: ExecCredential, status: {token: "{{ token }}"}}
    plugin: {apiVersion: client.authentication.k8s.io/v1beta1, command: cat, args: ["{{ work.path }}/credential"]}
  tasks:
    - name: Make a scratch folder
      ansible.builtin.tempfile: {state: directory}
      register: work

    - name: Trial
      block:
        - name: Get a service account's token
          kubernetes.core.k8s:
            definition:
              apiVersion: v1
              kind: Secret
              type: kubernetes.io/service-account-token
              metadata: {name: token, namespace: "{{ ns }}", annotations: {kubernetes.io/service-account.name: default}}
          register: secret
          until: secret.result.data.token is defined
          retries: 30
          delay: 1

        - name: Write the files
          ansible.builtin.shell:
            cmd: >-
              printf %s "$CA" >ca.crt; printf %s "$CERT" >user.crt; printf %s "$KEY" >user.key; printf %s "$TOKEN" >token;
              printf %s "${CREDENTIAL#=}" >credential; printf %s "${BY_FILE#=}" >by-file; printf %s "${BY_PLUGIN#=}" >by-plugin
            chdir: "{{ work.path }}"
          changed_when: true
          # The leading = keeps older Ansible from reading the JSON back into a dict.
          environment:
            CA: "{{ cluster['certificate-authority-data'] | b64decode }}"
            CERT: "{{ admin.users[0].user['client-certificate-data'] | b64decode }}"
            KEY: "{{ admin.users[0].user['client-key-data'] | b64decode }}"
            TOKEN: "{{ token }}"
            CREDENTIAL: "={{ credential | to_json }}"
            BY_FILE: "={{ base | combine({'users': [{'name': 'test', 'user': {'tokenFile': 'token'}}]}) | to_json }}"
            BY_PLUGIN: "={{ base | combine({'users': [{'name': 'test', 'user': {'exec': plugin}}]}) | to_json }}"

        - name: Ask who the default is
          kubernetes.core.k8s: {definition: "{{ review }}"}
          register: default

        - name: Ask by options
          kubernetes.core.k8s:
            definition: "{{ review }}"
            host: "{{ item.host | default(omit) }}"
            api_key: "{{ item.api_key | default(omit) }}"
            ca_cert: "{{ item.ca_cert | default(omit) }}"
            validate_certs: "{{ item.validate_certs | default(omit) }}"
            client_cert: "{{ item.client_cert | default(omit) }}"
            client_key: "{{ item.client_key | default(omit) }}"
            kubeconfig: "{{ item.kubeconfig | default(omit) }}"
            username: "{{ item.username | default(omit) }}"
            impersonate_user: "{{ item.impersonate_user | default(omit) }}"
          register: asked
          failed_when: asked.result.status.userInfo.username | default('') != item.user
          loop_control: {label: "{{ item.way }}"}
          loop:
            - {way: a token, user: "{{ account }}", host: "{{ cluster.server }}", api_key: "{{ token }}", ca_cert: "{{ work.path }}/ca.crt"}
            - {way: unverified, user: "{{ account }}", host: "{{ cluster.server }}", api_key: "{{ token }}", validate_certs: false}
            - way: a certificate, which leaves the kubeconfig unread
              user: "{{ default.result.status.userInfo.username }}"
              host: "{{ cluster.server }}"
              ca_cert: "{{ work.path }}/ca.crt"
              client_cert: "{{ work.path }}/user.crt"
              client_key: "{{ work.path }}/user.key"
              kubeconfig: "{{ work.path }}/by-file"
            - {way: a dict, user: "{{ default.result.status.userInfo.username }}", kubeconfig: "{{ admin }}"}
            - {way: relative paths, user: "{{ account }}", kubeconfig: "{{ work.path }}/by-file"}
            - {way: a list, user: "{{ account }}", kubeconfig: "{{ work.path }}/by-file:{{ work.path }}/by-plugin"}
            - {way: a plugin beside a username, user: "{{ account }}", kubeconfig: "{{ work.path }}/by-plugin", username: other}
            - {way: impersonation, user: jane, impersonate_user: jane}

        - name: Ask by variables
          kubernetes.core.k8s: {definition: "{{ review }}"}
          environment:
            K8S_AUTH_HOST: "{{ cluster.server }}"
            K8S_AUTH_API_KEY: "{{ token }}"
            K8S_AUTH_SSL_CA_CERT: "{{ work.path }}/ca.crt"
          register: asked
          failed_when: asked.result.status.userInfo.username | default('') != account
      always:
        - name: Remove the scratch folder
          ansible.builtin.file: {path: "{{ work.path }}", state: absent}
