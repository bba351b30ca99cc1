"""The far end of a stream to Python. It runs each of Ansible's modules in a fork of itself.

Most of a module's time goes to starting Python and compiling its common libraries, so this process does that once.
Each fork then runs the module's payload unchanged, and finds those libraries loaded.

A payload is mostly an archive, which is the same for each run of a module. So this process keeps a few in numbered
slots. A request is a line with a marker, a slot and three sizes, and then three parts of those sizes: what comes
before the archive, the archive, and the rest. The archive is empty if the slot has it. A lone marker is a ping.

The last argument is the working directory of the modules. If it is empty, that is the one in which this process starts.
"""

import atexit
import base64
import contextlib
import functools
import gc
import importlib
import io
import os
import random
import select
import shutil
import signal
import site
import sys
import tempfile
import time
import types
import zipfile
import zipimport
from typing import Any, Dict, List, Optional, Sequence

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
# How many files of archives keep their compiled code. It is the engine's number of slots.
COMPILED_FILES = 16


class StreamEndedError(Exception):
    """The engine has closed the stream, or cancelled the module."""


class Archive:
    """A module and the libraries that it imports, as a zip file in base64."""

    def __init__(self, encoded: bytes) -> None:
        self.encoded = encoded
        self._checksums: Dict[str, int] = {}

    def decode(self) -> bytes:
        return base64.b64decode(self.encoded)

    def checksums(self) -> Dict[str, int]:
        """Return the checksum of each file."""
        if not self._checksums:
            with zipfile.ZipFile(io.BytesIO(self.decode())) as opened:
                self._checksums = {member.filename: member.CRC for member in opened.infolist()}
        return self._checksums


class Libraries:
    """The common libraries, loaded from the archive of the first module.

    They remember where they came from, and Ansible expects the module there too, as when it names who has deprecated
    something. So each module's archive takes the place of the last, in a file with no name, which can't be left behind.
    """

    def __init__(self, archive: Archive) -> None:
        self.file = tempfile.TemporaryFile()  # noqa: SIM115
        self._path = f"/proc/{os.getpid()}/fd/{self.file.fileno()}"
        self._store(archive)
        if not can_fork_read(self._path):
            raise PermissionError(self._path)
        checksums = archive.checksums()
        self._caches_code = cache_compiled_code()
        sys.path.insert(0, self._path)
        for name in COMMON_LIBRARIES:
            if name.replace(".", "/") + ".py" in checksums:
                importlib.import_module(name)
        sys.path.remove(self._path)
        sources = [getattr(module, "__dict__", {}).get("__file__") or "" for module in list(sys.modules.values())]
        members = [source[len(self._path) + 1 :] for source in sources if source.startswith(self._path + "/")]
        self._checksums = {member: checksums[member] for member in members}
        self._installation = describe_installation()
        spare_at_exit()

    def fit(self, archive: Archive) -> bool:
        """Return whether a new Python would load the same libraries for the module with this archive."""
        same_sources = self._checksums.items() <= archive.checksums().items()
        return same_sources and self._installation == describe_installation()

    def switch_to(self, archive: Archive) -> None:
        """Make further imports come from this archive."""
        self._store(archive)
        # All importers of an archive share its table of contents. Before Python 3.10, nothing public renews that.
        tables = zipimport._zip_directory_cache  # type: ignore[attr-defined]
        shared = tables.pop(self._path)
        zipimport.zipimporter(self._path)
        shared.clear()
        shared.update(tables[self._path])
        tables[self._path] = shared

    def compile_module(self, archive: Archive) -> None:
        """Compile the current archive's module here, so that each fork that runs it finds its code in the cache."""
        if not self._caches_code:
            return
        for member in archive.checksums():
            directory, _, file = member.rpartition("/")
            if directory == "ansible/modules" and file != "__init__.py":
                with contextlib.suppress(Exception):  # The fork will meet the same error, and report it.
                    zipimport.zipimporter(f"{self._path}/{directory}").get_code(os.path.splitext(file)[0])

    def _store(self, archive: Archive) -> None:
        self.file.seek(0)
        self.file.write(archive.decode())
        self.file.truncate()


def cache_compiled_code() -> bool:
    """Cache the code that is compiled from an archive, by its path and its source. Return whether this Python can.

    That helps even a file that is used only once, since an import compiles it twice.
    """
    if not hasattr(zipimport, "_compile_source"):
        return False
    zipimport._compile_source = functools.lru_cache(maxsize=COMPILED_FILES)(zipimport._compile_source)
    return True


