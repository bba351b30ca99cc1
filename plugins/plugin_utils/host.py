"""Runs commands and the module remote_task on a task's host, through the task's connection and become."""

import contextlib
import json
import os
import re
import shlex
from pathlib import Path
from typing import Any, Dict, Iterator, Optional

from ansible import constants

from ..module_utils.binary_store import DIRECTORY_VARIABLE
from . import remote_binaries, run_cache
from .collection import BUILD, COLLECTION
from .untrusted import untrusted

MODULE = "kubeplay.core.remote_task"
# The code that the module runs. Each file comes after those that it imports.
SOURCES = [
    (name, Path(COLLECTION, "plugins", "module_utils", f"{name}.py").read_text(encoding="utf-8"))
    for name in ("protocol", "binary_store", "task_process", "remote_main")
]
# Ansible puts `environment:` on a command line, which sudo logs. Only what Python may need to start goes that way.
FOR_PYTHON = re.compile(r"(PATH|HOME|TMPDIR|LANG|(LC_|LD_|DYLD_|PYTHON|ANSIBLE_)\w*)$")


class Host:
    """The host of one task. variables is the task's `environment:`."""

    def __init__(self, action: Any, task_vars: Dict[str, Any], variables: Dict[str, str]) -> None:
        self.action = action
        self.connection = action._connection
        self.variables = variables
        # A delegated task keeps the name of the host that it runs for.
        self.inventory_name = str(task_vars.get("inventory_hostname", ""))
        self.vars = task_vars.get("ansible_delegated_vars", {}).get(action._task.delegate_to, task_vars)
        self.is_controller: bool = action._on_controller()
        # Mitogen's strategy replaces the connection with one to a Python that stays on the host.
        self.uses_mitogen = hasattr(self.connection, "get_chain")
        # What Ansible has discovered meanwhile, such as the interpreter. The task's result passes it on.
        self.facts: Dict[str, Any] = {}
        self._task_vars = task_vars

    def account(self) -> str:
        """Return the address and the user that the task runs as."""
        context = self.action._play_context
        user = context.become_user if self.connection.become else context.remote_user
        return f"{context.remote_addr} {context.port} {user}"

    def identity(self) -> str:
        """Return a key that tasks share if they reach the same host in the same way."""
        context = self.action._play_context
        name = self.action._task.delegate_to or self.vars.get("inventory_hostname")
        method = self.connection.become and self.connection.become.name
        return run_cache.digest(str(name), self.account(), context.remote_user, method, self._settings())

    def known_python(self) -> Optional[str]:
        """Return the command of the host's Python, if it is configured or Ansible has discovered it."""
        setting = constants.config.get_config_value("INTERPRETER_PYTHON", variables=self.vars)
        if setting and not setting.startswith("auto"):
            return " ".join(shlex.quote(word) for word in self.action._templar.template(setting).split())
        discovered = self.vars.get("ansible_facts", {}).get("discovered_interpreter_python")
        return discovered and shlex.quote(discovered)

    def mitogen_pid(self) -> int:
        """Return the process ID of Mitogen's Python on the host, which ends with the run."""
        return int(self.connection.get_chain().call(os.getpid))

    def run_as_login(self, command: str) -> str:
        """Run a command without become, and return its output."""
        return str(self.action._low_level_execute_command(command, sudoable=False)["stdout"])

    def run_with_input(self, command: str, data: bytes) -> Dict[str, Any]:
        """Run a command as the task's user, with data on its standard input."""
        # Without pipelining, the local connection would give sudo a terminal as its input.
        with self._python_environment(), self.pipelining():
            command = f"{self.action._compute_environment_string()} {command}"
            return dict(self.action._low_level_execute_command(command.strip(), in_data=data))

    def run_module(self, background: bool = False, **payload: Any) -> Dict[str, Any]:
        """Run remote_task with a payload, and return its result."""
        common = {
            "sources": SOURCES,
            "version": BUILD,
            "builds": remote_binaries.known(),
            "variables": self._settings(),
        }
        # As one text, which no version of Ansible reads anything into.
        text = json.dumps({**common, **payload})
        with self._python_environment():
            execute = self.action._execute_module
            result = dict(execute(MODULE, {"payload": text}, task_vars=self._task_vars, wrap_async=background))
        self.facts.update(result.get("ansible_facts", {}))
        return result

    def _settings(self) -> Dict[str, str]:
        """Return the variables that are needed to find the binary. None of them is a secret."""
        variables = self.variables.items()
        return {name: text for name, text in variables if FOR_PYTHON.match(name) or name == DIRECTORY_VARIABLE}

    @contextlib.contextmanager
    def _python_environment(self) -> Iterator[None]:
        """Limit the task's `environment:` to what may stand on a command line."""
        task = self.action._task
        environment = task.environment
        task.environment = [untrusted({name: text for name, text in self.variables.items() if FOR_PYTHON.match(name)})]
        try:
            yield
        finally:
            task.environment = environment

    @contextlib.contextmanager
    def pipelining(self) -> Iterator[None]:
        """Turn the connection's pipelining on for a while, if it has that option."""
        # Ansible 2.9 lacks the method. There the user has turned pipelining on.
        if not hasattr(self.connection, "has_option") or not self.connection.has_option("pipelining"):
            yield
            return
        pipelining = self.connection.get_option("pipelining")
        self.connection.set_option("pipelining", True)
        try:
            yield
        finally:
            self.connection.set_option("pipelining", pipelining)
