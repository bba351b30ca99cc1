"""Loads the action and the other plugins in the controller, which imports this package to find a module.

Ansible keeps no bytecode for a collection: otherwise each task's worker would compile the action anew.
"""

from ..action import task
from ..plugin_utils.preload import preload_plugins

__all__ = ["task"]

preload_plugins()
