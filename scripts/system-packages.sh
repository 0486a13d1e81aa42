# Installs the system packages that are missing where it may, and otherwise prints the command that would.
# Further Debian packages to install can be given as arguments.
set -eu

python=$(sh "$(dirname "$0")/find-python.sh")
version=$("$python" -c 'import sys; print("%d.%d" % sys.version_info[:2])')

has() { command -v "$1" >/dev/null 2>&1; }
python_says() { "$python" -c "$1" >/dev/null 2>&1; }

has_postgres() {
    has initdb && return
    for program in "${ARENA_POSTGRES_BIN:-}/initdb" /usr/lib/postgresql/*/bin/initdb /usr/pgsql-*/bin/initdb \
        /opt/homebrew/opt/postgresql*/bin/initdb /usr/local/opt/postgresql*/bin/initdb; do
        [ -x "$program" ] && return
    done
    return 1
}

needed=""
echo '#include <stdio.h>' | "${CC:-cc}" -E - >/dev/null 2>&1 || needed="$needed gcc libc6-dev"
python_says 'import os, sysconfig; os.stat(sysconfig.get_path("include") + "/Python.h")' || needed="$needed python$version-dev"
python_says 'import ensurepip' || needed="$needed python$version-venv"
has_postgres || needed="$needed postgresql"
for package in "$@"; do
    dpkg -s "$package" >/dev/null 2>&1 || needed="$needed $package"
done
wanted=""
if [ "$(uname)" = Linux ]; then
    has bwrap || wanted="$wanted bubblewrap"
    python_says 'import ctypes; ctypes.CDLL("libseccomp.so.2")' || wanted="$wanted libseccomp2"
fi
[ -n "$needed$wanted" ] || exit 0

as_root=""
[ "$(id -u)" = 0 ] || as_root="sudo -n"
if has apt-get && $as_root true 2>/dev/null; then
    echo "Installing:$needed$wanted" >&2
    # The arena runs a cluster of its own, so Debian must not create and start one.
    no_cluster=/etc/postgresql-common/createcluster.d/othello-arena.conf
    $as_root mkdir -p "$(dirname $no_cluster)"
    echo "create_main_cluster = false" | $as_root tee $no_cluster >/dev/null
    trap '$as_root rm -f $no_cluster' EXIT
    $as_root apt-get update -qq >&2 || true
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $needed $wanted >&2 && exit 0
fi

if has apt-get; then
    command="sudo apt-get install$needed$wanted"
elif has dnf; then
    command="sudo dnf install gcc python3-devel postgresql-server bubblewrap libseccomp"
elif [ "$(uname)" = Darwin ]; then
    command="xcode-select --install; brew install postgresql@17"
else
    command="your package manager, for what Debian calls$needed$wanted"
fi
if [ -n "$needed" ]; then
    echo "Some system packages are missing. Install them with: $command" >&2
    exit 1
fi
echo "Without Docker, agents can't be isolated until you install bubblewrap with: $command" >&2
