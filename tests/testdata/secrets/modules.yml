# Every module meets a server that serves it, one that refuses writes and one that refuses all. Refusals quote the request.
# The tasks have no names, so the output names their modules.
- hosts: served
  gather_facts: false
  environment: {K8S_AUTH_KUBECONFIG: "{{ kubeconfigs.served }}"}
  tasks:
    - ansible.builtin.import_tasks: setup.yml

- hosts: refused:denied:served
  serial: 1
  gather_facts: false
  ignore_errors: true
  environment: {K8S_AUTH_KUBECONFIG: "{{ kubeconfigs[inventory_hostname] }}"}
  vars:
    served: "{{ inventory_hostname == 'served' }}"
    server: "{{ servers[inventory_hostname] }}"
    node: "{{ hostvars.served.made.results[-1].result.spec.nodeName }}"
    lines: "{{ value }}-first \"line\"\n{{ value }}-<second>\n"
    secret:
      apiVersion: v1
      kind: Secret
      metadata: {name: new}
      data: {encoded: "{{ (value ~ '-encoded') | b64encode }}", lines: "{{ lines | b64encode }}"}
      stringData: {plain: "{{ value }}-plain", text: "text of {{ lines }}"}
    repository: "{{ repository_url if served else servers.charts }}"
    with_login: "{{ repository | replace('://', '://reader:' ~ chart_password ~ '@') }}"
  tasks:
    - kubeplay.core.k8s: {namespace: "{{ ns }}", definition: "{{ secret }}"}
    - kubeplay.core.k8s: {namespace: "{{ ns }}", definition: "{{ secret | combine({'metadata': {'name': 'old'}}) }}", apply: true}
    - kubeplay.core.okd_k8s: {namespace: "{{ ns }}", definition: "{{ secret | combine({'metadata': {'name': 'okd'}}) }}"}
    - kubeplay.core.k8s_json_patch:
        kind: Secret
        name: old
        namespace: "{{ ns }}"
        patch:
          - {op: add, path: /data/patched, value: "{{ (value ~ '-patched') | b64encode }}"}
          - {op: add, path: /stringData, value: {nested: "{{ value }}-nested"}}
    - kubeplay.core.k8s_config: {kind: Secret, name: config, namespace: "{{ ns }}", literals: {word: "{{ value }}", lines: "{{ lines }}"}}
    - kubeplay.core.k8s_info: {kind: Secret, name: old, namespace: "{{ ns }}"}
    - kubeplay.core.k8s_token: {name: robot, namespace: "{{ ns }}"}
    - kubeplay.core.k8s_cluster_info: {invalidate_cache: true}
    - kubeplay.core.k8s_service: {name: other, namespace: "{{ ns }}", type: ClusterIP, ports: [{port: 80}]}
    - kubeplay.core.k8s_scale: {kind: Deployment, api_version: apps/v1, name: web, namespace: "{{ ns }}", replicas: 0, wait: false}
    - kubeplay.core.k8s_rollback: {kind: Deployment, api_version: apps/v1, name: web, namespace: "{{ ns }}"}
    - kubeplay.core.k8s_rollout: {kind: Deployment, name: web, namespace: "{{ ns }}", state: paused}
    - kubeplay.core.k8s_log: {name: web, namespace: "{{ ns }}"}
    - kubeplay.core.k8s_exec: {pod: web, namespace: "{{ ns }}", command: wc -c, stdin: "{{ login }}"}
    - kubeplay.core.k8s_cp: {pod: web, namespace: "{{ ns }}", remote_path: /tmp/key, content: "{{ login }}"}
    - kubeplay.core.k8s_job: {image: "registry.test/busybox:1", namespace: "{{ ns }}", argv: ["true"], env: {WORD: "{{ value }}"}}
    - kubeplay.core.k8s_uri: {pod: web, namespace: "{{ ns }}", port: 80, headers: {Authorization: "Bearer {{ login }}"}}
    - kubeplay.core.k8s_port_forward: {pod: web, namespace: "{{ ns }}", port: 80, api_key: "{{ omit if served else login }}"}
    - {kubeplay.core.k8s_drain: {name: "{{ node }}", state: uncordon}, check_mode: true}
    - {kubeplay.core.k8s_taint: {name: "{{ node }}", taints: [{key: "{{ ns }}", effect: PreferNoSchedule}]}, check_mode: true}
    - kubeplay.core.kubeconfig:
        path: "{{ stores if served else chart ~ '/Chart.yaml' }}/kubeconfig"
        users: [{name: robot, user: {token: "{{ login }}", client-key-data: "{{ login | b64encode }}"}}]

    - kubeplay.core.helm: {name: "{{ inventory_hostname }}", namespace: "{{ ns }}", chart_ref: "{{ chart }}", values: {word: "{{ value }}"}}
    - kubeplay.core.helm: {name: aged, namespace: "{{ ns }}", chart_ref: "{{ chart }}", set_values: [{value: "word={{ value }}-set"}]}
    - kubeplay.core.helm: {name: pulled, namespace: "{{ ns }}", chart_ref: web, chart_repo_url: "{{ with_login }}"}
    - kubeplay.core.helm_info: {name: aged, namespace: "{{ ns }}"}
    - kubeplay.core.helm_rollback: {name: aged, namespace: "{{ ns }}", revision: 1}
    - kubeplay.core.helm_template:
        {chart_ref: "{{ chart if served else 'web' }}", chart_repo_url: "{{ omit if served else with_login }}", set_values: [{value: "unused={{ login }}"}]}
    - kubeplay.core.helm_pull:
        {chart_ref: web, repo_url: "{{ repository }}", repo_username: reader, repo_password: "{{ chart_password }}", destination: "{{ stores }}"}
    - kubeplay.core.helm_repository: {name: charts, repo_url: "{{ repository }}", repo_username: reader, repo_password: "{{ chart_password }}"}
    - kubeplay.core.helm_registry_auth:
        {host: "{{ registry if served else servers.charts | urlsplit('netloc') }}", username: reader, password: "{{ chart_password }}", plain_http: true}
    - kubeplay.core.helm_plugin: {plugin_path: "{{ plugin if served else with_login ~ '/plugin.tgz' }}", api_key: "{{ login }}"}
    - kubeplay.core.helm_plugin_info: {api_key: "{{ login }}", mistake: "{{ omit if served else login }}"}

    - kubeplay.core.openshift_auth: &user {host: "{{ oauth.host if served else server }}", ca_cert: "{{ oauth.ca }}", username: "{{ ns }}", password: "{{ ns }}{{ oauth.suffix }}"}
    - kubeplay.core.k8s_auth: *user
    - kubeplay.core.openshift_route:
        {service: web, namespace: "{{ ns }}", termination: edge, tls: {key: "-----BEGIN KEY-----\n{{ value }}\n-----END KEY-----\n"}}
    - kubeplay.core.openshift_process:
        {src: "{{ template }}", namespace: "{{ ns }}", namespace_target: "{{ ns }}", state: present, parameters: {NAME: shop, PASSWORD: "{{ value }}"}}
    - kubeplay.core.openshift_build: {build_config_name: web, namespace: "{{ ns }}"}
    - kubeplay.core.openshift_import_image: {name: "stream:1", source: "registry.test/shop/web:1", namespace: "{{ ns }}"}
    - kubeplay.core.openshift_registry_info: {}
    - kubeplay.core.openshift_adm_migrate_template_instances: {namespace: "{{ ns }}"}
    - kubeplay.core.openshift_adm_prune_auth: {resource: roles, namespace: "{{ ns }}"}
    - kubeplay.core.openshift_adm_prune_builds: {namespace: "{{ ns }}"}
    - kubeplay.core.openshift_adm_prune_deployments: {namespace: "{{ ns }}"}
    - kubeplay.core.openshift_adm_prune_images: {namespace: "{{ ns }}", prune_registry: false, ignore_invalid_refs: true}
      check_mode: true
    - kubeplay.core.openshift_adm_groups_sync:
        sync_config:
          url: "{{ ldap.url }}"
          insecure: true
          bindDN: cn=reader,dc=test
          bindPassword: "{{ login if inventory_hostname == 'refused' else ldap.password }}"
          rfc2307: "{{ ldap.schema | from_yaml }}"
      check_mode: true
    - name: kubeplay.core.remote_task
      kubeplay.core.k8s_info: {kind: ServiceAccount, name: robot, namespace: "{{ ns }}", api_key: "{{ login }}-remote"}
      async: 120
      poll: 1
      when: inventory_hostname != 'refused'

