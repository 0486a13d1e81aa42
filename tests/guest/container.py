"""Runs in the guest: starts sandboxd under runc as the Helm chart's pod does, and prints what it saw."""

import json
import os
import subprocess
import sys
from pathlib import Path

from arena_common.net.certificates import issue_certificates

BUNDLE, USER = Path("/scratch/pod"), 10001
CHECKOUT = str(Path(__file__).parents[2])
VARIABLES = {
    "PATH": "/usr/bin:/bin",
    "ARENA_SANDBOX": "bubblewrap",
    "ARENA_CLAIM_CPUS": "1",
    "ARENA_CLAIMS_DIR": "/run/claims",
    "ARENA_TLS_DIR": "/run/tls",
    "ARENA_ADDRESSES__SANDBOXD": "127.0.0.1:7002",
}


def write_bundle():
    for name in ("root", "run/claims", "run/arena", "tmp"):
        (BUNDLE / name).mkdir(parents=True)
    issue_certificates(BUNDLE / "run/tls")
    for path in (BUNDLE / "run/arena", BUNDLE / "tmp", BUNDLE / "run/tls", *BUNDLE.glob("run/tls/*")):
        os.chown(path, USER, 0)
        path.chmod(0o775)
    subprocess.run(["mount", "--rbind", "--make-rprivate", "/", BUNDLE / "root"], check=True)
    # Its default has what a runtime gives a pod: a masked /proc, and a read-only cgroup of its own.
    subprocess.run(["runc", "spec"], cwd=BUNDLE, check=True)
    spec = json.loads((BUNDLE / "config.json").read_text())
    rights = ["CAP_SYS_ADMIN", "CAP_CHOWN", "CAP_SETUID", "CAP_SETGID"]
    serve = [sys.executable, "-I", "-m", "arena_cli", "serve", "sandboxd"]
    spec["root"]["path"] = "root"
    spec["mounts"] += [
        {"destination": f"/{name}", "source": str(BUNDLE / name), "options": ["bind"]}
        for name in ("run", "tmp")
    ]
    # That /tmp would hide a checkout beneath it.
    spec["mounts"].append({"destination": CHECKOUT, "source": CHECKOUT, "options": ["rbind", "ro"]})
    spec["process"] |= {
        "terminal": False,
        "args": [sys.executable, "-I", "-m", "arena_sandboxd.pod", str(USER), *serve],
        "env": [f"{name}={value}" for name, value in VARIABLES.items()],
        "capabilities": dict.fromkeys(("bounding", "effective", "permitted"), rights),
    }
    spec["linux"]["cgroupsPath"] = "/pod"
    assert {"type": "cgroup"} in spec["linux"]["namespaces"]
    (BUNDLE / "config.json").write_text(json.dumps(spec))


def inside(*command):
    return subprocess.run(["runc", "exec", "pod", *command], stdout=subprocess.PIPE, text=True, check=False)


def main():
    write_bundle()
    seen = {}
    with subprocess.Popen(["runc", "run", "pod"], cwd=BUNDLE, stderr=subprocess.PIPE, text=True) as runc:
        for line in runc.stderr:
            print(line, end="", flush=True)
            event = json.loads(line) if line.startswith("{") else {}
            if event.get("event") == "backend_chosen":
                seen = event
            elif event.get("event") == "serving":
                seen["group"] = inside("cat", f"/proc/{event['pid']}/cgroup").stdout.strip()
                seen["probe"] = inside(sys.executable, "-I", "-m", "arena_cli.health", "sandboxd").returncode
                subprocess.run(["runc", "kill", "pod", "TERM"], check=True)
    print(json.dumps(seen | {"exit": runc.returncode}))


if __name__ == "__main__":
    main()
