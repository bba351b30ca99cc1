"""Adds the hosts and groups that the engine lists."""

import os
from collections.abc import Mapping
from typing import Any, Dict, List, Optional

from ansible.errors import AnsibleParserError
from ansible.plugins.inventory import BaseInventoryPlugin, Cacheable, Constructable

from ..module_utils.protocol import with_hint
from ..plugin_utils import engine
from ..plugin_utils.untrusted import untrusted
from ..plugin_utils.withheld import withhold

DOCUMENTATION = r"""
name: k8s
short_description: Running containers and services of Kubernetes clusters
description:
  - Each running container is a host named C(POD_CONTAINER), ready for the kubectl connection. Each service is a host.
  - Hosts that would share a name get C(.NAMESPACE) after it, and C(.NAMESPACE.CLUSTER) if that is not enough.
  - The groups are the cluster's, C(namespace_NS), C(namespace_NS_pods), C(namespace_NS_services) and
    C(label_KEY_VALUE).
  - The file's name must end in C(.yml) or C(.yaml).
extends_documentation_fragment: [kubeplay.core.inventory, constructed, inventory_cache]
"""

EXAMPLES = r"""
plugin: kubeplay.core.k8s
connections:
  - name: staging
    context: staging
    namespaces: [shop]
label_selectors: [app=web]
keyed_groups:
  - {key: pod_node_name, prefix: node}
"""


class InventoryModule(BaseInventoryPlugin, Constructable, Cacheable):
    NAME = "kubeplay.core.k8s"

    def verify_file(self, path: str) -> bool:
        return bool(super().verify_file(path)) and path.endswith((".yml", ".yaml"))

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        super().parse(inventory, loader, path, cache)
        self._read_config_data(path)
        connections = self._connections()
        listed = self._list(connections, path, cache)
        for index, connection in enumerate(connections):
            listed["connections"][index].update(_secret_vars(connection, f"connection {index + 1} in {path}"))
        self._populate(listed["inventory"], untrusted(listed["connections"]))

    def _connections(self) -> List[Dict[str, Any]]:
        connections = self.get_option("connections") or [{}]
        if not isinstance(connections, list) or not all(isinstance(entry, Mapping) for entry in connections):
            raise AnsibleParserError("connections must be a list of dicts, such as [{namespaces: [shop]}].")
        return [dict(entry) for entry in connections]

    def _list(self, connections: List[Dict[str, Any]], path: str, may_read_cache: bool) -> Dict[str, Any]:
        """The engine is asked even with a cache, which is of no use once the file leads to another cluster."""
        key = self.get_cache_key(path)
        cached = (self.get_option("cache") and may_read_cache and self._cache.get(key)) or {}
        args = {
            "connections": connections,
            "label_selectors": self.get_option("label_selectors"),
            "field_selectors": self.get_option("field_selectors"),
            "openshift": self.NAME.endswith("openshift"),
            "cached": cached.get("fingerprint"),
        }
        result = engine.run({"module": "inventory.list", "args": args}, os.getcwd())
        if "inventory" not in result and not result.get("failed"):
            result.update(cached)
        for warning in result.setdefault("warnings", []):
            self.display.warning(warning)
        if result.get("failed"):
            raise AnsibleParserError(with_hint(result))
        if self.get_option("cache") and result["fingerprint"] != cached.get("fingerprint"):
            self._cache[key] = {name: result[name] for name in ("fingerprint", "inventory", "warnings")}
        return result

    def _populate(self, listed: Dict[str, Any], connections: List[Dict[str, Any]]) -> None:
        for group in listed["groups"]:
            self.inventory.add_group(group)
        for group, children in listed["groups"].items():
            for child in children:
                self.inventory.add_child(group, child)
        names = [self._add_host(host, connections[host["source"]]) for host in listed["hosts"]]
        compose, groups, keyed_groups = map(self.get_option, ("compose", "groups", "keyed_groups"))
        if not (compose or groups or keyed_groups):
            return
        strict = self.get_option("strict")
        for name in names:
            self._set_composite_vars(compose, self.inventory.get_host(name).get_vars(), name, strict)
            self._add_host_to_composed_groups(groups, {}, name, strict)
            self._add_host_to_keyed_groups(keyed_groups, {}, name, strict)

    def _add_host(self, host: Dict[str, Any], connection: Dict[str, Any]) -> str:
        name = self._free_name(host)
        for group in host["groups"]:
            self.inventory.add_host(name, group)
        variables = dict(untrusted(host["vars"]))
        if host["pod"]:
            # Ansible 2.16 cannot load a plugin whose name is marked as data.
            variables.update(connection, ansible_connection="kubeplay.core.kubectl")
            variables.update({f"ansible_kubectl_{key}": host[key] for key in ("namespace", "pod", "container")})
        for key, value in variables.items():
            self.inventory.set_variable(name, str(key), value)
        return name

    def _free_name(self, host: Dict[str, Any]) -> str:
        """An earlier inventory source may have given the name to something else."""
        for name in (host["name"], host["full_name"]):
            other = self.inventory.hosts.get(name)
            if name in self.inventory.groups or (other and _uid(other.vars) != _uid(host["vars"])):
                continue
            if name != host["name"]:
                self.display.warning(f"Another inventory source has {host['name']}, so this one's is named {name}.")
            return str(name)
        raise AnsibleParserError(f"Another inventory source has {name}: give this connection a name of its own.")


def _uid(variables: Dict[str, Any]) -> Optional[str]:
    return variables.get("pod_uid") or variables.get("uid")


def _secret_vars(connection: Dict[str, Any], where: str) -> Dict[str, str]:
    """Secrets that come from the environment need no variable, since the connection reads them there too."""
    secrets = {"token": connection.get("api_key"), "password": connection.get("password")}
    if isinstance(connection.get("kubeconfig"), Mapping):
        secrets["kubeconfig"] = connection["kubeconfig"]
    return {
        f"ansible_kubectl_{name}": withhold(secret if name == "kubeconfig" else str(secret), f"{name} of {where}")
        for name, secret in secrets.items()
        if secret
    }
