"""A QEMU guest with cgroup v2 and systemd, made of this machine's own files. It can change none of them."""

import lzma
import os
import platform
import shlex
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.support.machine.needs import missing

CHECKOUT = Path(__file__).parents[2]
MEMORY_MIB = 1280
USERS = {"student": 4001, "service": 4002}  # only the first ever logs in
PROGRAMS = ("qemu-system-x86_64", "busybox", "mke2fs", "bwrap", "busctl", "dbus-daemon", "runuser", "runc")
# Each after those that it needs. A kernel has some of them built in.
MODULES = (
    *("virtio_ring", "virtio", "virtio_pci_legacy_dev", "virtio_pci_modern_dev", "virtio_pci", "virtio_blk"),
    *("netfs", "fscache", "9pnet", "9pnet_virtio", "9p", "overlay"),
    *("crc16", "crc32c_generic", "mbcache", "jbd2", "ext4"),
)
# The first would spend minutes on emptying /tmp, where the checkout may be. The others are just slow.
MASKED = ("systemd-tmpfiles-setup", "ldconfig", "systemd-journal-catalog-update", "systemd-timesyncd")
END = "end-of-command"

# The root is the host's, read-only, beneath a tmpfs. Python would be too slow on it, so that is on a disk.
INIT = """#!/busybox sh
set -e
/busybox mkdir -p /bin /dev /host /changes /root /disk
/busybox --install -s /bin
mount -t devtmpfs dev /dev
for module in /modules/*; do insmod $module; done
mount -t 9p -o ro,trans=virtio,version=9p2000.L,cache=loose,msize=512000 host /host
mount -t tmpfs changes /changes
mkdir /changes/upper /changes/work
mount -t overlay -o lowerdir=/host,upperdir=/changes/upper,workdir=/changes/work root /root
mount -t ext4 /dev/vda /disk
for folder in {folders}; do
    mount --bind "/disk$folder" "/root$folder"
    while folder=$(dirname "$folder"); [ "$folder" != / ]; do chmod o+x "/root$folder"; done
done
mkdir -p -m 1777 /disk/scratch /root/scratch
mount --bind /disk/scratch /root/scratch
rm -f /root/.dockerenv
: > /root/etc/fstab
cat /passwd >> /root/etc/passwd
cat /shadow >> /root/etc/shadow
cp /job.service /root/etc/systemd/system/
exec switch_root /root /lib/systemd/systemd --unit=job.service
"""
# A shell on the second serial port, in a unit that has nothing delegated.
JOB = """[Unit]
DefaultDependencies=no
Wants=dbus.service systemd-logind.service systemd-user-sessions.service
After=dbus.service systemd-logind.service systemd-user-sessions.service
[Service]
ExecStart=/bin/sh -c 'exec <>/dev/ttyS1 >&0 2>&0; stty raw -echo; echo ready; cat | sh'
"""


class Guest:
    def __init__(self, qemu, console):
        self._qemu, self._console = qemu, console

    def run(self, *command):
        """Its output. It must succeed."""
        self._qemu.stdin.write(f"{shlex.join(map(str, command))} </dev/null; printf '\\n{END} %s\\n' $?\n")
        self._qemu.stdin.flush()
        lines = []
        while not (line := self.read_line()).startswith(END):
            print(line, end="", flush=True)  # for `pytest -s`, as a command takes minutes
            lines.append(line)
        assert line.split() == [END, "0"], "".join(lines)
        return "".join(lines).strip()

    def read_line(self):
        line = self._qemu.stdout.readline()
        assert line, self._console.read_text(errors="replace")[-3000:]
        return line


@contextmanager
def booted(folder):
    kernel, modules = _find_kernel()
    shared = _make_disk(folder / "disk")
    _make_initramfs(folder / "initramfs", modules, shared)
    masks = " ".join(f"systemd.mask={name}.service" for name in MASKED)
    command = [
        *("qemu-system-x86_64", "-accel", "tcg", "-cpu", "Nehalem", "-m", MEMORY_MIB),
        *("-icount", "shift=0"),  # its clock counts instructions, so a slow host changes no verdict
        *("-nodefaults", "-nic", "none", "-display", "none", "-no-reboot"),
        *("-serial", f"file:{folder / 'console'}", "-serial", "stdio"),
        *("-kernel", kernel, "-initrd", folder / "initramfs"),
        *("-append", f"console=ttyS0 panic=-1 cgroup_no_v1=all mitigations=off {masks}"),
        *("-virtfs", "local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap"),
        *("-drive", f"file={folder / 'disk'},format=raw,if=virtio,cache=unsafe"),
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen(list(map(str, command)), text=True, errors="replace", **pipes) as qemu:
        try:
            guest = Guest(qemu, folder / "console")
            assert guest.read_line().strip() == "ready"
            yield guest
        finally:
            qemu.kill()
            (folder / "disk").unlink()


def _find_kernel():
    if sys.platform != "linux" or platform.machine() != "x86_64" or os.geteuid():
        missing("the guest needs root on x86-64 Linux")
    if absent := [name for name in PROGRAMS if not shutil.which(name)]:
        missing(f"the guest needs {', '.join(absent)}; see CONTRIBUTING.md")
    root = Path(os.environ.get("GUEST_KERNEL", "/"))
    for kernel in sorted(root.glob("boot/vmlinuz-*"), reverse=True):
        for modules in (
            root / lib / "modules" / kernel.name.removeprefix("vmlinuz-") for lib in ("lib", "usr/lib")
        ):
            if any(modules.rglob("9p.ko*")):
                return kernel, modules
    return missing("the guest needs Debian's kernel; see CONTRIBUTING.md")


def _make_disk(image):
    """Gives the folders that are on it."""
    tree = image.with_name("tree")
    folders = {CHECKOUT, Path(sys.prefix), Path(sys.base_prefix)} - {Path("/usr")}
    folders = [each for each in folders if not folders.intersection(each.parents)]
    for folder in folders:
        unused = ("site-packages", "test") if folder == Path(sys.base_prefix) else ()
        ignore = shutil.ignore_patterns(".git", ".mypy_cache", "*.a", *unused)
        shutil.copytree(folder, f"{tree}{folder}", symlinks=True, ignore=ignore, copy_function=_link_or_copy)
    subprocess.run(["mke2fs", "-q", "-t", "ext4", "-O", "^has_journal", "-d", tree, image, "6G"], check=True)
    shutil.rmtree(tree)
    return folders


def _link_or_copy(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def _make_initramfs(archive, modules, shared):
    tree = archive.with_name("early")
    (tree / "modules").mkdir(parents=True)
    shutil.copy(shutil.which("busybox"), tree)
    found = {path.name.partition(".")[0]: path for path in modules.rglob("*.ko*")}
    for number, path in enumerate(found[name] for name in MODULES if name in found):
        code = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
        (tree / "modules" / f"{number:02}.ko").write_bytes(code)
    (tree / "init").write_text(INIT.format(folders=shlex.join(map(str, shared))))
    (tree / "init").chmod(0o755)
    (tree / "job.service").write_text(JOB)
    (tree / "passwd").write_text("".join(f"{name}:x:{uid}:65534::/:/bin/sh\n" for name, uid in USERS.items()))
    (tree / "shadow").write_text("".join(f"{name}:*:20000::::::\n" for name in USERS))
    names = "\n".join(str(path.relative_to(tree)) for path in sorted(tree.rglob("*")))
    with archive.open("wb") as file:
        pack = ["busybox", "cpio", "-o", "-H", "newc"]
        subprocess.run(pack, cwd=tree, input=names.encode(), stdout=file, check=True)
