"""Prints, as JSON, the command lines by which another container runs this Python and the tools that the arguments name.

That container reaches these files under /proc/PID/root. An absolute link, a program's loader and its libraries would
all be looked up in that container's own root, so each is resolved here.
"""

import contextlib
import importlib
import json
import os
import shutil
import struct
import sys
from typing import List, Optional

PT_INTERP = 3
# Loading these shows where the libraries of Python's extensions are.
EXTENSIONS = ("zlib", "_ssl", "_ctypes", "_bz2", "_lzma", "_sqlite3", "pyexpat")
USUAL_LIBRARY_DIRECTORIES = ("/usr/local/lib", "/lib64", "/usr/lib64", "/lib", "/usr/lib")


def find_root() -> str:
    """Return this container's root as its oldest process shows it. That process lives as long as the container."""
    processes = []
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError), open(f"/proc/{pid}/stat", "rb") as stat:
            if os.path.samefile(f"/proc/{pid}/root", "/"):
                started = stat.read().rpartition(b")")[2].split()[19]
                processes.append((int(started), int(pid)))
    return f"/proc/{min(processes)[1]}/root"


def find_library_directories() -> List[str]:
    """Return the directories of the libraries that Python has loaded, and then the usual ones."""
    for name in EXTENSIONS:
        with contextlib.suppress(ImportError):
            importlib.import_module(name)
    with open("/proc/self/maps") as maps:
        mapped = [line.split()[-1] for line in maps]
    loaded = [os.path.dirname(path) for path in mapped if os.path.basename(path).startswith("lib") and ".so" in path]
    found = [os.path.realpath(path) for path in (*loaded, *USUAL_LIBRARY_DIRECTORIES) if os.path.isdir(path)]
    return sorted(set(found), key=found.index)


def loader_of(path: str) -> Optional[str]:
    """Return the loader that an ELF file names, or None if it is static."""
    with open(path, "rb") as file:
        header = file.read(64)
        layouts = ("32xQ14xHH", "I4xQ16xQ") if struct.calcsize("P") == 8 else ("28xI10xHH", "II8xI")
        table, entry_size, count = struct.unpack_from("=" + layouts[0], header)
        for index in range(count):
            file.seek(table + index * entry_size)
            kind, offset, size = struct.unpack_from("=" + layouts[1], file.read(entry_size))
            if kind == PT_INTERP:
                file.seek(offset)
                return os.fsdecode(file.read(size).rstrip(b"\0"))
    return None


def command_line(path: str, root: str, library_path: str) -> List[str]:
    """Return the words that run the program at a path."""
    real = os.path.realpath(path)
    with open(real, "rb") as file:
        first_line = file.readline(256)
    if first_line.startswith(b"#!"):  # Each of the coreutils is such a script in Red Hat's minimal images.
        interpreter, *argument = os.fsdecode(first_line[2:]).strip().split(None, 1)
        return [*command_line(interpreter, root, library_path), *argument, root + real]
    words = [root + real]
    # A program may act on the name that it is called by, so a link is kept if it works from outside.
    link = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
    if os.path.islink(link) and os.path.normpath(os.path.join(root + link, "..", os.readlink(link))) == root + real:
        words = [root + link]
    elif os.path.basename(real) == "busybox" and link != real:
        words.append(os.path.basename(path))
    loader = loader_of(real)
    return [root + os.path.realpath(loader), "--library-path", library_path, *words] if loader else words


def main() -> None:
    root = find_root()
    library_path = ":".join(root + directory for directory in find_library_directories())
    # A virtual environment names its base by an absolute path, so the base itself is used.
    python = os.path.realpath(getattr(sys, "_base_executable", sys.executable))
    paths = {name: shutil.which(name) for name in sys.argv[1:]}
    tools = {name: command_line(path, root, library_path) for name, path in paths.items() if path}
    # With -I, Python ignores the other container's PYTHONHOME and PYTHONPATH.
    json.dump({"python": [*command_line(python, root, library_path), "-I"], "tools": tools}, sys.stdout)


if __name__ == "__main__":
    main()
