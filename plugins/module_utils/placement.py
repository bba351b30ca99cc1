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

FOLDER_VARIABLE = "KUBEPLAY_REMOTE_DIR"
ROOTS_FOLDER = "/var/lib/kubeplay"
VERSION_SECONDS = 30
PARTIAL = ".kubeplay-partial-"
ABANDONED_SECONDS = 3600
CHUNK = 1 << 20


class PlacementError(Exception):
    """The program cannot be kept on this host."""


class Placement:
    """One build of the program. Each user of a copy holds a shared lock on it, so that it is not cleared."""

    def __init__(self, digest: str, size: int) -> None:
        self._family = _family()
        self._name = self._family + digest
        self._digest = digest
        self._size = size

    def open(self) -> Optional[IO[bytes]]:
        """Return the locked binary, or None if it is not here. Other builds are removed on the way."""
        for folder in _folders():
            with contextlib.suppress(OSError, PlacementError):
                real = _executable(folder)
                self._clear(real)
                binary = self._locked(os.path.join(real, self._name))
                if binary:
                    return binary
        return None

    def place(self, upload: str) -> None:
        """The hash is taken of what is written, since the user who uploaded it can still alter the upload."""
        causes: List[str] = []
        folder = _room(_folders(), self._size, causes)
        if not folder:
            raise _no_place(causes)
        try:
            with gzip.open(upload) as source, tempfile.NamedTemporaryFile(prefix=PARTIAL, dir=folder) as partial:
                digest = hashlib.sha256()
                for chunk in iter(lambda: source.read(min(CHUNK, self._size - partial.tell())), b""):
                    digest.update(chunk)
                    partial.write(chunk)
                if digest.hexdigest() != self._digest:
                    raise PlacementError("The uploaded kubeplay program has the wrong checksum. Run the task again.")
                partial.flush()
                os.fchmod(partial.fileno(), 0o500)
                os.fsync(partial.fileno())
                os.link(partial.name, partial.name + "-whole")
            # Only once it is closed, since a file that is open for writing cannot be run.
            os.rename(partial.name + "-whole", os.path.join(folder, self._name))
        except (EOFError, zlib.error):
            raise PlacementError("The uploaded kubeplay program is damaged. Run the task again.") from None
        except OSError as error:
            raise _no_place([_cause(folder, error)]) from None

    def _locked(self, path: str) -> Optional[IO[bytes]]:
        program = open(path, "rb")  # noqa: SIM115
        with contextlib.suppress(OSError):  # Some network file systems have no locks.
            fcntl.flock(program, fcntl.LOCK_SH)
        found = os.fstat(program.fileno())
        whole = found.st_nlink and found.st_size == self._size and found.st_mode & stat.S_IXUSR
        if whole and found.st_uid == os.geteuid() and not found.st_mode & 0o022:
            return program
        program.close()
        return None

    def _clear(self, folder: str) -> None:
        """Remove other builds that no task is running, and copies that were cut short."""
        for name in os.listdir(folder):
            path = os.path.join(folder, name)
            with contextlib.suppress(OSError):
                if name.startswith(PARTIAL) and time.time() - os.stat(path).st_mtime > ABANDONED_SECONDS:
                    os.unlink(path)
                elif name.startswith(self._family) and name != self._name:
                    _remove_unless_locked(path)


def find_binary(builds: Dict[str, List[Any]], version: str) -> Optional[IO[bytes]]:
    """Return the open binary, or None if it should be uploaded. builds has each platform's hash and size.

    If the user's own directories can't take it, one that an administrator installed comes before root's directory.
    """
    build = builds.get(platform())
    placement = Placement(*build) if build else None
    binary = placement.open() if placement else None
    # Until the controller has heard of this platform, the size is unknown.
    size = build[1] if build else 0
    causes: List[str] = []
    if binary or _room(_users_folders(), size, causes):
        return binary
    if os.environ.get(FOLDER_VARIABLE):
        raise _no_place(causes)
    try:
        return _installed(version)
    except (OSError, subprocess.SubprocessError, PlacementError) as error:
        causes.append(_cause(f"PATH ({os.environ.get('PATH', os.defpath)})", error))
    if _room(_roots_folders(), size, causes):
        return None
    raise _no_place(
        causes,
        f" Or have an administrator copy kubeplay {version} for {platform()} to this host, "
        "and run 'install -m 755 kubeplay /usr/bin/kubeplay' there.",
    )


