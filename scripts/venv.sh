# Builds .venv, with the C engine and the protobuf stubs.
set -eu

python=$(sh "$(dirname "$0")/find-python.sh")
echo "Building .venv with $("$python" --version); the first time takes about a minute ..." >&2
.venv/bin/python -m pip --version >/dev/null 2>&1 || "$python" -m venv --clear .venv
if ! .venv/bin/python -m pip install --constraint constraints.txt --editable '.[dev]' >.venv/pip.log 2>&1; then
    tail -n 30 .venv/pip.log >&2
    echo "pip failed; all of its output is in .venv/pip.log." >&2
    exit 1
fi
