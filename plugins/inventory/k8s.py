"""Adds the hosts and groups that the engine lists."""

import os
from collections.abc import Mapping
from typing import Any, Dict, List, Optional

from ansible.errors import AnsibleParserError
from ansible.plugins.inventory import BaseInventoryPlugin, Cacheable, Constructable

from ..module_utils.protocol import with_hint
from ..plugin_utils import engine
from ..plugin_utils.inventory_secrets import withhold
from ..plugin_utils.preload import preload_plugins
from ..plugin_utils.untrusted import untrusted

DOCUMENTATION = r"""
name: k8s
short_description: Running containers and services of Kubernetes clusters
description:
  - Each running container is a host named C(POD_CONTAINER), ready for the kubectl connection. Each service is a host.
  - Hosts that would share a name get C(.NAMESPACE) after it, and C(.NAMESPACE.CLUSTER) if that is not enough.
  - The groups are the cluster's, C(namespace_NS), C(namespace_NS_pods), C(namespace_NS_services) and
    C(label_KEY_VALUE).
  - The file's name must end in C(.yml) or C(.yaml).
notes:
  - After C(kubeplay install --drop-in), C(plugin) may also be C(kubernetes.core.k8s), C(community.kubernetes.k8s),
    C(k8s), C(community.okd.openshift) or C(openshift). Relative paths start at the working directory. A kubeconfig file
    can't be vaulted, but a value can.
  - Sidecars count as containers, and other init containers don't. A container that isn't running is no host, but
    keeps its claim to a name, as do groups and C(localhost), so a restart never passes a name to another pod. What
    two connections list on one server is one host, reached through the first. If an earlier source has the name, the
    host gets its longest one, with a warning.
  - Names depend on what is listed. To be sure of a pod's namespace, limit a play with its group, as in
    C(web-0_app:&namespace_shop).
  - The cluster's group has the connection's name, or else the server's address. In a group's name, anything but a
    letter or a digit becomes C(_), and a leading digit gets a C(_) before it. If the namespaces C(web) and
    C(web-pods) are both listed, the latter's group is C(namespace_web_pods_), and likewise for C(-services).
  - Every host has C(object_type), C(labels) and C(annotations). A container has C(pod_name), C(pod_uid),
    C(pod_resource_version), C(pod_phase), C(pod_ip), C(pod_host_ip), C(pod_node_name), C(container_name),
    C(container_image), C(container_state) and C(container_ready).
  - A service has C(type), C(ports), C(uid), C(resource_version), and where set C(selector), C(cluster_ip),
    C(external_ips), C(external_name), C(external_traffic_policy), C(health_check_node_port), C(load_balancer) and
    C(load_balancer_ip). C(cluster_name), C(self_link) and C(pod_self_link) are null, since Kubernetes dropped those
    fields. Text from the cluster is never evaluated as a template.
  - A container's C(ansible_kubectl_*) variables name the server, the kubeconfig and the context that listed it, so
    only C(-s) in the connection's extra arguments, or a variable that outranks them, moves it. C(proxy) and
    C(impersonate_user) serve only the listing. A service has no connection.
  - An C(api_key), a C(password) or an inline kubeconfig goes to the connection in memory, and is in no
    C(ansible-inventory --list), C(-vvv) or cache. A saved list, as AWX uses, therefore can't connect with it. There,
    use a kubeconfig file or E(K8S_AUTH_API_KEY).
  - If any pods can't be listed, the source fails and adds no host. Ansible only warns of that, unless
    C(any_unparsed_is_failed) is set. A role that may list pods but not services gets a warning. Without
    C(namespaces), it must be allowed to list pods in the whole cluster.
  - The cache holds the pods' labels and annotations. It is used only while the file leads to the same servers,
    contexts, namespaces and selectors, so each run reads the kubeconfig and runs its credential plugin.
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
        preload_plugins()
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
        """Return the hosts and groups, from the engine or the cache.

        The engine is called even with a cache, which is of no use once the file leads to another cluster.
        """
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
        """Add the listed groups and hosts to the inventory, and apply compose, groups and keyed_groups."""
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
        """Add one host with its variables, and return its name."""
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
        """Return the host's short name, or its full name if an earlier inventory source has taken the short one."""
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
    """Return host variables that stand for a connection's secrets.

    Secrets that come from the environment need no variable, since the connection reads them there too.
    """
    secrets = {"token": connection.get("api_key"), "password": connection.get("password")}
    if isinstance(connection.get("kubeconfig"), Mapping):
        secrets["kubeconfig"] = connection["kubeconfig"]
    return {
        f"ansible_kubectl_{name}": withhold(secret if name == "kubeconfig" else str(secret), f"{name} of {where}")
        for name, secret in secrets.items()
        if secret
    }
