"""The k8s inventory, under the name that files for OpenShift use."""

from . import k8s

DOCUMENTATION = r"""
name: openshift
short_description: Running containers and services of OpenShift clusters
description: The same as P(kubeplay.core.k8s#inventory). Routes are not listed.
extends_documentation_fragment: [kubeplay.core.inventory, constructed, inventory_cache]
"""

EXAMPLES = r"""
plugin: kubeplay.core.openshift
connections:
  - namespaces: [shop]
"""


class InventoryModule(k8s.InventoryModule):
    NAME = "kubeplay.core.openshift"
