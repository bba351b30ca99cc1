---
requires_ansible: ">=2.16.0"

action_groups:
  k8s:
    - k8s
    - k8s_info

plugin_routing:
  modules:
    k8s: {action_plugin: kubeplay.core.task}
    k8s_info: {action_plugin: kubeplay.core.task}
