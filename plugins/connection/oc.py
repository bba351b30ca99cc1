from ..plugin_utils.pod_connection import PodConnection

DOCUMENTATION = """
name: oc
short_description: Run tasks in a pod's container
description:
  - Runs tasks in a container through the OpenShift or Kubernetes API. The oc command is not needed.
  - Modules need Python in the image, or C(ansible_oc_debug_image). C(raw) needs only a shell.
author: The kubeplay maintainers
extends_documentation_fragment: kubeplay.core.connection.oc
"""


class Connection(PodConnection):
    transport = "kubeplay.core.oc"
    spelling = "oc"
