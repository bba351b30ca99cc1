---
requires_ansible: ">=2.16.0"

action_groups:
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
