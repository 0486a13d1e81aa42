# Builds .venv, with the C engine and the protobuf stubs.
set -eu

python=$(sh "$(dirname "$0")/find-python.sh")
# A .venv keeps its Python, unless its first build failed or this one names another.
if [ -n "${PYTHON:-}" ] || [ ! -e .venv/.installed ]; then
    [ "$(.venv/bin/python --version 2>/dev/null)" = "$("$python" --version)" ] || rm -rf .venv
fi
.venv/bin/python -m pip --version >/dev/null 2>&1 || "$python" -m venv --clear .venv
echo "Building .venv with $(.venv/bin/python --version); the first time takes about a minute ..." >&2
if ! .venv/bin/python -m pip install --constraint constraints.txt --editable '.[dev]' >.venv/pip.log 2>&1; then
    tail -n 30 .venv/pip.log >&2
    echo "pip failed; all of its output is in .venv/pip.log." >&2
    exit 1
fi