def spare_at_exit() -> None:
    """Keep each fork from freeing, at its exit, the modules that are loaded now. That would take a third of its time.

    Whatever the fork itself loads or creates is finalized as usual, so that its open files are flushed.
    """
    if not hasattr(gc, "freeze"):
        return
    loaded = {name: module for name, module in sys.modules.items() if name not in ("sys", "builtins", "__main__")}
    # The list refers to itself, so only the garbage collector could free it, and that skips what is frozen.
    kept: List[Any] = [loaded]
    kept.append(kept)
    gc.freeze()

    # Python clears the modules that it finds in sys.modules. The exit handlers of the fork come before this one.
    @atexit.register
    def hide_modules() -> None:
        for name in loaded:
            sys.modules.pop(name, None)


def can_fork_read(path: str) -> bool:
    """Return whether a fork may read a file. It may not read its parent's under /proc if Python has capabilities."""
    child = os.fork()
    if child == 0:
        os._exit(0 if os.access(path, os.R_OK) else 1)
    return os.waitpid(child, 0)[1] == 0


def describe_installation() -> List[Any]:
    """Return a value that changes when a task installs or removes Python, one of its packages, or a system library."""
    description: List[Any] = []
    pythons = (sys.executable, shutil.which("python3"))
    # A directory for packages is on the path only if it existed at the start.
    for path in (*pythons, *site.getsitepackages(), site.getusersitepackages(), *sys.path, *SYSTEM_FILES):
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


def prepare(libraries: Optional[Libraries], archive: Archive) -> Optional[Libraries]:
    """Return the libraries, ready for a module, or None if they can't be. A plain run then reports what is wrong."""
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            libraries = libraries or Libraries(archive)
        if not libraries.fit(archive):
            return None
        libraries.switch_to(archive)
        libraries.compile_module(archive)
    except (Exception, SystemExit):
        return None
    return libraries


def serve() -> Optional[bytes]:
    """Serve requests. Return a module's payload in the fork that is to run it, and None at the stream's end."""
    requests = sys.stdin.buffer
    libraries = None
    archives: Dict[int, Archive] = {}
    for line in requests:
        marker, *numbers = line.split()
        if not numbers:
            respond(marker, "0")
            continue
        slot, *sizes = map(int, numbers)
        parts = [requests.read(size) for size in sizes]
        if [len(part) for part in parts] != sizes:  # A part of a payload must never run.
            return None
        before, new_archive, after = parts
        if new_archive:
            archives[slot] = Archive(new_archive)
        libraries = prepare(libraries, archives[slot])
        if not libraries:
            respond(marker, "declined")
            return None
        # Before Python 3.9, a warning from compiling would stay in the buffer, and each fork would repeat it.
        sys.stderr.flush()
        stdout, stderr = os.pipe(), os.pipe()
        child = os.fork()
        if child == 0:
            os.setsid()
            libraries.file.close()
            empty = os.open(os.devnull, os.O_RDONLY)
            for source, target in ((empty, STDIN), (stdout[1], STDOUT), (stderr[1], STDERR)):
                os.dup2(source, target)
            for descriptor in (empty, *stdout, *stderr):
                os.close(descriptor)
            return before + archives[slot].encoded + after
        os.close(stdout[1])
        os.close(stderr[1])
        respond(marker, str(supervise(child, {stdout[0]: STDOUT, stderr[0]: STDERR})))
    return None


def run_as_main(payload: bytes, directory: str) -> None:
    """Run a payload as Python runs a script from stdin, without what this process has cached of the container."""
    with contextlib.suppress(OSError):  # An earlier task may have replaced the directory, or a link to it.
        if not os.path.samefile(".", directory):
            os.chdir(directory)
            os.environ["PWD"] = os.getcwd()
    gc.enable()
    tempfile.tempdir = None
    time.tzset()
    random.seed()  # Before Python 3.7, each fork would draw the same numbers.
    sys.argv = [""]
    main = types.ModuleType("__main__")
    main.__file__ = "<stdin>"
    sys.modules["__main__"] = main
    exec(compile(payload, "<stdin>", "exec", dont_inherit=True), main.__dict__)


def main() -> None:
    gc.disable()  # Loading the libraries leaves little garbage, and serving requests leaves no cycles.
    signal.signal(signal.SIGQUIT, signal.SIG_DFL)  # Busybox's shell leaves it ignored for its last command.
    directory = sys.argv[-1] or os.getcwd()
    try:
        payload = serve()
    except (StreamEndedError, BrokenPipeError):
        return
    if payload is not None:
        run_as_main(payload, directory)


if __name__ == "__main__":
    main()
