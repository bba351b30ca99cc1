---
- name: Give the site an account
  kubernetes.core.k8s:
    kind: ServiceAccount
    name: "{{ website_name }}"
    namespace: "{{ website_namespace }}"

- name: Look for its session key
  kubernetes.core.k8s_info:
    kind: Secret
    name: "{{ website_name }}"
    namespace: "{{ website_namespace }}"
  register: website_secret
  no_log: true

- name: Make the key only once
  kubernetes.core.k8s:
    kind: Secret
    name: "{{ website_name }}"
    namespace: "{{ website_namespace }}"
    definition:
      stringData:
        SESSION_KEY: "{{ lookup('ansible.builtin.password', '/dev/null') }}"
  when: website_secret.resources == []
  no_log: true

- name: Publish the page
  kubernetes.core.k8s:
    kind: ConfigMap
    name: "{{ website_name }}"
    namespace: "{{ website_namespace }}"
    definition:
      data:
        index.html: "{{ website_page }}"

- name: Run the web servers, and wait until they are ready
  kubernetes.core.k8s:
    namespace: "{{ website_namespace }}"
    template: deployment.yml.j2
    apply: true
    wait: true

- name: Give them one address
  kubernetes.core.k8s:
    kind: Service
    name: "{{ website_name }}"
    namespace: "{{ website_namespace }}"
    definition:
      spec:
        selector:
          website: "{{ website_name }}"
        ports:
          - port: 80
            targetPort: 8080

- name: Let only that port in
  kubernetes.core.k8s:
    api_version: networking.k8s.io/v1
    kind: NetworkPolicy
    name: "{{ website_name }}"
    namespace: "{{ website_namespace }}"
    definition:
      spec:
        podSelector:
          matchLabels:
            website: "{{ website_name }}"
        ingress:
          - ports:
              - port: 8080
