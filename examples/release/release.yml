---
# Releases a version of a shop to the current kubeconfig's cluster, and goes back if it does not become ready and serve.
#
#     ansible-playbook release.yml -e app_version=1.1.0
#
# The default image exists only in the cluster of `make cluster`; elsewhere, add `-e app_image=busybox:1.37`.
# To see a rollback, release once, change HTTP_PORT in files/shop.env, and release again.
- name: Release the shop
  hosts: localhost
  gather_facts: false
  vars:
    app_namespace: shop
    app_version: 1.0.0
    app_image: registry.test/busybox:1
    app_replicas: 2
    app_rollout_timeout: 120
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
        kind: ConfigMap
        name: shop-settings
        env_files:
          - shop.env
        append_hash: true
      register: settings

    - name: Publish the site
      kubeplay.core.k8s_config:
        kind: ConfigMap
        name: shop-site
        directory: site
        append_hash: true
      register: site

    - name: Note the revision that serves now
      kubeplay.core.k8s_info:
        kind: Deployment
        name: shop
      register: serving

    # If it fails, the release stops here, with the Job's log.
    - name: Migrate the database for a new version
      kubeplay.core.k8s_job:
        image: "{{ app_image }}"
        # Your schema tool goes here. It must be safe to run twice.
        argv: [echo, "Migrating to {{ app_version }}"]
      when: serving.resources[0].spec.template.metadata.labels['app.kubernetes.io/version'] | default('') != app_version

    - name: Replace the web servers
      block:
        - name: Roll out, and wait until every pod is new and ready
          kubeplay.core.k8s:
            template: web.yml.j2
            apply: true
            wait_for:
              - ready
            wait_timeout: "{{ app_rollout_timeout }}"

        - name: Check that the new pods serve the site
          kubeplay.core.k8s_uri:
            service: shop
            path: /robots.txt

      rescue:
        # By number: if the change was rejected, "the previous revision" would undo a release that works.
        - name: Go back to the revision that served
          kubeplay.core.k8s_rollback:
            kind: Deployment
            name: shop
            to_revision: "{{ serving.resources[0].metadata.annotations['deployment.kubernetes.io/revision'] }}"
          when: serving.resources | length > 0

        - name: Wait until it alone serves again
          kubeplay.core.k8s_info:
            kind: Deployment
            name: shop
            wait_for:
              - ready
          when: serving.resources | length > 0

        - name: Fail, with the cause
          ansible.builtin.fail:
            msg: >-
              Version {{ app_version }} {{ 'was rolled back' if serving.resources else 'failed' }}:
              {{ ansible_failed_result.msg }}
