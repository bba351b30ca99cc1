---
requires_ansible: ">=2.16.0"

action_groups:
  helm:
    - helm
    - helm_info
    - helm_repository
    - helm_rollback
  k8s:
    - k8s
    - k8s_cluster_info
    - k8s_cp
    - k8s_drain
    - k8s_exec
    - k8s_info
    - k8s_json_patch
    - k8s_log
    - k8s_rollback
    - k8s_scale
    - k8s_service
    - k8s_taint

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
    k8s_cp: {action_plugin: kubeplay.core.task}
    k8s_drain: {action_plugin: kubeplay.core.task}
    k8s_exec: {action_plugin: kubeplay.core.task}
    k8s_info: {action_plugin: kubeplay.core.task}
    k8s_json_patch: {action_plugin: kubeplay.core.task}
    k8s_log: {action_plugin: kubeplay.core.task}
    k8s_rollback: {action_plugin: kubeplay.core.task}
    k8s_scale: {action_plugin: kubeplay.core.task}
    k8s_service: {action_plugin: kubeplay.core.task}
    k8s_taint: {action_plugin: kubeplay.core.task}
    kubeconfig: {action_plugin: kubeplay.core.task}
