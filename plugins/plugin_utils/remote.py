"""Runs a task on its host: through the engine that stays there, or else through the module remote_task."""

import json
import re
import shlex
from typing import Any, Dict, Optional

from ansible import constants
from ansible.errors import AnsibleActionFail, AnsibleError
from ansible.utils.display import Display

from ..module_utils.placement import FOLDER_VARIABLE
from ..module_utils.protocol import Show
from . import builds, engine, notes, resident
from .program import VERSION
from .untrusted import untrusted

MODULE = "kubeplay.core.remote_task"
LACKS = "kubeplay_lacks"
PYTHON = "kubeplay_python"
# Ansible puts `environment:` on a command line, which sudo logs. Only what Python may need to start goes that way.
FOR_PYTHON = re.compile(r"(PATH|HOME|TMPDIR|LANG|(LC_|LD_|DYLD_|PYTHON|ANSIBLE_)\w*)$")
# These connections are known to carry a command's input, and to show the host when they end.
PIPING = ("ssh", "local")
FULL_BELOW_KIB = 1024
# What sudo says under requiretty, before it has run anything.
NEEDS_TERMINAL = "you must have a tty to run sudo"


class RemoteTask:
    """One task of an action, whose connection, become and async it uses."""

    def __init__(self, action: Any, task_vars: Dict[str, Any], variables: Dict[str, str]) -> None:
        self._action = action
        self._task_vars = task_vars
        self._host_vars = task_vars.get("ansible_delegated_vars", {}).get(action._task.delegate_to, task_vars)
        self._variables = variables
        # Only these are needed to find the program, and none of them is a secret.
        self._settings = {
            name: text for name, text in variables.items() if FOR_PYTHON.match(name) or name == FOLDER_VARIABLE
        }
        context, become = action._play_context, action._connection.become
        self._account = f"{context.remote_addr} {context.port} {context.become_user if become else context.remote_user}"
        self._may_pipe = self._pipelining_is_open()
        self._chose_pipelining = self._may_pipe and not action._on_controller()
        if self._chose_pipelining:
            action._connection.set_option("pipelining", True)

    def _pipelining_is_open(self) -> bool:
        """It saves four trips, and keeps the arguments off both disks. Only ssh and sudo are known to bear it."""
        connection = self._action._connection
        if connection.become and connection.become.name != "sudo":
            return False
        if connection.transport not in PIPING or not hasattr(connection, "get_option_and_origin"):
            return False
        # Before 2.19 Ansible adds its defaults to a task's variables, but not to their copy in `vars`.
        users_vars = self._host_vars.get("vars", self._host_vars)
        return bool(connection.get_option_and_origin("pipelining", hostvars=users_vars)[1] == "default")

    def run(self, request: Dict[str, Any], show: Show) -> Dict[str, Any]:
        """Each way that is given up has done nothing, so the task is never sent twice."""
        task = self._action._task
        environment = task.environment
        task.environment = [untrusted({name: text for name, text in self._variables.items() if FOR_PYTHON.match(name)})]
        try:
            result = self._through_resident(request, show) if self._can_pipe() else None
            result = self._through_module(request) if result is None else result
        finally:
            task.environment = environment
        for line in result.pop("kubeplay_trace", []):
            show({"trace": line})
        result.pop(LACKS, None)
        return result

    def _can_pipe(self) -> bool:
        action = self._action
        if action._task.async_val or constants.DEFAULT_KEEP_REMOTE_FILES or action._connection.transport not in PIPING:
            return False
        return bool((self._may_pipe and action._on_controller()) or action._is_pipelining_enabled("new"))

    def _through_resident(self, request: Dict[str, Any], show: Show) -> Optional[Dict[str, Any]]:
        """The note has the host's Python, or is empty for a host where the relay does not work."""
        context = self._action._play_context
        matter = json.dumps([self._account, context.remote_user, context.become_method, self._settings], sort_keys=True)
        noted = notes.read(matter)
        if noted == "":
            return None
        python = noted or self._known_python()
        result = self._relay(python, request, show) if python else None
        if result is not None:
            return result
        provided = self._provide()
        if provided.get("failed"):
            return provided
        python = shlex.quote(provided[PYTHON])
        # That run may have shown that sudo wants a terminal.
        result = self._relay(python, request, show) if self._can_pipe() else None
        notes.write(matter, "" if result is None else python)
        # Ansible keeps the interpreter that it has discovered as a fact.
        if result is not None and "ansible_facts" in provided:
            result["ansible_facts"] = provided["ansible_facts"]
        return result

    def _known_python(self) -> Optional[str]:
        """A wrong guess only costs the module's run, which finds the right one."""
        setting = constants.config.get_config_value("INTERPRETER_PYTHON", variables=self._host_vars)
        if setting and not setting.startswith("auto"):
            return " ".join(shlex.quote(word) for word in self._action._templar.template(setting).split())
        discovered = self._host_vars.get("ansible_facts", {}).get("discovered_interpreter_python")
        return discovered and shlex.quote(discovered)

    def _relay(self, python: str, request: Dict[str, Any], show: Show) -> Optional[Dict[str, Any]]:
        action = self._action
        if not action._on_controller():
            return resident.run(action, python, request, self._variables, show)
        # Otherwise the local connection gives sudo a terminal as its input.
        was_piping = action._connection.get_option("pipelining")
        action._connection.set_option("pipelining", True)
        try:
            return resident.run(action, python, request, self._variables, show)
        except AnsibleError as error:
            if NEEDS_TERMINAL not in str(error):
                raise
            return None
        finally:
            action._connection.set_option("pipelining", was_piping)

    def _through_module(self, request: Dict[str, Any]) -> Dict[str, Any]:
        order = {"request": json.loads(engine.encode(request)), "variables": self._variables}
        background = bool(self._action._task.async_val) and not self._has_native_async()
        if not background:
            result = self._send(**order)
            if LACKS not in result:
                return result
        result = self._provide()
        return result if result.get("failed") else self._send(background, **order)

    def _has_native_async(self) -> bool:
        """Newer versions of ansible-core drop the attribute."""
        return bool(getattr(self._action._connection, "has_native_async", False))

    def _provide(self) -> Dict[str, Any]:
        """Forks that share a host and a user take turns, so that only the first uploads."""
        with notes.locked(self._account):
            offered = builds.known()
            result = self._send()
            if LACKS in result and result[LACKS] not in offered:
                builds.learn(str(result[LACKS]))
                result = self._send()
            return self._upload(str(result[LACKS])) if LACKS in result else result

    def _upload(self, platform: str) -> Dict[str, Any]:
        """The program is no secret, so any become user may read it, from a folder that holds nothing else."""
        action, shell = self._action, self._action._connection._shell
        modules_folder = shell.tmpdir
        folder = action._make_tmp_path()
        shell.tmpdir = modules_folder
        upload = shell.join_path(folder, "kubeplay")
        Display().v(f"Uploading {builds.path_of(platform)}", host=action._play_context.remote_addr)
        try:
            try:
                action._transfer_file(builds.packed(platform), upload)
            except AnsibleError:
                self._require_space(folder)
                raise
            self._command(f"chmod 755 {shlex.quote(folder)} && chmod 644 {shlex.quote(upload)}")
            return self._send(upload=upload)
        finally:
            self._command(shell.remove(folder, recurse=True))

    def _require_space(self, folder: str) -> None:
        """sftp calls a full disk just a failure."""
        free = re.search(r"(\d+)\s+\d+%", self._command(f"df -Pk {shlex.quote(folder)}"))
        if free and int(free.group(1)) < FULL_BELOW_KIB:
            raise AnsibleActionFail(
                f"The kubeplay program could not be uploaded to {folder}: its disk is full. "
                "Free some space, or set ansible_remote_tmp to a folder on another disk."
            ) from None

    def _command(self, command: str) -> str:
        return str(self._action._low_level_execute_command(command, sudoable=False)["stdout"])

    def _send(self, background: bool = False, **order: Any) -> Dict[str, Any]:
        result = self._execute(background, order)
        if self._chose_pipelining and NEEDS_TERMINAL in str(result.get("module_stderr")):
            self._action._connection.set_option("pipelining", False)
            return self._execute(background, order)
        return result

    def _execute(self, background: bool, order: Dict[str, Any]) -> Dict[str, Any]:
        # As one text, which no version of Ansible reads anything into.
        text = json.dumps({"version": VERSION, "builds": builds.known(), "variables": self._settings, **order})
        result = self._action._execute_module(MODULE, {"order": text}, task_vars=self._task_vars, wrap_async=background)
        return dict(result)
