---
# Releases a version of a shop to the current kubeconfig's cluster, and goes back if it does not become ready.
#
#     ansible-playbook release.yml -e app_version=1.1.0
#
# The default image exists only in the cluster of `make cluster`; elsewhere, add `-e app_image=busybox:1.37`.
# To see a rollback, release once, change HTTP_PORT in files/shop.env, and release again.
# To replace the session key and restart the pods with it, add `-e rotate_session_key=true`.
- name: Release the shop
  hosts: localhost
  gather_facts: false
  vars:
    app_namespace: shop
    app_version: 1.0.0
    app_image: registry.test/busybox:1
    app_replicas: 2
    app_rollout_timeout: 120
    running: "{{ query('kubeplay.core.k8s', kind='Deployment', namespace=app_namespace, resource_name='shop') }}"
  module_defaults:
    group/kubeplay.core.k8s:
      namespace: "{{ app_namespace }}"

  tasks:
    - name: Create the namespace
      kubeplay.core.k8s:
        kind: Namespace
        name: "{{ app_namespace }}"
        state: created

    # New content gets a new name. That replaces the pods, and a rollback finds the old content still there.
    - name: Publish the settings
      kubeplay.core.k8s_config:
        name: shop-settings
        env_files: [shop.env]
        append_hash: true
      register: settings

    - name: Publish the site
      kubeplay.core.k8s_config:
        name: shop-site
        directory: site
        append_hash: true
      register: site

    - name: Keep a session key, and rotate it on demand
      kubeplay.core.k8s_config:
        kind: Secret
        name: shop-session
        generate:
          SESSION_KEY:
            rotate: "{{ rotate_session_key | default(false) }}"
      register: session

    # If it fails, the release stops here, with the Job's log.
    - name: Migrate the database for a new version
      kubeplay.core.k8s_job:
        image: "{{ app_image }}"
        # Your schema tool goes here. It must be safe to run twice.
        argv: [echo, "Migrating to {{ app_version }}"]
      when: running[0].spec.template.metadata.labels['app.kubernetes.io/version'] | default('') != app_version

    - name: Roll out the Deployment and the Service, or restore both
      kubeplay.core.k8s:
        template: web.yml.j2
        apply: true
        atomic: true
        wait_timeout: "{{ app_rollout_timeout }}"

    - name: Check that the Service serves the site
      kubeplay.core.k8s_uri:
        service: shop
        path: /robots.txt
