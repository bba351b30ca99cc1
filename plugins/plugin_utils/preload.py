"""Loads the connections and the lookup in the controller, so that the workers inherit them.

Ansible loads such a plugin in the worker of each task that uses it. For a collection it keeps no bytecode, so each
time it compiles the plugin, and parses its documentation and the collections' routing. That takes longer than the task.
"""

import contextlib
import functools
import importlib
import os

from ansible import template
from ansible.errors import AnsibleError
from ansible.plugins.loader import connection_loader, lookup_loader

from .engine import controller_pid

# Playbooks mostly name the plugins through these, whose routing Ansible reads when it first imports them.
DROP_INS = ("kubernetes.core", "community.okd")


@functools.lru_cache(maxsize=None)
def preload_plugins() -> None:
    """Load the plugins once, if this is the controller. A task that needs a plugin reports any error in loading it."""
    if os.getpid() != controller_pid():
        return
    for collection in DROP_INS:
        with contextlib.suppress(ImportError, ValueError):
            importlib.import_module(f"ansible_collections.{collection}.plugins.lookup")
    with contextlib.suppress(AnsibleError):
        connection_loader.get("kubeplay.core.kubectl", class_only=True)
        connection_loader.get("kubeplay.core.oc", class_only=True)
        lookup_loader.get("kubeplay.core.k8s", class_only=True)
    _start_jinja()


def _start_jinja() -> None:
    """Render a template, so that Jinja compiles its regular expressions here, and not in each worker.

    Before ansible-core 2.19, that would also load all of the user's filter plugins.
    """
    if hasattr(template, "trust_as_template"):
        template.Templar().template(template.trust_as_template("{{ 0 }}"))
