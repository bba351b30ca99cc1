"""Keeps the binary on a host, in a directory that only the task's user can alter.

relay.py runs this text on a host too, so it imports only the standard library.
"""

import contextlib
import errno
import fcntl
import gzip
import hashlib
import os
import pwd
import shutil
import stat
import subprocess
import tempfile
import time
import zlib
from typing import IO, Any, Dict, List, Optional

DIRECTORY_VARIABLE = "KUBEPLAY_REMOTE_DIR"
ROOTS_DIRECTORY = "/var/lib/kubeplay"
VERSION_SECONDS = 30
PARTIAL = ".kubeplay-partial-"
ABANDONED_SECONDS = 3600
CHUNK = 1 << 20


class StoreError(Exception):
    """The binary cannot be kept on this host."""


class Build:
    """One build of the binary. Each user of a copy holds a shared lock on it, so that it is not cleared."""

    def __init__(self, digest: str, size: int) -> None:
        self._prefix = _prefix()
        self._name = self._prefix + digest
        self._digest = digest
        self._size = size

    def open(self) -> Optional[IO[bytes]]:
        """Return the locked binary, or None if it is not here. Other builds are removed on the way."""
        for directory in _directories():
            with contextlib.suppress(OSError, StoreError):
                real = _executable(directory)
                self._clear(real)
                binary = self._open_locked(os.path.join(real, self._name))
                if binary:
                    return binary
        return None

    def store(self, upload: str) -> None:
        """Decompress an upload into the first directory that can take it.

        The hash is taken of what is written, since the user who uploaded it can still alter the upload.
        """
        causes: List[str] = []
        directory = _first_usable(_directories(), self._size, causes)
        if not directory:
            raise _no_place(causes)
        try:
            with gzip.open(upload) as source, tempfile.NamedTemporaryFile(prefix=PARTIAL, dir=directory) as partial:
                digest = hashlib.sha256()
                for chunk in iter(lambda: source.read(min(CHUNK, self._size - partial.tell())), b""):
                    digest.update(chunk)
                    partial.write(chunk)
                if digest.hexdigest() != self._digest:
                    raise StoreError("The uploaded kubeplay binary has the wrong checksum. Run the task again.")
                partial.flush()
                os.fchmod(partial.fileno(), 0o500)
                os.fsync(partial.fileno())
                os.link(partial.name, partial.name + "-whole")
            # Only once it is closed, since a file that is open for writing cannot be run.
            os.rename(partial.name + "-whole", os.path.join(directory, self._name))
        except (EOFError, zlib.error):
            raise StoreError("The uploaded kubeplay binary is damaged. Run the task again.") from None
        except OSError as error:
            raise _no_place([_cause(directory, error)]) from None

    def _open_locked(self, path: str) -> Optional[IO[bytes]]:
        """Open a binary under a shared lock. Return None unless it is complete, and only this user can alter it."""
        binary = open(path, "rb")  # noqa: SIM115
        with contextlib.suppress(OSError):  # Some network file systems have no locks.
            fcntl.flock(binary, fcntl.LOCK_SH)
        found = os.fstat(binary.fileno())
        complete = found.st_nlink and found.st_size == self._size and found.st_mode & stat.S_IXUSR
        if complete and found.st_uid == os.geteuid() and not found.st_mode & 0o022:
            return binary
        binary.close()
        return None

    def _clear(self, directory: str) -> None:
        """Remove other builds that no task is running, and copies that were cut short."""
        for name in os.listdir(directory):
            path = os.path.join(directory, name)
            with contextlib.suppress(OSError):
                if name.startswith(PARTIAL) and time.time() - os.stat(path).st_mtime > ABANDONED_SECONDS:
                    os.unlink(path)
                elif name.startswith(self._prefix) and name != self._name:
                    _remove_unless_locked(path)


def find_binary(builds: Dict[str, List[Any]], version: str) -> Optional[IO[bytes]]:
    """Return the open binary, or None if it should be uploaded. builds has each platform's hash and size.

    If the user's own directories can't take it, one that an administrator installed comes before root's directory.
    """
    build = builds.get(platform())
    binary = Build(*build).open() if build else None
    # Until the controller has heard of this platform, the size is unknown.
    size = build[1] if build else 0
    causes: List[str] = []
    if binary or _first_usable(_users_directories(), size, causes):
        return binary
    if os.environ.get(DIRECTORY_VARIABLE):
        raise _no_place(causes)
    try:
        return _installed(version)
    except (OSError, subprocess.SubprocessError, StoreError) as error:
        causes.append(_cause(f"PATH ({os.environ.get('PATH', os.defpath)})", error))
    if _first_usable(_roots_directories(), size, causes):
        return None
    raise _no_place(
        causes,
        f" Or have an administrator copy kubeplay {version} for {platform()} to this host, "
        "and run 'install -m 755 kubeplay /usr/bin/kubeplay' there.",
    )


