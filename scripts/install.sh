#!/bin/sh
# Installs runwatch for this user, with no root, and runs it with the arguments given, if any.
# It goes through uv, which brings a Python of its own where the system's is older than 3.11.
set -eu
project=$(cd "$(dirname "$0")/.." && pwd)

if ! uv=$(command -v uv); then
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    # Debian leaves venv out of python3, and some distributions leave out pip.
    python=python3
    if python3 -m venv "$scratch/venv" >/dev/null 2>&1; then
        python=$scratch/venv/bin/python
        "$python" -m pip install --quiet --upgrade pip
    fi
    # uv is one program, which needs no Python to run.
    "$python" -m pip install --quiet --ignore-requires-python --only-binary uv --prefix "$scratch" uv
    uv=$(find "$scratch" -type f -path '*/bin/uv')
fi

# Clusters often reach the outside through a proxy whose certificate only the system knows.
export UV_SYSTEM_CERTS=1 UV_NATIVE_TLS=1
# orjson has no wheel for 3.15 yet.
"$uv" tool install --quiet --force --reinstall-package runwatch --compile-bytecode \
    --python '>=3.11,<3.15' "$project"
installed=$("$uv" tool dir --bin)/runwatch
echo "Installed $installed"
[ $# -eq 0 ] || "$installed" "$@"
