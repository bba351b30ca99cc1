from ..plugin_utils.pod_connection import PodConnection

DOCUMENTATION = """
name: kubernetes
short_description: Run tasks in a pod's container
description:
  - The kubectl connection under its first name, which also reads the C(ansible_kubernetes_*) variables.
  - Modules need Python in the image, or C(ansible_kubernetes_debug_image). C(raw) needs only a shell.
author: The kubeplay maintainers
extends_documentation_fragment: kubeplay.core.connection.kubernetes
"""


class Connection(PodConnection):
    transport = "kubeplay.core.kubernetes"
    spelling = "kubernetes"
