"""Carries one task's bytes between standard input and output and the socket of a host's engine.

This text is sent with each task, and run by `python -IS`. Its start is much of the task's time, so it is short, and
imports only modules that are written in C.
"""

import _socket
import posix
import select
import sys

# These differ from one login or command to the next, and mean nothing to a task.
VOLATILE = (b"SSH_CLIENT", b"SSH_CONNECTION", b"SSH_TTY", b"SUDO_", b"XDG_SESSION", b"SHLVL", b"OLDPWD", b"_")
CHUNK = 1 << 16


def relay(run: str, name: str, greeting: bytes, payload: bytes) -> None:
    """Relay the request on standard input. For a blank line, only pass on the greeting.

    payload is the repr of a dict, which is needed only to start an engine. Its key source holds engine_start.py.
    """
    # Some login shells never pass on the end of input.
    request = sys.stdin.buffer.readline()
    # A new login may have other groups or variables, and then gets another engine.
    variables = sorted(item for item in posix.environ.items() if not item[0].startswith(VOLATILE))
    login = ascii((posix.getgid(), sorted(posix.getgroups()), posix.getcwd(), variables)).encode()
    directory = f"/tmp/kubeplay-{run}-{posix.geteuid()}"
    path = f"{directory}/{name}-{int.from_bytes(login, 'big') % 0xFFFFFFFFFFFFFFC5:x}"

    connection = _socket.socket(_socket.AF_UNIX)
    connection.settimeout(30)
    try:
        found = posix.lstat(directory)
        private = (found.st_uid, found.st_mode & 0o170077) == (posix.geteuid(), 0o40000)
        greeted = private and connection.connect_ex(path) == 0 and connection.recv(1, _socket.MSG_PEEK)
    except OSError:
        greeted = False
    if not greeted:
        scope = eval(payload)
        exec(scope["source"], scope)
        try:
            connection = scope["connect_on_host"](path, scope)
        except Exception as error:  # The controller probes the host, and reports the cause.
            sys.exit(str(error))
    if connection.recv(CHUNK) != greeting:
        sys.exit("the binary is of another build")
    # The greeting is passed on before the task is sent: a controller that lacks it knows that nothing was done.
    _write(greeting)
    if not request.strip():
        return
    connection.settimeout(None)
    watch = select.poll()
    watch.register(connection, select.POLLIN)
    # There is no terminal to hang up, and only standard output shows that nobody listens. Leaving cancels the task.
    watch.register(1, 0)
    try:
        connection.sendall(request)
        while 1 not in dict(watch.poll()) and _write(connection.recv(CHUNK)):
            pass
    except ConnectionError:
        pass
    try:
        posix.write(2, posix.read(posix.open(path + ".stderr", posix.O_RDONLY), CHUNK))
    finally:
        posix._exit(0)


def _write(data: bytes) -> bytes:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()
    return data
