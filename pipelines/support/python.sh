# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=bash
# The part of setup.sh that makes the Python environment of the tests, in $VENV.

# Prints the requirements (NAME or NAME==VERSION) on standard input that $VENV does not meet.
unmet_requirements() {
    "$VENV/bin/python" -c '
import re, sys
from importlib.metadata import distributions

def plain(name):
    return re.sub(r"[-_.]+", "-", name).lower()

installed = {}
for package in distributions():
    installed.setdefault(plain(package.metadata["Name"] or ""), package.version.partition("+")[0])
for line in sys.stdin.read().split():
    name, _, pin = line.partition("==")
    if plain(name) not in installed or pin not in ("", installed[plain(name)]):
        print(line)'
}

site_packages() {
    "$VENV/bin/python" -c 'import site; print(site.getsitepackages()[0])'
}

# Has $VENV load the given C++ runtime at its start. GStreamer brings in libunwind, and a module
# that is imported later, such as onnx, would otherwise mix two unwinders and crash when it throws.
preload_cxx_runtime() {
    echo "import ctypes; ctypes.CDLL('$1', ctypes.RTLD_GLOBAL)" >"$(site_packages)/cxx-runtime.pth"
}

# Links only these two packages into $VENV, so that Python, gi and GStreamer stay the system's.
link_torch_from_conda() {
    local prefix python
    prefix=$(dirname "$VENV")/torch-$1
    python=$("$VENV/bin/python" -c 'import sys; print("%d.%d" % sys.version_info[:2])')
    # The build with MKL is the one that PyPI has, so the benchmark's peer is no slower.
    quietly micromamba create --yes --prefix "$prefix" --channel conda-forge \
        "python=$python" "pytorch=$1=cpu_mkl*" "torchvision=$2=cpu*" || return
    local packages=$prefix/lib/python$python/site-packages
    # Under any Python but conda's, torch looks for its libraries in this folder alone.
    cp --symbolic-link --force "$prefix"/lib/*.so* "$packages/torch/lib"
    ln --symbolic "$packages"/*torch* "$(site_packages)"
    preload_cxx_runtime "$prefix/lib/libstdc++.so.6"
}

# install_cpu_torch TORCH_VERSION TORCHVISION_VERSION
# PyPI has only the CUDA build, which brings along gigabytes of libraries that no test uses.
install_cpu_torch() {
    say "installing the CPU build of torch $1"
    rm -rf "$(site_packages)"/{functorch,torch,torch-*,torchgen,torchvision*}
    command -v micromamba >/dev/null && link_torch_from_conda "$@" && return
    "$VENV/bin/python" -m pip install --quiet --no-compile --no-deps --retries 1 \
        --index-url https://download.pytorch.org/whl/cpu "torch==$1" "torchvision==$2" >&2
}

pinned_version() {
    sed -n "s/^$1==//p" "$ROOT/tests/requirements/test.txt"
}

# Installs a file of requirements, if it exists, without the packages that those ask for.
need_without_dependencies() {
    [[ -f $1 && -n $(sed 's/#.*//' "$1" | unmet_requirements) ]] || return 0
    "$VENV/bin/python" -m pip install --quiet --no-compile --no-deps --requirement "$1" >&2 ||
        die "pip could not install $1"
}

need_python() {
    need_packages "${PYTHON_PACKAGES[@]}"
    if ! [[ -x $VENV/bin/pip && -x $VENV/bin/python ]]; then
        say "making a Python environment in $VENV"
        # The system's own Python and packages, since gi comes from apt.
        /usr/bin/python3 -m venv --system-site-packages "$VENV" || die "could not make $VENV"
    fi
    [[ -f $(site_packages)/cxx-runtime.pth ]] || preload_cxx_runtime libstdc++.so.6
    local name unmet files=() options=()
    for name in "$@"; do
        files+=("$ROOT/tests/requirements/$name.txt")
        options+=(--requirement "${files[-1]}")
        need_without_dependencies "$ROOT/tests/requirements/$name-no-deps.txt"
    done
    unmet=$(sed 's/#.*//' "${files[@]}" | sort -u | unmet_requirements | xargs)
    [[ -n $unmet ]] || return 0
    if [[ " $unmet" =~ \ torch(vision)?== ]]; then
        install_cpu_torch "$(pinned_version torch)" "$(pinned_version torchvision)" ||
            say "no CPU build of torch could be had, so its large CUDA build comes from PyPI"
    fi
    say "installing with pip into $VENV: $unmet"
    "$VENV/bin/python" -m pip install --quiet --no-compile "${options[@]}" >&2 ||
        die "pip could not install: $unmet"
}

# Everything that the Python tests need beside the build.
need_conformance_tools() {
    local packages=(locales doxygen)
    # Ubuntu has Chromium only as a snap. The test of the web page is skipped without it.
    if grep -qx ID=debian /etc/os-release; then
        packages+=(chromium)
    fi
    need_packages "${packages[@]}"
    need_python test reference
}
