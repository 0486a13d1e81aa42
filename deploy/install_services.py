"""The one step of services.Dockerfile. It runs beside the wheels, pip's among them."""

import compileall
import os
import re
import subprocess
import venv
from pathlib import Path

wheels = Path(__file__).parent
venv.create("/opt/arena", symlinks=True)
pip = ["/opt/arena/bin/python", str(next(wheels.glob("pip-*.whl")) / "pip")]
subprocess.run(
    [*pip, "install", "--no-compile", "--no-index", f"--find-links={wheels}", "othello-arena"], check=True
)

# The services can't save bytecode, and the slim images ship none for the standard library.
compileall.compile_dir("/opt/arena", quiet=1, workers=0, rx=re.compile("/tests?/"))
compileall.compile_dir(os.path.dirname(os.__file__), quiet=1, rx=re.compile("/(tests?|site-packages)/"))

# ctypes looks for libseccomp in this cache, which a base made of loose files lacks.
subprocess.run(["/sbin/ldconfig"], check=True)
