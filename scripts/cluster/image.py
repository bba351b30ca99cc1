"""Write a container image archive, made of the packages in .tools/debian, to standard output.

usage: image FLAVOUR NAME...

busybox  every busybox tool, no Python; serves HTTP on ports 80 and 8080 by default
python   busybox and Debian's python3, for Ansible modules
shell    only sh, cat and sleep: no tar, dd or Python
bare     one static program, /sleep, and nothing else; it runs as 65532
pause    holds a pod's namespaces open, and listens on none of its ports
"""

import hashlib
import io
import json
import re
import subprocess
import sys
import tarfile
from pathlib import Path

DEBIAN = (Path(__file__).parents[2] / ".tools/debian").resolve()
IDLE = "trap 'exit 0' TERM; sleep 2147483647 & wait"
SERVE = "httpd -p 80 -h /www; httpd -p 8080 -h /www; " + IDLE


def output(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def add(tar: tarfile.TarFile, name: str, data: bytes = b"", **fields: object) -> None:
    info = tarfile.TarInfo(name)
    info.size = len(data)
    for field, value in fields.items():
        setattr(info, field, value)
    tar.addfile(info, io.BytesIO(data))


def program(name: str) -> Path:
    return next(path for path in (DEBIAN / "usr/bin" / name, DEBIAN / "bin" / name) if path.exists()).resolve()


def add_libraries(tar: tarfile.TarFile, *programs: Path) -> None:
    for found in sorted(set(re.findall(r"(/\S+) \(0x", output("ldd", *map(str, programs))))):
        inside = re.sub(r".*/\.tools/debian/|^/", "", found)
        add(tar, inside, Path(found).read_bytes(), mode=0o755)


def add_busybox(tar: tarfile.TarFile) -> None:
    add(tar, "bin/busybox", program("busybox").read_bytes(), mode=0o755)
    for tool in sorted(set(output(str(program("busybox")), "--list").split()) - {"busybox"}):
        add(tar, f"bin/{tool}", type=tarfile.SYMTYPE, linkname="busybox")


def add_shell(tar: tarfile.TarFile) -> None:
    # Debian's static busybox runs its own tools even without links, so this uses dash.
    programs = {"sh": program("dash"), "cat": program("cat"), "sleep": program("sleep")}
    for name, path in programs.items():
        add(tar, f"bin/{name}", path.read_bytes(), mode=0o755)
    add_libraries(tar, *programs.values())


def add_python(tar: tarfile.TarFile) -> None:
    python = program("python3")
    library = DEBIAN / "usr/lib" / python.name
    tar.add(library, f"usr/lib/{python.name}")
    add(tar, "usr/bin/python3", python.read_bytes(), mode=0o755)
    add_libraries(tar, python, *library.glob("lib-dynload/*.so"))


def add_base(tar: tarfile.TarFile) -> None:
    add(tar, "tmp", type=tarfile.DIRTYPE, mode=0o1777)
    add(tar, "root", type=tarfile.DIRTYPE, mode=0o700)
    add(tar, "etc/passwd", b"root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n")
    add(tar, "etc/group", b"root:x:0:\nnobody:x:65534:\n")
    add(tar, "www/index.html", b"ok\n")


def add_sleep(tar: tarfile.TarFile) -> None:
    add(tar, "sleep", program("busybox").read_bytes(), mode=0o755)


FLAVOURS = {
    "busybox": [add_base, add_busybox],
    "python": [add_base, add_busybox, add_python],
    "shell": [add_base, add_shell],
    "bare": [add_sleep],
    "pause": [add_base, add_shell],
}


def layer(flavour: str) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for add_part in FLAVOURS[flavour]:
            add_part(tar)
    return buffer.getvalue()


def main(flavour: str, *names: str) -> None:
    files = layer(flavour)
    start = {"Cmd": ["/bin/sh", "-c", SERVE if add_busybox in FLAVOURS[flavour] else IDLE]}
    bare = {"Cmd": ["/sleep", "2147483647"], "User": "65532:65532"}
    config = {
        "architecture": output("dpkg", "--print-architecture").strip(),
        "os": "linux",
        "config": {"Env": ["PATH=/usr/bin:/bin"], **(bare if flavour == "bare" else start)},
        "rootfs": {"type": "layers", "diff_ids": ["sha256:" + hashlib.sha256(files).hexdigest()]},
    }
    manifest = [{"Config": "config.json", "RepoTags": names, "Layers": ["layer.tar"]}]
    with tarfile.open(fileobj=sys.stdout.buffer, mode="w|") as tar:
        add(tar, "config.json", json.dumps(config).encode())
        add(tar, "layer.tar", files)
        add(tar, "manifest.json", json.dumps(manifest).encode())


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[1] not in FLAVOURS:
        sys.exit(__doc__)
    main(*sys.argv[1:])
