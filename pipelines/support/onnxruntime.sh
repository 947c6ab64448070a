# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=bash
# The part of setup.sh that gets ONNX Runtime, which only the element onnxrun needs.

# Later builds on conda-forge need a newer C++ library than Debian 12 has. They could bring their
# own, but not into a process in which a decoder has already loaded the system's.
ONNXRUNTIME_VERSION=1.20
ONNXRUNTIME_DIR=$(dirname "$VENV")/onnxruntime-$ONNXRUNTIME_VERSION

build_has_onnxrun() {
    grep -q libgstvisionopsonnx "$BUILD/build.ninja"
}

apt_has_onnxruntime() {
    command -v apt-get >/dev/null || return
    # A new container has no package lists yet.
    apt-cache show meson 2>/dev/null | grep -q ^Filename || update_package_lists
    apt-cache show libonnxruntime-dev 2>/dev/null | grep -q ^Filename
}

# Takes that one package, so that no library of conda's stands in for one of the system's.
install_onnxruntime_from_conda() {
    command -v micromamba >/dev/null || return
    say "installing ONNX Runtime $ONNXRUNTIME_VERSION from conda-forge into $ONNXRUNTIME_DIR"
    quietly micromamba create --yes --no-deps --prefix "$ONNXRUNTIME_DIR" --channel conda-forge \
        "onnxruntime-cpp=$ONNXRUNTIME_VERSION.*=*_cpu"
}

# Sets $BUILD up to build onnxrun, even if it was configured before the runtime came. Where the
# runtime cannot be had, it says how to get it, and fails.
need_onnxruntime() {
    configure
    # This brings in what `meson configure` has changed, and options that the folder does not know.
    quietly ninja -C "$BUILD" build.ninja || return
    build_has_onnxrun && return
    local folder=
    if pkg-config --exists libonnxruntime; then
        :
    elif apt_has_onnxruntime; then
        need_packages libonnxruntime-dev
    elif [[ -e $ONNXRUNTIME_DIR/lib/libonnxruntime.so ]] || install_onnxruntime_from_conda; then
        folder=$ONNXRUNTIME_DIR
    else
        say "onnxrun is not built, because this system has no ONNX Runtime. Install micromamba and" \
            "run this again. Or unpack a release from https://github.com/microsoft/onnxruntime," \
            "and run: meson configure -Donnxruntime_dir=/path/to/it $BUILD"
        return 1
    fi
    quietly meson setup --reconfigure "-Donnxruntime_dir=$folder" "$BUILD" "$ROOT" &&
        build_has_onnxrun && return
    say "onnxrun is not built, because $BUILD has -Donnx=disabled or cannot use ONNX Runtime"
    return 1
}
