# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=bash
# Sourced by the scripts that must work on a fresh Debian or Ubuntu. Each function installs only
# what is missing, and says so first.
#
#   need_packages "${BUILD_PACKAGES[@]}" "${RUN_PACKAGES[@]}"   from apt
#   need_python test lint      tests/requirements/NAME.txt, into $VENV
#   need_onnxruntime           from apt or conda-forge, for onnxrun; fails if neither has it
#   build [TARGET...]          Meson's targets, in $BUILD
#   configure_arm              a cross build of the library alone, in $ARM_BUILD

ROOT=$(cd -P "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=${VISIONOPS_BUILD:-build}
[[ $BUILD == /* ]] || BUILD=$ROOT/$BUILD
ARM_BUILD=$BUILD-aarch64
VENV=${XDG_CACHE_HOME:-$HOME/.cache}/visionops/venv

# shellcheck source=pipelines/support/python.sh
source "$ROOT/pipelines/support/python.sh"
# shellcheck source=pipelines/support/onnxruntime.sh
source "$ROOT/pipelines/support/onnxruntime.sh"

# shellcheck disable=SC2034  # The scripts that source this file use the lists.
{
    BUILD_PACKAGES=(
        build-essential meson ninja-build pkg-config python3-dev
        libgstreamer1.0-dev libgstreamer-plugins-base1.0-dev
        libpng-dev libdeflate-dev libexif-dev libyajl-dev libyaml-dev libcairo2-dev libpango1.0-dev
        libjpeg-dev libtiff-dev libgif-dev libwebp-dev libgdk-pixbuf-2.0-dev libzip-dev libnifti2-dev
        gobject-introspection libgirepository1.0-dev
        libjson-glib-dev # Only the element tests use it, as a second reader of JSON.
    )
    # For CUDA memory in pipelines; of no use without the CUDA Toolkit.
    if command -v nvcc >/dev/null || [[ -x /usr/local/cuda/bin/nvcc ]]; then
        BUILD_PACKAGES+=(libgstreamer-plugins-bad1.0-dev libgl-dev)
    fi
    RUN_PACKAGES=(
        gstreamer1.0-tools gstreamer1.0-plugins-base gstreamer1.0-plugins-good
        gstreamer1.0-plugins-bad gstreamer1.0-libav fonts-dejavu-core
    )
    PYTHON_PACKAGES=(python3-venv python3-gi python3-yaml gir1.2-gstreamer-1.0 gir1.2-gst-plugins-base-1.0)
    PACKAGING_PACKAGES=(debhelper fakeroot git)
    BENCH_PACKAGES=(libfftw3-dev libzimg-dev libyuv-dev libswscale-dev time)
    FUZZ_PACKAGES=(clang libclang-rt-dev)
}

say() {
    echo "visionops: $*" >&2
}

die() {
    say "$@"
    exit 1
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        die "there is no sudo here, so run this as root: $*"
    fi
}

is_installed() {
    [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]
}

update_package_lists() {
    [[ -n ${package_lists_are_fresh:-} ]] && return
    # One unreachable source should not stop an install that the others can serve.
    as_root apt-get update -qq >&2 || say "apt-get update failed; going on with the lists at hand"
    package_lists_are_fresh=yes
}

need_packages() {
    if ! command -v apt-get >/dev/null; then
        say "this is not Debian or Ubuntu, so the likes of these are taken to be present: $*"
        return
    fi
    local package missing=()
    for package in "$@"; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    say "installing with apt-get: ${missing[*]}"
    update_package_lists
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
        -o DPkg::Lock::Timeout=120 "${missing[@]}" >/dev/null ||
        die "apt-get could not install: ${missing[*]}"
}

# Passes errors on. gst-launch 1.22 may wait for ever after one that came before its main loop
# began, so ten silent seconds after an error the process is ended.
relay_errors() {
    local line status=0 patience=()
    trap '' INT
    while ((status == 0)); do
        IFS= read -r "${patience[@]}" line && printf '%s\n' "$line" >&2
        status=$?
        [[ $line != "ERROR: from element"* ]] || patience=(-t 10)
    done
    ((status <= 128)) || kill "$1"
}

relay_warnings() {
    grep --line-buffered ^WARNING
}

# Shows only errors and warnings. gst-launch's own --quiet would hide the warnings.
#
# gst-launch joins its arguments and parses them as one text. The value of each NAME=VALUE argument
# is therefore quoted, so that it reaches the property as it is.
run_gst_launch() (
    local argument name value line=()
    for argument in "$@"; do
        if [[ $argument =~ ^[a-z-]+= ]]; then
            name=${argument%%=*} value=${argument#*=}
            [[ $value != *\\ ]] || die "$value ends in a backslash, which gst-launch cannot take"
            # GStreamer takes NULL for no value, and strips a second pair of quotes.
            [[ $name != *location || ($value != NULL && $value != \"*) ]] || value=./$value
            value=${value//\\/\\\\}
            argument=$name=\"${value//\"/\\\"}\"
        fi
        line+=("$argument")
    done
    pid=$BASHPID
    exec gst-launch-1.0 --no-position "${line[@]}" > >(trap '' INT; relay_warnings >&2) \
        2> >(set +e; relay_errors "$pid")
)

# A pipeline that fails gives the status 1, also where relay_errors had to end it.
gst_launch() {
    local status=0 terminated=$((128 + 15))
    run_gst_launch "$@" || status=$?
    return $((status == terminated ? 1 : status))
}

# Runs a command, and shows its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || {
        echo "$output" >&2
        return 1
    }
}

# Sets $BUILD up if it is new, and gives it any Meson options.
# shellcheck disable=SC2120
configure() {
    if [[ ! -f $BUILD/build.ninja ]]; then
        quietly meson setup "$@" "$BUILD" "$ROOT"
    elif (($#)); then
        quietly meson configure "$@" "$BUILD"
    fi || die "Meson could not set up $BUILD"
}

configure_arm() {
    need_packages gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
    [[ -f $ARM_BUILD/build.ninja ]] ||
        BUILD=$ARM_BUILD configure --cross-file "$ROOT/tests/cross/aarch64.ini" \
            -Dwerror=true -Ddebug=false -Dgstreamer=disabled -Dcuda=disabled
}

# shellcheck disable=SC2120
build() {
    configure
    if [[ -t 2 ]]; then
        meson compile -C "$BUILD" "$@" >&2
    else
        quietly meson compile -C "$BUILD" "$@"
    fi || die "the build failed"
}

# Turns to another GStreamer, and to a build folder of its own. It is given by its prefix, or by a
# version that micromamba then installs from conda-forge.
use_gstreamer() {
    local prefix=$1
    if [[ $1 =~ ^1\.[0-9]+$ ]]; then
        prefix=$(dirname "$VENV")/gstreamer-$1
        if [[ ! -f $prefix/lib/pkgconfig/libzip.pc ]]; then
            command -v micromamba >/dev/null || die "GStreamer $1 comes from conda-forge: install micromamba"
            say "installing GStreamer $1 from conda-forge into $prefix"
            quietly micromamba create --yes --prefix "$prefix" --channel conda-forge "gstreamer=$1" \
                gst-plugins-{base,good,bad} json-glib pango cairo libpng libdeflate zlib expat \
                libexif yajl yaml libjpeg-turbo libtiff giflib libwebp-base gdk-pixbuf libzip ||
                die "micromamba could not install GStreamer $1"
        fi
        # conda-forge's GdkPixbuf looks for its BMP loader beside the running program.
        export GDK_PIXBUF_MODULE_FILE=$prefix/absolute-loaders.cache
        sed "s|^\"lib/|\"$prefix/lib/|" "$prefix"/lib/gdk-pixbuf-2.0/*/loaders.cache >"$GDK_PIXBUF_MODULE_FILE"
    fi
    prefix=$(realpath -m "$prefix")
    local found
    found=$(find "$prefix"/lib* -maxdepth 3 -name gstreamer-1.0.pc -printf '%h' -quit 2>/dev/null) || true
    [[ -n $found ]] || die "$prefix holds no GStreamer: there is no gstreamer-1.0.pc below its lib"
    export PKG_CONFIG_PATH=$found:$prefix/share/pkgconfig
    BUILD=$BUILD-$(basename "$prefix")
    configure -Dwerror=true -Ddebug=false -Dgpu_archs=
}
