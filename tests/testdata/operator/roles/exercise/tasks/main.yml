- ansible.builtin.include_role: {name: "{{ role_path }}/../../../../../examples/operator/roles/website", public: true}
- vars: {ns: "{{ website_namespace }}"}
  block:
    - name: List by selector
      kubernetes.core.k8s_info: {kind: Pod, namespace: "{{ ns }}", label_selectors: [website=storefront], wait: true}
      register: pods
    - kubernetes.core.k8s_cp: {namespace: "{{ ns }}", pod: "{{ pods.resources[0].metadata.name }}", remote_path: /tmp/page, content: "{{ page }}"}
    - kubernetes.core.k8s_exec: {namespace: "{{ ns }}", pod: "{{ pods.resources[0].metadata.name }}", command: cat /tmp/page}
      register: copied
      changed_when: false
    - kubernetes.core.k8s_log: {namespace: "{{ ns }}", name: "{{ pods.resources[0].metadata.name }}"}
      register: logged
    - kubernetes.core.helm: {name: app, namespace: "{{ ns }}", chart_ref: "{{ role_path }}/../../../../playbooks/helm/files/app", values: {word: "{{ page }}"}}
    - name: Read straight after each write, when the cache may be stale
      kubernetes.core.k8s: {kind: ConfigMap, name: passing, namespace: "{{ ns }}", state: "{{ item[0] }}", wait: true, definition: {data: {a: "{{ item[1] }}"}}}
      loop: [[present, one], [present, two], [present, two], [absent, two], [absent, two], [present, two], [absent, two]]
      register: written
      when: page == 'last'
    - kubernetes.core.k8s_scale: {kind: Deployment, api_version: apps/v1, name: storefront, namespace: "{{ ns }}", replicas: "{{ item }}", wait_timeout: 90}
      loop: [2, 1]
      register: scaled
      when: page == 'last'
    - ansible.builtin.assert:
        that:
          - page != 'last' or written.results | map(attribute='changed') | list == [true, true, false, true, false, true, true]
          - pods.resources | length == 1 and copied.stdout == page and logged.log == ''
          - lookup('kubernetes.core.k8s', kind='ConfigMap', namespace=ns, resource_name='storefront').data['index.html'] == page
          - query('kubernetes.core.k8s', kind='ConfigMap', namespace=ns) | selectattr('metadata.name', '==', 'passing') | list == []
          - page != 'last' or scaled.results | map(attribute='result.status.readyReplicas') | list == [2, 1]