- hosts: denied
  gather_facts: false
  tasks:
    - name: Each other way to give a credential or a Secret fails
      kubeplay.core.k8s: "{{ {'namespace': ns, 'kubeconfig': kubeconfigs.denied} | combine(mistakes[item]) }}"
      loop: "{{ range(mistakes | length) | list }}"
      register: mistaken
      failed_when: mistaken is not failed
      vars:
        thing: {apiVersion: v1, kind: ConfigMap, metadata: {name: thing}}
        with_login: "{{ servers.charts | replace('://', '://reader:' ~ login ~ '@') }}"
        mistakes:
          - {definition: "{{ thing }}", api_key: "{{ login }}-key"}
          - {definition: "{{ thing }}", host: "{{ servers.denied }}", username: robot, password: "{{ login }}-password"}
          - {definition: "{{ thing }}", host: "{{ with_login }}"}
          - {definition: "{{ thing }}", kubeconfig: "{{ lookup('file', kubeconfigs.refused) | from_yaml }}"}
          - {definition: "{{ thing }}", kubeconfig: "{{ kubeconfigs.plugin }}"}
          - {definition: "{{ thing }}", kubeconfig: "{{ kubeconfigs.key }}"}
          - {definition: "{{ thing }}", kubeconfig: "{{ kubeconfigs.broken }}"}
          - {definition: "{{ thing }}", host: "{{ servers.charts }}", proxy: "{{ with_login }}"}
          - {definition: "{{ thing }}", host: "{{ servers.charts }}", proxy: "{{ servers.charts }}", proxy_headers: {proxy_basic_auth: "robot:{{ login }}"}}
          - {src: "{{ with_login }}/secret.yml"}
          - {definition: "kind: Secret\nstringData: {word: {{ value }}: [}"}
          - {kubeconfig: "{{ kubeconfigs.served }}", definition: {kind: Secret, metadata: {name: old}, data: {bad: "{{ value }}!"}}, merge_type: [merge]}
          - {kubeconfig: "{{ kubeconfigs.served }}", definition: {kind: Secret, metadata: {name: old}, stringData: {bad: ["{{ value }}"]}},
             apply: true, server_side_apply: {field_manager: test}}
          - {kubeconfig: "{{ kubeconfigs.served }}", definition: {kind: Secret, metadata: {name: old}, stringData: "{{ value }}"},
             apply: true, server_side_apply: {field_manager: test}}
          - {kubeconfig: "{{ kubeconfigs.served }}", definition: {kind: Secret, metadata: {name: old}, data: ["{{ value }}"]}, validate: {fail_on_error: true}}
