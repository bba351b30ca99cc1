"""Runs a task through the module remote_task, after uploading the program if the host lacks it."""

import json
import re
import shlex
from typing import Any, Dict

from ansible.errors import AnsibleActionFail, AnsibleError
from ansible.utils.display import Display

from . import builds, engine
from .program import VERSION
from .untrusted import untrusted

MODULE = "kubeplay.core.remote_task"
LACKS = "kubeplay_lacks"
# Ansible puts `environment:` on a command line, which sudo logs. Only what Python may need to start goes that way.
FOR_PYTHON = re.compile(r"(PATH|HOME|TMPDIR|LANG|(LC_|LD_|DYLD_|PYTHON|ANSIBLE_)\w*)$")
FULL_BELOW_KIB = 1024
# What sudo says under requiretty, before it has run anything.
NEEDS_TERMINAL = "you must have a tty to run sudo"


class RemoteTask:
    """One task of an action, whose connection, become and async it uses."""

    def __init__(self, action: Any, task_vars: Dict[str, Any], variables: Dict[str, str]) -> None:
        self._action = action
        self._task_vars = task_vars
        self._variables = variables
        self._chose_pipelining = self._pipelining_is_open()
        if self._chose_pipelining:
            action._connection.set_option("pipelining", True)

    def _pipelining_is_open(self) -> bool:
        """It saves four trips, and keeps the arguments off both disks. Only ssh and sudo are known to bear it."""
        connection, task = self._action._connection, self._action._task
        become = connection.become.name if connection.become else "sudo"
        if (connection.transport, become) != ("ssh", "sudo") or not hasattr(connection, "get_option_and_origin"):
            return False
        host_vars = self._task_vars.get("ansible_delegated_vars", {}).get(task.delegate_to, self._task_vars)
        # Before 2.19 Ansible adds its defaults to a task's variables, but not to their copy in `vars`.
        users_vars = host_vars.get("vars", host_vars)
        return bool(connection.get_option_and_origin("pipelining", hostvars=users_vars)[1] == "default")

    def run(self, request: Dict[str, Any]) -> Dict[str, Any]:
        """A host that lacks the program has done nothing, so the request can be sent again."""
        request = json.loads(engine.encode(request))
        background = bool(self._action._task.async_val) and not self._has_native_async()
        if not background:
            result = self._send(request=request)
            if LACKS not in result:
                return result
        result = self._provide()
        if not result.get("failed"):
            result = self._send(background, request=request)
        result.pop(LACKS, None)
        return result

    def _has_native_async(self) -> bool:
        """Newer versions of ansible-core drop the attribute."""
        return bool(getattr(self._action._connection, "has_native_async", False))

    def _provide(self) -> Dict[str, Any]:
        """Forks that share a host and a user take turns, so that only the first uploads."""
        context = self._action._play_context
        user = context.become_user if self._action._connection.become else context.remote_user
        with builds.exclusively(f"{context.remote_addr} {context.port} {user}"):
            offered = builds.known()
            result = self._send()
            if LACKS in result and result[LACKS] not in offered:
                builds.learn(str(result[LACKS]))
                result = self._send()
            return self._upload(builds.path_of(str(result[LACKS]))) if LACKS in result else result

    def _upload(self, program: str) -> Dict[str, Any]:
        """The program is no secret, so any become user may read it, from a folder that holds nothing else."""
        action, shell = self._action, self._action._connection._shell
        modules_folder = shell.tmpdir
        folder = action._make_tmp_path()
        shell.tmpdir = modules_folder
        upload = shell.join_path(folder, "kubeplay")
        Display().v(f"Uploading {program}", host=action._play_context.remote_addr)
        try:
            try:
                action._transfer_file(program, upload)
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
        order.update(version=VERSION, builds=builds.known(), variables=self._variables)
        task = self._action._task
        environment = task.environment
        task.environment = [untrusted({name: text for name, text in self._variables.items() if FOR_PYTHON.match(name)})]
        try:
            # As one text, which no version of Ansible reads anything into.
            args = {"order": json.dumps(order)}
            return dict(self._action._execute_module(MODULE, args, task_vars=self._task_vars, wrap_async=background))
        finally:
            task.environment = environment
