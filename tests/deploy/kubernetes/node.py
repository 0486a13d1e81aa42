"""A real one-node cluster, in namespaces and cgroups of its own. It has no route out."""

import ctypes
import json
import os
import secrets
import shutil
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

from arena_sandboxd.cgroups import Cgroup, own_groups
from tests.support.machine.needs import missing

PROGRAMS = (
    *("kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "kube-proxy", "kubectl"),
    *("helm", "etcd", "coredns", "containerd", "ctr", "runc", "iptables", "ip", "openssl"),
)
CNI_PLUGINS = Path("/usr/lib/cni")
NODE_IP, POD_RANGE, SERVICE_RANGE = "10.200.0.1", "10.201.0.0/24", "10.202.0.0/24"
API_PORT = 6443
CLONE_NEWNET = 0x40000000
SYSCTLS = {
    "vm/overcommit_memory": 1,
    "vm/panic_on_oom": 0,
    "kernel/panic": 10,
    "kernel/panic_on_oops": 1,
    "kernel/keys/root_maxkeys": 1000000,
    "kernel/keys/root_maxbytes": 25000000,
}
CONTAINERD = """\
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{pause}"
restrict_oom_score_adj = true
cni = {{ bin_dir = "{plugins}", conf_dir = "{folder}/cni" }}
"""
COREFILE = """\
.:53 {{
    bind {address}
    kubernetes cluster.local {{
        kubeconfig inside.conf
        ttl 1
    }}
}}
"""


def require_cluster():
    if os.geteuid() or "memory" not in own_groups():
        missing("the cluster needs root, and cgroup v1")
    if absent := [name for name in (*PROGRAMS, str(CNI_PLUGINS / "ptp")) if not shutil.which(name)]:
        missing(f"the cluster needs {', '.join(absent)}; see docs/contributor/testing.md")


class Node:
    def __init__(self, folder, pid, resources):
        self.folder, self._pid, self._resources = folder, pid, resources
        self.kubeconfig = folder / "outside.conf"

    def run(self, *command, given=None):
        """kubectl or helm. It must succeed."""
        done = subprocess.run(
            [*map(str, command), f"--kubeconfig={self.kubeconfig}"],
            input=given,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def create(self, *objects):
        listed = {"apiVersion": "v1", "kind": "List", "items": objects}
        self.run("kubectl", "create", "--filename=-", given=json.dumps(listed))

    def add_volumes(self, count):
        """There is no provisioner. `local` volumes get a pod's fsGroup, as a cloud's disks do."""
        for name in (f"disk-{secrets.token_hex(4)}" for _ in range(count)):
            (self.folder / name).mkdir()
            here = {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "Exists"}]}
            spec = {
                "capacity": {"storage": "100Gi"},
                "accessModes": ["ReadWriteOnce"],
                "local": {"path": str(self.folder / name)},
                "nodeAffinity": {"required": {"nodeSelectorTerms": [here]}},
            }
            self.create(
                {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name}, "spec": spec}
            )

    def processes(self, word):
        """Those with that word in their command."""
        found = []
        for process in psutil.Process(self._pid).children(recursive=True):
            with suppress(psutil.Error):
                if word in process.cmdline():
                    found.append(process)
        return found

    def files_with(self, text):
        """Among the pods' own folders, their logs and the volumes."""
        places = [self.folder / "private/var" / name for name in ("lib/kubelet/pods", "log")]
        command = ["grep", "-rlFs", text, *places, *self.folder.glob("disk-*")]
        return list(map(Path, subprocess.run(command, capture_output=True, text=True).stdout.splitlines()))

    def publish(self, host, port):
        """A port on this machine's loopback that leads to an address in the cluster."""
        listener = socket.create_server(("127.0.0.1", 0))
        self._relay(listener, lambda: self._inside(socket.create_connection, (host, port)))
        return listener.getsockname()[1]

    def admit(self, port):
        """Makes that port of NODE_IP lead to the same port on this machine's loopback."""
        listener = self._inside(socket.create_server, (NODE_IP, port))
        self._relay(listener, lambda: socket.create_connection(("127.0.0.1", port)))

    def _inside(self, make_socket, address):
        def enter_and_make():
            with open(f"/proc/{self._pid}/ns/net") as network:
                assert ctypes.CDLL(None).setns(network.fileno(), CLONE_NEWNET) == 0
            return make_socket(address)

        with ThreadPoolExecutor(1) as thread:  # only that thread enters the namespace
            return thread.submit(enter_and_make).result()

    def _relay(self, listener, connect):
        def carry(near):
            with suppress(OSError), near, connect() as far:
                _start(_pump, near, far)
                _pump(far, near)

        def accept():
            with suppress(OSError), listener:
                while True:
                    _start(carry, listener.accept()[0])

        _start(accept)
        self._resources.callback(listener.shutdown, socket.SHUT_RDWR)


