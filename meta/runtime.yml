---
requires_ansible: ">=2.16.0"

action_groups:
  k8s:
    - k8s
    - k8s_cp
    - k8s_exec
    - k8s_info
    - k8s_log

plugin_routing:
  modules:
    k8s: {action_plugin: kubeplay.core.task}
    k8s_cp: {action_plugin: kubeplay.core.task}
    k8s_exec: {action_plugin: kubeplay.core.task}
    k8s_info: {action_plugin: kubeplay.core.task}
    k8s_log: {action_plugin: kubeplay.core.task}
