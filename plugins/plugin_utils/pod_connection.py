"""What the connection plugins share: each command and file is one call to the engine."""

import base64
import gc
import os
from typing import Any, Dict, Optional, Tuple

from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.plugins.connection import ConnectionBase
from ansible.utils.display import Display

from ..module_utils.protocol import with_hint
from . import engine
from .inventory_secrets import reveal

# The garbage collector runs after this many new objects, and not after Python's 700 or 2,000.
GC_THRESHOLD = 100_000


class PodConnection(ConnectionBase):
    """A connection to a container."""

    has_pipelining = True
    # The prefix of the plugin's option names, such as kubectl or oc.
    spelling = ""
    # The options of the task's previous call. Each task has a new connection, but a loop's items may name other pods.
    _previous_options: Optional[Dict[str, Any]] = None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # A worker that builds a module's payload would spend a third of that time in collections that free nothing.
        if os.getpid() != engine.controller_pid():
            gc.set_threshold(GC_THRESHOLD)

    def get_option(self, option: str, hostvars: Any = None) -> Any:
        # Given a user, Ansible would look for that user's home directory, and skip a become to that user.
        return None if option == "remote_user" else super().get_option(option, hostvars)

    def _connect(self) -> "PodConnection":
        if self._play_context.remote_user:
            Display().warning(
                "ansible_user and remote_user have no effect in a pod: Kubernetes runs each command as the "
                "container's own user. To change user, use become."
            )
        self._connected = True
        return self

    def exec_command(
        self, cmd: str, in_data: Optional[bytes] = None, sudoable: bool = True
    ) -> Tuple[int, bytes, bytes]:
        super().exec_command(cmd, in_data=in_data, sudoable=sudoable)
        Display().vvv(f"EXEC {cmd}", host=self._play_context.remote_addr)
        become = self._escalation(cmd) if sudoable else None
        result = self._call("exec", stdin=in_data or b"", command=_encoded(cmd), become=become)
        return result["rc"], base64.b64decode(result["stdout"] or ""), base64.b64decode(result["stderr"] or "")

    def put_file(self, in_path: str, out_path: str) -> None:
        super().put_file(in_path, out_path)
        Display().vvv(f"PUT {in_path} TO {out_path}", host=self._play_context.remote_addr)
        self._call("put", local=_encoded(in_path), remote=_encoded(out_path))

    def fetch_file(self, in_path: str, out_path: str) -> None:
        super().fetch_file(in_path, out_path)
        Display().vvv(f"FETCH {in_path} TO {out_path}", host=self._play_context.remote_addr)
        self._call("fetch", remote=_encoded(in_path), local=_encoded(out_path))

    def reset(self) -> None:
        self._call("reset")

    def close(self) -> None:
        self._connected = False

    def _escalation(self, command: str) -> Optional[Dict[str, Any]]:
        """Return what the engine needs to reply to become's password prompt, or None if the command has no become."""
        become = self.become
        if not become or not become.success or become.success not in command:
            return None
        prompts = [become.prompt] if become.prompt and isinstance(become.prompt, str) else []
        if hasattr(become, "SU_PROMPT_LOCALIZATIONS"):
            prompts = become.get_option("prompt_l10n") or become.SU_PROMPT_LOCALIZATIONS
        password = become.get_option("become_pass") or ""
        return {"method": become.name, "success": become.success, "prompts": prompts, "password": _encoded(password)}

    def _call(self, name: str, stdin: bytes = b"", **args: Any) -> Dict[str, Any]:
        """Run the engine's call connection.NAME with this connection's options, and raise its failure."""
        prefix = self.spelling + "_"
        given = self.get_options() if hasattr(self, "get_options") else self._options  # Old versions lack the method.
        options = {key.replace(prefix, "", 1): reveal(value) for key, value in given.items()}
        options["pod"] = options["pod"] or self._play_context.remote_addr
        later_step = options == self._previous_options
        self._previous_options = dict(options)
        options.update(spelling=self.spelling, check_mode=bool(self._play_context.check_mode), later_step=later_step)
        variables = {str(key): str(value) for key, value in (options.pop("local_env_vars") or {}).items()}
        shell = self._play_context.executable or "/bin/sh"
        args.update(options=options, shell=shell)
        request = {"module": f"connection.{name}", "args": args, "stdin": _encoded(stdin)}
        result = engine.run(request, os.getcwd(), variables)
        for warning in result.get("warnings", ()):
            Display().warning(warning)
        if result.get("failed"):
            raise (AnsibleConnectionFailure if result.get("unreachable") else AnsibleError)(with_hint(result))
        return result


def _encoded(value: Any) -> str:
    """Return a value in base64. Commands and paths need not be UTF-8, which is all that JSON carries."""
    data = value if isinstance(value, bytes) else str(value).encode(errors="surrogateescape")
    return base64.b64encode(data).decode()