def _start(work, *arguments):
    threading.Thread(target=work, args=arguments, daemon=True).start()


def _pump(source, target):
    with suppress(OSError):
        while data := source.recv(65536):
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)


@contextmanager
def running_node(folder, pause, images):
    """`pause` and `images` are Docker's, and become the node's."""
    token, before = secrets.token_hex(16), _sysctls()
    subprocess.run(["docker", "save", f"--output={folder / 'images.tar'}", pause, *images], check=True)
    _write_settings(folder, pause, token)
    with ExitStack() as stack:
        stack.callback(shutil.rmtree, folder / "private", ignore_errors=True)
        stack.callback((folder / "images.tar").unlink)
        groups = stack.enter_context(_cgroups())
        enter = "".join(f"echo $$ >{group}/cgroup.procs; " for group in groups.folders.values())
        namespaces = "--cgroup --pid --net --mount --uts --ipc --fork --kill-child --mount-proc"
        ranges = {"NODE_IP": NODE_IP, "POD_RANGE": POD_RANGE, "SERVICE_RANGE": SERVICE_RANGE}
        process = subprocess.Popen(
            ["sh", "-ec", f'{enter}exec unshare {namespaces} sh "$0"', Path(__file__).with_suffix(".sh")],
            cwd=folder,
            env={"PATH": os.environ["PATH"], "HOME": str(folder), **ranges},
            stdin=subprocess.PIPE,
            start_new_session=True,
        )
        stack.callback(process.wait)
        stack.callback(groups.remove)  # which thaws any paused sandbox, so that it can die
        stack.callback(process.stdin.close)
        while not (folder / "started").exists():
            assert process.poll() is None, f"see {folder}/logs"
            time.sleep(0.2)
        node = Node(folder, psutil.Process(process.pid).children()[0].pid, stack)
        node.kubeconfig.write_text(_kubeconfig(node.publish("127.0.0.1", API_PORT), token))
        node.kubeconfig.chmod(0o600)
        node.run("kubectl", "wait", "--for=create", "node/node", "--timeout=5m")
        node.run("kubectl", "wait", "--for=condition=Ready", "node/node", "--timeout=5m")
        yield node
    assert _sysctls() == before


def _sysctls():
    return {name: Path("/proc/sys", name).read_text() for name in SYSCTLS}


@contextmanager
def _cgroups():
    groups = Cgroup(own_groups()).child(f"arena-test-node-{secrets.token_hex(4)}")
    try:
        for folder in groups.folders.values():
            folder.mkdir(exist_ok=True)
        for name in ("cpuset.cpus", "cpuset.mems"):  # a new cpuset is empty
            cpuset = groups.folders["cpuset"]
            (cpuset / name).write_text((cpuset.parent / name).read_text())
        yield groups
    finally:
        groups.remove()


def _kubeconfig(port, token):
    cluster = {"server": f"https://127.0.0.1:{port}", "insecure-skip-tls-verify": True}
    return json.dumps(
        {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
    )


def _write_settings(folder, pause, token):
    kubelet = {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
        "authorization": {"mode": "AlwaysAllow"},
        "containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock",
        "clusterDNS": [NODE_IP],
        "clusterDomain": "cluster.local",
        "resolvConf": "",
        "volumePluginDir": "/var/lib/volume-plugins",
        "oomScoreAdj": 0,
        "failSwapOn": False,
        "failCgroupV1": False,
        "evictionHard": {"memory.available": "1Mi"},
        "imageGCHighThresholdPercent": 100,
    }
    addresses = {"type": "host-local", "subnet": POD_RANGE, "routes": [{"dst": "10.200.0.0/14"}]}
    network = {"cniVersion": "0.4.0", "name": "pods", "plugins": [{"type": "ptp", "ipam": addresses}]}
    for name in ("logs", "cni"):
        (folder / name).mkdir()
    files = {
        "sysctls": "".join(f"{name} {value}\n" for name, value in SYSCTLS.items()),
        "tokens.csv": f"{token},test,1,system:masters\n",
        "inside.conf": _kubeconfig(API_PORT, token),
        "kubelet.json": json.dumps(kubelet),
        "cni/pods.conflist": json.dumps(network),
        "containerd.toml": CONTAINERD.format(pause=pause, plugins=CNI_PLUGINS, folder=folder),
        "Corefile": COREFILE.format(address=NODE_IP),
    }
    for name, text in files.items():
        (folder / name).write_text(text)