def _room(folders: List[str], size: int, causes: List[str]) -> Optional[str]:
    """Return the first of the directories that can take a binary. For each that can't, add the reason to causes."""
    for folder in folders:
        try:
            with contextlib.suppress(FileExistsError):
                os.mkdir(folder, 0o700)
            real = _executable(folder)
            disk = os.statvfs(real)
            free = disk.f_frsize * (disk.f_bavail if os.geteuid() else disk.f_bfree)
            if disk.f_blocks and free < size:
                raise PlacementError(f"its disk is full ({free >> 20} MiB free, {size >> 20} MiB needed)")
            return real
        except (OSError, PlacementError) as error:
            causes.append(_cause(folder, error))
    return None


def _installed(version: str) -> IO[bytes]:
    """Return the open kubeplay on the PATH, if it is of this version."""
    path = shutil.which("kubeplay")
    if not path:
        raise PlacementError("it has no kubeplay that may run")
    said = subprocess.check_output(
        [path, "version"], stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, timeout=VERSION_SECONDS
    )
    found = said[:40].decode(errors="replace").strip()
    if found != version:
        raise PlacementError(f"{path} is version {found!r}, not {version}")
    return open(os.path.realpath(path), "rb")


def record_flags() -> List[str]:
    """Return the engine's flags that name each directory in which it may record the tasks that have started."""
    flags = []
    for folder in _users_folders():
        with contextlib.suppress(OSError, PlacementError):
            with contextlib.suppress(FileExistsError):
                os.mkdir(folder, 0o700)
            flags.append("--record=" + os.path.join(_private(folder), "started"))
    return flags


def platform() -> str:
    here = os.uname()
    return f"{here.sysname} {here.machine}"


def placed() -> Optional[str]:
    """Return the path of whichever build an earlier task left here."""
    for folder in _folders():
        with contextlib.suppress(OSError, PlacementError):
            for entry in os.scandir(_executable(folder)):
                if entry.name.startswith(_family()):
                    return entry.path
    return None


def _family() -> str:
    """A home may be shared by hosts of several kinds."""
    return f"kubeplay-{platform().replace(' ', '-')}-"


def _remove_unless_locked(path: str) -> None:
    with open(path, "rb") as old:
        try:
            fcntl.flock(old, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return
        except OSError:  # NFS refuses this lock to a reader, and keeps a running program's file by itself.
            pass
        os.unlink(path)


def _folders() -> List[str]:
    return _users_folders() + _roots_folders()


def _roots_folders() -> List[str]:
    return [] if os.geteuid() or os.environ.get(FOLDER_VARIABLE) else [ROOTS_FOLDER]


def _users_folders() -> List[str]:
    """Return the directories that any user has. HOME is not asked, since become may leave it at the old user's."""
    name = f"kubeplay-{os.geteuid()}"
    if os.environ.get(FOLDER_VARIABLE):
        return [os.path.join(os.path.abspath(os.path.expanduser(os.environ[FOLDER_VARIABLE])), name)]
    shared = [os.path.join(top, name) for top in ("/var/tmp", "/tmp")]
    try:
        return [os.path.join(pwd.getpwuid(os.geteuid()).pw_dir, ".kubeplay"), *shared]
    except KeyError:
        return shared


def _executable(folder: str) -> str:
    """Return the real path of a private directory, if programs may run there."""
    real = _private(folder)
    if os.statvfs(real).f_flag & getattr(os, "ST_NOEXEC", 0):
        raise PlacementError("its disk is mounted noexec")
    return real


def _private(folder: str) -> str:
    """Return the directory's real path, if no other user can alter it or the way to it."""
    real = os.path.join(os.path.realpath(os.path.dirname(folder)), os.path.basename(folder))
    found = os.lstat(real)
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.geteuid() or found.st_mode & 0o022:
        raise PlacementError("it is not a folder that only this user can write to")
    above = real
    while above != "/":
        above = os.path.dirname(above)
        found = os.lstat(above)
        if found.st_uid not in (0, os.geteuid()) or (found.st_mode & 0o022 and not found.st_mode & stat.S_ISVTX):
            raise PlacementError(f"another user can alter {above}")
    return real


def _cause(folder: str, error: Exception) -> str:
    if not isinstance(error, OSError):
        return f"{folder}: {error}"
    full = error.errno in (errno.ENOSPC, errno.EDQUOT)
    return f"{folder}: {'its disk is full' if full else error.strerror or error}"


def _no_place(causes: List[str], other_remedy: str = "") -> PlacementError:
    return PlacementError(
        f"This host has no place for the kubeplay binary. {'; '.join(causes)}. "
        f"Fix that, or name another directory with {FOLDER_VARIABLE} in the task's environment.{other_remedy}"
    )
