"""Keeps the program on a host, in a folder that only the task's user can alter."""

import contextlib
import errno
import fcntl
import gzip
import hashlib
import os
import pwd
import stat
import tempfile
import time
import zlib
from typing import IO, List, Optional

FOLDER_VARIABLE = "KUBEPLAY_REMOTE_DIR"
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
        """Return the locked program if it is here, or None if there is room for it."""
        for folder in _folders():
            with contextlib.suppress(OSError, PlacementError):
                program = self._locked(os.path.join(_checked(folder), self._name))
                if program:
                    self._clear(os.path.dirname(program.name))
                    return program
        self._room()
        return None

    def place(self, upload: str) -> None:
        """The hash is taken of what is written, since the user who uploaded it can still alter the upload."""
        folder = self._room()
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

    def _room(self) -> str:
        """Return the first folder that can take the program."""
        causes = []
        for folder in _folders():
            try:
                with contextlib.suppress(FileExistsError):
                    os.mkdir(folder, 0o700)
                real = _checked(folder)
                self._clear(real)
                disk = os.statvfs(real)
                free = disk.f_frsize * (disk.f_bavail if os.geteuid() else disk.f_bfree)
                if disk.f_blocks and free < self._size:
                    raise PlacementError(f"its disk is full ({free >> 20} MiB free, {self._size >> 20} MiB needed)")
                return real
            except (OSError, PlacementError) as error:
                causes.append(_cause(folder, error))
        raise _no_place(causes)

    def _clear(self, folder: str) -> None:
        """Remove other builds that no task is running, and copies that were cut short."""
        for name in os.listdir(folder):
            path = os.path.join(folder, name)
            with contextlib.suppress(OSError):
                if name.startswith(PARTIAL) and time.time() - os.stat(path).st_mtime > ABANDONED_SECONDS:
                    os.unlink(path)
                elif name.startswith(self._family) and name != self._name:
                    _remove_unless_locked(path)


def platform() -> str:
    here = os.uname()
    return f"{here.sysname} {here.machine}"


def placed() -> Optional[str]:
    """Return the path of whichever build an earlier task left here."""
    for folder in _folders():
        with contextlib.suppress(OSError, PlacementError):
            for entry in os.scandir(_checked(folder)):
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
    """HOME is not asked, since some ways to become a user leave it at the old user's."""
    name = f"kubeplay-{os.geteuid()}"
    if os.environ.get(FOLDER_VARIABLE):
        return [os.path.join(os.path.abspath(os.path.expanduser(os.environ[FOLDER_VARIABLE])), name)]
    shared = [os.path.join(top, name) for top in ("/var/tmp", "/tmp")]
    try:
        return [os.path.join(pwd.getpwuid(os.geteuid()).pw_dir, ".kubeplay"), *shared]
    except KeyError:
        return shared


def _checked(folder: str) -> str:
    """Return the folder's real path, if programs run there and no other user can alter it or the way to it."""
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
    if os.statvfs(real).f_flag & getattr(os, "ST_NOEXEC", 0):
        raise PlacementError("its disk is mounted noexec")
    return real


def _cause(folder: str, error: Exception) -> str:
    if not isinstance(error, OSError):
        return f"{folder}: {error}"
    full = error.errno in (errno.ENOSPC, errno.EDQUOT)
    return f"{folder}: {'its disk is full' if full else error.strerror or error}"


def _no_place(causes: List[str]) -> PlacementError:
    return PlacementError(
        f"This host has no place for the kubeplay program. {'; '.join(causes)}. "
        f"Mend that, or name another folder with {FOLDER_VARIABLE} in the task's environment."
    )
