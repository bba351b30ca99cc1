"""Gives kubeplay.core.kubernetes its bare name. `kubeplay uninstall` removes this file."""

from ansible.errors import AnsibleError
from ansible.plugins.connection import ConnectionBase

try:
    from ansible_collections.kubeplay.core.plugins.connection import kubernetes as plugin
except ImportError:
    # Every run loads this file, even one whose collections path lacks kubeplay.
    class Connection(ConnectionBase):
        def __new__(cls, *_args, **_keywords):
            raise AnsibleError("The kubernetes connection needs kubeplay.core, which is not in the collections path.")

else:
    DOCUMENTATION = plugin.DOCUMENTATION

    class Connection(plugin.Connection):
        pass
