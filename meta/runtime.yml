---
requires_ansible: ">=2.13.0"

action_groups:
  helm:
    - helm
    - helm_info
    - helm_plugin
    - helm_plugin_info
    - helm_repository
    - helm_rollback
  k8s:
    - k8s
    - k8s_cluster_info
    - k8s_config
    - k8s_cp
    - k8s_drain
    - k8s_exec
    - k8s_info
    - k8s_job
    - k8s_json_patch
    - k8s_log
    - k8s_port_forward
    - k8s_rollback
    - k8s_rollout
    - k8s_scale
    - k8s_service
    - k8s_taint
    - k8s_token
    - k8s_uri
    - okd_k8s
  okd:
    - k8s_auth
    - k8s_info
    - okd_k8s
    - openshift_adm_groups_sync
    - openshift_adm_migrate_template_instances
    - openshift_adm_prune_auth
    - openshift_adm_prune_builds
    - openshift_adm_prune_deployments
    - openshift_adm_prune_images
    - openshift_auth
    - openshift_build
    - openshift_import_image
    - openshift_process
    - openshift_registry_info
    - openshift_route

plugin_routing:
  modules:
    helm: {action_plugin: kubeplay.core.task}
    helm_info: {action_plugin: kubeplay.core.task}
    helm_plugin: {action_plugin: kubeplay.core.task}
    helm_plugin_info: {action_plugin: kubeplay.core.task}
    helm_pull: {action_plugin: kubeplay.core.task}
    helm_registry_auth: {action_plugin: kubeplay.core.task}
    helm_repository: {action_plugin: kubeplay.core.task}
    helm_rollback: {action_plugin: kubeplay.core.task}
    helm_template: {action_plugin: kubeplay.core.task}
    k8s: {action_plugin: kubeplay.core.task}
    k8s_cluster_info: {action_plugin: kubeplay.core.task}
    k8s_config: {action_plugin: kubeplay.core.task}
    k8s_cp: {action_plugin: kubeplay.core.task}
    k8s_drain: {action_plugin: kubeplay.core.task}
    k8s_exec: {action_plugin: kubeplay.core.task}
    k8s_info: {action_plugin: kubeplay.core.task}
    k8s_job: {action_plugin: kubeplay.core.task}
    k8s_json_patch: {action_plugin: kubeplay.core.task}
    k8s_log: {action_plugin: kubeplay.core.task}
    k8s_port_forward: {action_plugin: kubeplay.core.task}
    k8s_rollback: {action_plugin: kubeplay.core.task}
    k8s_rollout: {action_plugin: kubeplay.core.task}
    k8s_scale: {action_plugin: kubeplay.core.task}
    k8s_service: {action_plugin: kubeplay.core.task}
    k8s_taint: {action_plugin: kubeplay.core.task}
    k8s_token: {action_plugin: kubeplay.core.task}
    k8s_uri: {action_plugin: kubeplay.core.task}
    kubeconfig: {action_plugin: kubeplay.core.task}
    k8s_auth: {action_plugin: kubeplay.core.task}
    okd_k8s: {action_plugin: kubeplay.core.task}
    openshift_adm_groups_sync: {action_plugin: kubeplay.core.task}
    openshift_adm_migrate_template_instances: {action_plugin: kubeplay.core.task}
    openshift_adm_prune_auth: {action_plugin: kubeplay.core.task}
    openshift_adm_prune_builds: {action_plugin: kubeplay.core.task}
    openshift_adm_prune_deployments: {action_plugin: kubeplay.core.task}
    openshift_adm_prune_images: {action_plugin: kubeplay.core.task}
    openshift_auth: {action_plugin: kubeplay.core.task}
    openshift_build: {action_plugin: kubeplay.core.task}
    openshift_import_image: {action_plugin: kubeplay.core.task}
    openshift_process: {action_plugin: kubeplay.core.task}
    openshift_registry_info: {action_plugin: kubeplay.core.task}
    openshift_route: {action_plugin: kubeplay.core.task}
