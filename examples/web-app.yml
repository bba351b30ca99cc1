---
# Deploys a small web site to the current kubeconfig's cluster, and waits until it serves.
# The default image exists only in the cluster of `make demo`; elsewhere, add `-e app_image=busybox:1.37`.
- name: Deploy the storefront
  hosts: localhost
  gather_facts: false
  vars:
    app_namespace: storefront
    app_image: registry.test/busybox:1
    app_replicas: 2
    app_page: |
      <h1>Open for business</h1>

  tasks:
    - name: Create the namespace
      kubeplay.core.k8s:
        kind: Namespace
        name: "{{ app_namespace }}"

    - name: Publish the page
      kubeplay.core.k8s:
        namespace: "{{ app_namespace }}"
        definition:
          apiVersion: v1
          kind: ConfigMap
          metadata:
            name: storefront
          data:
            index.html: "{{ app_page }}"

    - name: Run the web servers, and wait until they are ready
      kubeplay.core.k8s:
        namespace: "{{ app_namespace }}"
        template: deployment.yml.j2
        apply: true
        wait: true

    - name: Give them one address
      kubeplay.core.k8s:
        namespace: "{{ app_namespace }}"
        definition:
          apiVersion: v1
          kind: Service
          metadata:
            name: storefront
          spec:
            selector:
              app: storefront
            ports:
              - port: 80
                targetPort: http
      register: service

    - name: Find the pods
      kubeplay.core.k8s_info:
        kind: Pod
        namespace: "{{ app_namespace }}"
        label_selectors:
          - app = storefront
      register: pods

    - name: Say where the site is
      ansible.builtin.debug:
        msg: "{{ pods.resources | length }} pods are behind {{ service.result.spec.clusterIP }}:80"
