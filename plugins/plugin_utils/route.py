"""Decides how a task reaches an engine."""

import enum
import shlex
from typing import NamedTuple

from ansible import constants
from ansible.errors import AnsibleError

from . import remote_engine, run_cache
from .host import Host
from .remote_upload import ensure_binary

# These connections are known to carry a command's input, and to show the host when they end.
PIPING_CONNECTIONS = ("ssh", "local")
# What sudo says under requiretty, before it has run anything.
NEEDS_TERMINAL = "you must have a tty to run sudo"
# This copies its input, and says so if that ends within ten seconds.
# On a terminal it only stays for a moment, since Ansible fails if it can't send the input.
PROBE = (
    "PATH=$PATH:/usr/bin:/bin; "
    "if [ -t 0 ] || [ -t 1 ]; then sleep 1; exit 0; fi; "
    "exec 3<&0; cat <&3 & reader=$!; "
    "(sleep 10; kill $reader) </dev/null >/dev/null 2>&1 3<&- & "
    'wait $reader && echo " ended"; kill $!; exit 0'
)


class Mode(enum.Enum):
    """The ways in which a task can reach the binary."""

    # The action connects to the socket of an engine on the controller.
    DIRECT = "direct"
    # One command carries the task, on its standard input, to an engine that stays on the host.
    RELAY = "relay"
    # The module remote_task starts the binary for this one task.
    MODULE = "module"
    # The same with pipelining, for a host whose input is piped, but where no engine can stay.
    PIPED_MODULE = "piped module"


class Route(NamedTuple):
    mode: Mode
    # The command of the host's Python, which runs the relay.
    python: str = ""


def choose(host: Host) -> Route:
    """Return the route of a task. A host is probed once in a run, and no probe sends the task."""
    if host.action._task.async_val:
        return Route(Mode.MODULE)
    if host.is_controller and not host.connection.become:
        return Route(Mode.DIRECT)
    if not _settings_allow_piping(host):
        return Route(Mode.MODULE)
    cached = run_cache.read(_cache_key(host))
    if cached:
        return Route(Mode(cached["mode"]), cached["python"])
    # Forks that come together each probe. Under a lock, they would wait for an unreachable host one after another.
    route = _probe(host)
    run_cache.write(_cache_key(host), {"mode": route.mode.value, "python": route.python})
    return route


def forget(host: Host) -> None:
    """Have the next choice probe the host again."""
    run_cache.write(_cache_key(host), None)


def _cache_key(host: Host) -> str:
    return "route " + host.identity()


def _settings_allow_piping(host: Host) -> bool:
    """Report whether input may be piped. Without a setting for pipelining, it may under sudo, or with no become."""
    connection = host.connection
    if constants.DEFAULT_KEEP_REMOTE_FILES or connection.transport not in PIPING_CONNECTIONS:
        return False
    # Mitogen has no such setting, and pipes input under every become method.
    if host.uses_mitogen or host.action._is_pipelining_enabled("new"):
        return True
    if connection.become and connection.become.name != "sudo":
        return False
    if not hasattr(connection, "get_option_and_origin"):
        return False
    # Before 2.19 Ansible adds its defaults to a task's variables, but not to their copy in `vars`.
    _, origin = connection.get_option_and_origin("pipelining", hostvars=host.vars.get("vars", host.vars))
    return bool(origin == "default")


def _probe(host: Host) -> Route:
    """Return the relay if an engine on the host greets through it, and otherwise the module."""
    if not _input_is_piped(host):
        return Route(Mode.MODULE)
    python = host.known_python()
    if python and remote_engine.greets(host, python):
        return Route(Mode.RELAY, python)
    # Without pipelining, Ansible needs ACLs to become a user other than root.
    with host.pipelining():
        python = ensure_binary(host)
    if remote_engine.greets(host, python):
        return Route(Mode.RELAY, python)
    return Route(Mode.PIPED_MODULE)


def _input_is_piped(host: Host) -> bool:
    """Report whether a command's input reaches it through a pipe.

    A session recorder or `ssh -tt` puts a terminal in between, which echoes the input and never ends it.
    """
    try:
        output = host.run_with_input(f"/bin/sh -c {shlex.quote(PROBE)}", b"input")
    except AnsibleError as error:
        if NEEDS_TERMINAL not in str(error):
            raise
        return False
    return "input ended\n" in output["stdout"]
