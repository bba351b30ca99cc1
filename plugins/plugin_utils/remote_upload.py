"""Makes sure that a host has the binary, and uploads it if not."""

import re
import shlex
from typing import Any, Dict

from ansible.errors import AnsibleActionFail, AnsibleError
from ansible.utils.display import Display

from . import builds, notes
from .host import Host, HostError

# remote_task sets this key to the host's platform if the binary is missing.
LACKS = "kubeplay_lacks"
FULL_BELOW_KIB = 1024


def provide(host: Host) -> str:
    """Put the binary on the host unless it is there, and return the command of the host's Python.

    Forks that share a host and a user take turns, so that only the first uploads.
    """
    with notes.locked(host.account()):
        offered = builds.known()
        result = host.run_module()
        if LACKS in result and result[LACKS] not in offered:
            builds.learn(str(result[LACKS]))
            result = host.run_module()
        if LACKS in result:
            result = _upload(host, str(result[LACKS]))
    if result.get("failed"):
        raise HostError(result)
    return shlex.quote(result["kubeplay_python"])


def _upload(host: Host, platform: str) -> Dict[str, Any]:
    """Upload the binary to a directory of its own. It is no secret, so any become user may read it there."""
    action = host.action
    shell = host.connection._shell
    modules_directory = shell.tmpdir
    directory = action._make_tmp_path()
    shell.tmpdir = modules_directory
    upload = shell.join_path(directory, "kubeplay")
    Display().v(f"Uploading {builds.path_of(platform)}", host=action._play_context.remote_addr)
    try:
        try:
            action._transfer_file(builds.packed(platform), upload)
        except AnsibleError:
            _require_space(host, directory)
            raise
        host.run_as_login(f"chmod 755 {shlex.quote(directory)} && chmod 644 {shlex.quote(upload)}")
        return host.run_module(upload=upload)
    finally:
        host.run_as_login(shell.remove(directory, recurse=True))


def _require_space(host: Host, directory: str) -> None:
    """Raise an error that names a full disk, which sftp calls just a failure."""
    free = re.search(r"(\d+)\s+\d+%", host.run_as_login(f"df -Pk {shlex.quote(directory)}"))
    if free and int(free.group(1)) < FULL_BELOW_KIB:
        raise AnsibleActionFail(
            f"The kubeplay binary could not be uploaded to {directory}: its disk is full. "
            "Free some space, or set ansible_remote_tmp to a directory on another disk."
        ) from None
