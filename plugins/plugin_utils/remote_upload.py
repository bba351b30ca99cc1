"""Makes sure that a host has the binary, and uploads it if not."""

import re
import shlex
from typing import Any, Dict

from ansible.errors import AnsibleActionFail, AnsibleError
from ansible.utils.display import Display

from . import remote_binaries, run_cache
from .errors import HostError
from .host import Host

# remote_task sets this key to the host's platform if the binary is missing.
MISSING_BINARY = "kubeplay_missing_binary"
FULL_BELOW_KIB = 1024


def ensure_binary(host: Host) -> str:
    """Put the binary on the host unless it is there, and return the command of the host's Python.

    Forks that share a host and a user take turns, so that only the first uploads.
    """
    with run_cache.locked(host.account()):
        offered = remote_binaries.known()
        result = host.run_module()
        if MISSING_BINARY in result and result[MISSING_BINARY] not in offered:
            remote_binaries.add(str(result[MISSING_BINARY]))
            result = host.run_module()
        if MISSING_BINARY in result:
            result = _upload(host, str(result[MISSING_BINARY]))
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
    Display().v(f"Uploading {remote_binaries.path_of(platform)}", host=action._play_context.remote_addr)
    try:
        try:
            action._transfer_file(remote_binaries.compressed(platform), upload)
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
