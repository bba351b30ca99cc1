"""The far end of a stream to Python. It runs each of Ansible's modules in a fork of itself.

Most of a module's time goes to starting Python and compiling its common libraries, so this process does that once.
Each fork then runs the module's payload unchanged, and finds those libraries loaded.

A request is a line with a marker, the payload's size, and the start and end of its archive, and then the payload.
A line with only a marker is a ping.
"""

import base64
import contextlib
import gc
import importlib
import io
import os
import select
import signal
import site
import sys
import tempfile
import time
import types
import zipfile
from typing import Any, Dict, Iterator, List, Optional, Sequence

STDIN, STDOUT, STDERR = 0, 1, 2
# Each is loaded ahead if the first payload has it. All but the first came with ansible-core 2.19.
COMMON_LIBRARIES = (
    "ansible.module_utils.basic",
    "ansible.module_utils._internal._ansiballz._loader",
    "ansible.module_utils._internal._json._profiles._module_legacy_c2m",
    "ansible.module_utils._internal._json._profiles._module_legacy_m2c",
)
# A process reads these only once, like the directories on its path.
SYSTEM_FILES = ("/etc/ld.so.cache", "/etc/nsswitch.conf", "/etc/localtime")


class StreamEndedError(Exception):
    """The engine has closed the stream, or cancelled the module."""


class PayloadPath:
    """The __path__ of a package that was loaded ahead. It leads into the archive of the module that is running."""

    def __init__(self, entries: Sequence[str], first_archive: str) -> None:
        self._entries = list(entries)
        self._first_archive = first_archive

    def __iter__(self) -> Iterator[str]:
        archive = next((entry for entry in sys.path if entry.endswith("_payload.zip")), self._first_archive)
        return iter([entry.replace(self._first_archive, archive, 1) for entry in self._entries])

    def __getitem__(self, index: Any) -> Any:
        return list(self)[index]

    def __len__(self) -> int:
        return len(self._entries)


class Libraries:
    """The common libraries, loaded from the archive of the first module."""

    def __init__(self, data: bytes) -> None:
        checksums = checksums_in(data)
        with tempfile.NamedTemporaryFile(prefix="kubeplay-", suffix=".zip") as archive:
            archive.write(data)
            archive.flush()
            sys.path.insert(0, archive.name)
            for name in COMMON_LIBRARIES:
                if name.replace(".", "/") + ".py" in checksums:
                    importlib.import_module(name)
            sys.path.remove(archive.name)
        self._checksums: Dict[str, int] = {}
        for module in list(sys.modules.values()):
            attributes = getattr(module, "__dict__", {})
            source = attributes.get("__file__") or ""
            if source.startswith(archive.name):
                member = source[len(archive.name) + 1 :]
                self._checksums[member] = checksums[member]
                if attributes.get("__path__"):
                    attributes["__path__"] = PayloadPath(attributes["__path__"], archive.name)
        self._installation = describe_installation()
        if hasattr(gc, "freeze"):  # A fork then copies less memory, and exits sooner.
            gc.freeze()

    def fit(self, data: bytes) -> bool:
        """Return whether a new Python would load the same libraries for the module with this archive."""
        return self._checksums.items() <= checksums_in(data).items() and self._installation == describe_installation()


def checksums_in(archive: bytes) -> Dict[str, int]:
    """Return the checksum of each file in an archive."""
    with zipfile.ZipFile(io.BytesIO(archive)) as opened:
        return {member.filename: member.CRC for member in opened.infolist()}


def describe_installation() -> List[Any]:
    """Return a value that changes when a task installs or removes Python, one of its packages, or a system library."""
    description: List[Any] = []
    for path in (sys.executable, site.getusersitepackages(), *sys.path, *SYSTEM_FILES):
        try:
            status = os.stat(path or "")
            description.append((status.st_ino, status.st_mtime_ns))
        except OSError:
            description.append(None)
    return description


def wait_until_ready(to_read: Sequence[int] = (), to_write: Sequence[int] = ()) -> List[int]:
    """Return the readable descriptors, once one of either kind is ready. No request comes while a module runs."""
    readable = select.select([STDIN, *to_read], to_write, [])[0]
    if STDIN in readable:
        raise StreamEndedError
    return readable


def write(descriptor: int, data: bytes) -> None:
    """Write to the stream in pieces that can't block, since a runtime stops reading when the connection closes."""
    while data:
        wait_until_ready(to_write=[descriptor])
        data = data[os.write(descriptor, data[: select.PIPE_BUF]) :]


def respond(marker: bytes, status: str) -> None:
    """End both outputs of a request."""
    write(STDOUT, marker + f" {status}\n".encode())
    write(STDERR, marker + b"\n")


def supervise(child: int, outputs: Dict[int, int]) -> int:
    """Pass a module's outputs on until it and its background children have closed them, and return its exit code."""
    try:
        while outputs:
            for source in wait_until_ready(to_read=list(outputs)):
                data = os.read(source, 1 << 16)
                write(outputs[source], data)
                if not data:
                    os.close(source)
                    del outputs[source]
    except (StreamEndedError, OSError):
        for kill in (os.kill, os.killpg):  # The child may not have its own group yet.
            with contextlib.suppress(OSError):
                kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
        raise
    status = os.waitpid(child, 0)[1]
    return 128 + os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)


def load_quietly(archive: bytes) -> Optional[Libraries]:
    """Load the libraries, or return None. A plain run of the module then reports what is wrong."""
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            return Libraries(archive)
    except (Exception, SystemExit):
        return None


def serve() -> Optional[bytes]:
    """Serve requests. Return a module's payload in the fork that is to run it, and None at the stream's end."""
    requests = sys.stdin.buffer
    libraries = None
    for line in requests:
        marker, *numbers = line.split()
        if not numbers:
            respond(marker, "0")
            continue
        size, archive_start, archive_end = map(int, numbers)
        payload = requests.read(size)
        if len(payload) < size:  # A part of a payload must never run.
            return None
        archive = base64.b64decode(payload[archive_start:archive_end])
        libraries = libraries or load_quietly(archive)
        if not libraries or not libraries.fit(archive):
            respond(marker, "declined")
            return None
        stdout, stderr = os.pipe(), os.pipe()
        child = os.fork()
        if child == 0:
            os.setsid()
            empty = os.open(os.devnull, os.O_RDONLY)
            for source, target in ((empty, STDIN), (stdout[1], STDOUT), (stderr[1], STDERR)):
                os.dup2(source, target)
            for descriptor in (empty, *stdout, *stderr):
                os.close(descriptor)
            return payload
        os.close(stdout[1])
        os.close(stderr[1])
        respond(marker, str(supervise(child, {stdout[0]: STDOUT, stderr[0]: STDERR})))
    return None


def run_as_main(payload: bytes, directory: str) -> None:
    """Run a payload as Python runs a script from stdin, without what this process has cached of the container."""
    with contextlib.suppress(OSError):  # An earlier task may have replaced the directory.
        os.chdir(directory)
    tempfile.tempdir = None
    time.tzset()
    sys.argv = [""]
    main = types.ModuleType("__main__")
    main.__file__ = "<stdin>"
    sys.modules["__main__"] = main
    exec(compile(payload, "<stdin>", "exec", dont_inherit=True), main.__dict__)


def main() -> None:
    directory = os.getcwd()
    try:
        payload = serve()
    except (StreamEndedError, BrokenPipeError):
        return
    if payload is not None:
        run_as_main(payload, directory)


if __name__ == "__main__":
    main()
