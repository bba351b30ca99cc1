plugin_routing:
  action:
    routed: {redirect: kubernetes.core.k8s_info}
