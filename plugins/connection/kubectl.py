from ..plugin_utils.pod_connection import PodConnection

DOCUMENTATION = """
name: kubectl
short_description: Run tasks in a pod's container
description:
  - Runs tasks in a container through the Kubernetes API. The kubectl command is not needed.
  - Modules need Python in the image, or C(ansible_kubectl_debug_image). C(raw) needs only a shell.
author: The kubeplay maintainers
extends_documentation_fragment: kubeplay.core.connection.kubectl
"""


class Connection(PodConnection):
    transport = "kubeplay.core.kubectl"
    spelling = "kubectl"
