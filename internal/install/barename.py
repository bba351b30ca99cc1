"""Gives kubeplay.core.kubernetes its bare name. `kubeplay uninstall` removes this file."""

from ansible.plugins.connection import ConnectionBase

try:
    from ansible_collections.kubeplay.core.plugins.connection import kubernetes as plugin
except ImportError:
    # Every run loads this file, even one whose collections path lacks kubeplay.
    class Connection(ConnectionBase):
        """Being abstract, it is reported as not found."""

else:
    DOCUMENTATION = plugin.DOCUMENTATION

    class Connection(plugin.Connection):
        pass
