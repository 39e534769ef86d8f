#!/usr/bin/env bash
# Runs once, as root, when the image is built. A failure here fails the upload.
set -euo pipefail
umask 022
root=${AUTOGRADER_ROOT:-/autograder}
source=$root/source
python=$root/python/bin/python
version=@python
export PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore PIP_DISABLE_PIP_VERSION_CHECK=1

install() {
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends --no-upgrade "$@"
}

if [ -z "${AUTOGRADER_PYTHON:-}" ] && ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 8))'; then
    echo "This base image is too old: setting up needs a python3 of 3.8 or later." >&2
    echo "In the autograder's settings, choose Ubuntu 22.04 or later as the base image." >&2
    exit 1
fi

/sbin/ldconfig -p | grep libseccomp.so.2 >/dev/null || install libseccomp2

echo "Setting up Python $version in $root/python"
rm -rf "$root/python"
if [ -n "${AUTOGRADER_PYTHON:-}" ]; then
    "$AUTOGRADER_PYTHON" -m venv "$root/python"
else
    # Gradescope's own harness needs the system's Python, so nothing is installed into that.
    python3 -m pip --version >/dev/null 2>&1 || install python3-pip ca-certificates
    installer=$(mktemp -d)
    trap 'rm -rf "$installer"' EXIT
    # This version still runs on the Python 3.8 of Ubuntu 20.04.
    python3 -m pip install --quiet --only-binary :all: --target "$installer" py-rattler==0.25.0
    PYTHONPATH=$installer RATTLER_CACHE_DIR=$installer/cache \
        python3 "$source/install_python.py" "$version" "$root/python"
fi
"$python" -m pip install --quiet --requirement "$source/requirements.txt"

# The sandbox can't write bytecode, and compiling anew would come out of a student's CPU time.
"$python" -W ignore -m compileall -qq "$root/python/lib" "$source/grader" || true
# The jail is built again when these times change, and an image keeps only whole seconds.
find "$root/python/lib" -maxdepth 2 -type d -exec touch --date=2020-01-01 {} +

GRADER_CACHE=$root/cache "$python" -I "$source" try-reference "$root"
