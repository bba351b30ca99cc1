"""Loads the action in the controller, which imports this package to find a module, so that workers inherit it.

Ansible keeps no bytecode for a collection: otherwise each task's worker would compile the action anew.
"""

from ..action import task

__all__ = ["task"]