def _first_usable(directories: List[str], size: int, causes: List[str]) -> Optional[str]:
    """Return the first of the directories that can take a binary. For each that can't, add the reason to causes."""
    for directory in directories:
        try:
            with contextlib.suppress(FileExistsError):
                os.mkdir(directory, 0o700)
            real = _executable(directory)
            disk = os.statvfs(real)
            free = disk.f_frsize * (disk.f_bavail if os.geteuid() else disk.f_bfree)
            if disk.f_blocks and free < size:
                raise StoreError(f"its disk is full ({free >> 20} MiB free, {size >> 20} MiB needed)")
            return real
        except (OSError, StoreError) as error:
            causes.append(_cause(directory, error))
    return None


def _installed(version: str) -> IO[bytes]:
    """Return the open kubeplay on the PATH, if it is of this version and build."""
    path = shutil.which("kubeplay")
    if not path:
        raise StoreError("it has no kubeplay that may run")
    found = build_of(path)
    if found != version:
        raise StoreError(f"{path} is version {found!r}, not {version}")
    return open(os.path.realpath(path), "rb")


def build_of(path: str) -> str:
    """Return the version and the build ID that a binary prints. The commit, which follows a comma, is left out."""
    output = subprocess.check_output(
        [path, "version"], stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, timeout=VERSION_SECONDS
    )
    return output[:60].decode(errors="replace").partition(",")[0].strip()


def record_flags() -> List[str]:
    """Return the engine's flags that name each directory in which it may record the tasks that have started."""
    flags = []
    for directory in _users_directories():
        with contextlib.suppress(OSError, StoreError):
            with contextlib.suppress(FileExistsError):
                os.mkdir(directory, 0o700)
            flags.append("--record=" + os.path.join(_private(directory), "started"))
    return flags


def platform() -> str:
    """Return this host's platform, as `uname -sm` prints it."""
    here = os.uname()
    return f"{here.sysname} {here.machine}"


def find_any_binary() -> Optional[str]:
    """Return the path of whichever build an earlier task left here."""
    for directory in _directories():
        with contextlib.suppress(OSError, StoreError):
            for entry in os.scandir(_executable(directory)):
                if entry.name.startswith(_prefix()):
                    return entry.path
    return None


def _prefix() -> str:
    """Return the start of the binaries' names. It has the platform, since different hosts may share a home."""
    return f"kubeplay-{platform().replace(' ', '-')}-"


def _remove_unless_locked(path: str) -> None:
    with open(path, "rb") as old:
        try:
            fcntl.flock(old, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return
        except OSError:  # NFS denies this lock to a reader, and keeps a running executable's file by itself.
            pass
        os.unlink(path)


def _directories() -> List[str]:
    return _users_directories() + _roots_directories()


def _roots_directories() -> List[str]:
    return [] if os.geteuid() or os.environ.get(DIRECTORY_VARIABLE) else [ROOTS_DIRECTORY]


def _users_directories() -> List[str]:
    """Return the directories that any user has. HOME is not used, since become may leave it at the old user's."""
    name = f"kubeplay-{os.geteuid()}"
    if os.environ.get(DIRECTORY_VARIABLE):
        return [os.path.join(os.path.abspath(os.path.expanduser(os.environ[DIRECTORY_VARIABLE])), name)]
    shared = [os.path.join(top, name) for top in ("/var/tmp", "/tmp")]
    try:
        return [os.path.join(pwd.getpwuid(os.geteuid()).pw_dir, ".kubeplay"), *shared]
    except KeyError:
        return shared


def _executable(directory: str) -> str:
    """Return the real path of a private directory, if executables may run there."""
    real = _private(directory)
    if os.statvfs(real).f_flag & getattr(os, "ST_NOEXEC", 0):
        raise StoreError("its disk is mounted noexec")
    return real


def _private(directory: str) -> str:
    """Return the directory's real path, if no other user can alter it or any of its parents."""
    real = os.path.join(os.path.realpath(os.path.dirname(directory)), os.path.basename(directory))
    found = os.lstat(real)
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.geteuid() or found.st_mode & 0o022:
        raise StoreError("it is not a directory that only this user can write to")
    above = real
    while above != "/":
        above = os.path.dirname(above)
        found = os.lstat(above)
        if found.st_uid not in (0, os.geteuid()) or (found.st_mode & 0o022 and not found.st_mode & stat.S_ISVTX):
            raise StoreError(f"another user can alter {above}")
    return real


def _cause(directory: str, error: Exception) -> str:
    """Describe why a directory can't be used."""
    if not isinstance(error, OSError):
        return f"{directory}: {error}"
    full = error.errno in (errno.ENOSPC, errno.EDQUOT)
    return f"{directory}: {'its disk is full' if full else error.strerror or error}"


def _no_place(causes: List[str], other_remedy: str = "") -> StoreError:
    return StoreError(
        f"This host has no place for the kubeplay binary. {'; '.join(causes)}. "
        f"Fix that, or name another directory with {DIRECTORY_VARIABLE} in the task's environment.{other_remedy}"
    )
