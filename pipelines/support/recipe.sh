# SPDX-License-Identifier: LGPL-2.1-or-later
# shellcheck shell=bash
# Sourced by the recipes. Each is one launch line, with a comment on top that is also its help.
set -euo pipefail
# shellcheck source=pipelines/support/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

# Options come first, and are properties of foldersrc, regionattach, affinewarp, gridwarp and roisum.
FOLDER_OPTIONS=()
ATTACH_OPTIONS=()
WARP_OPTIONS=()
LENS_OPTIONS=()
ZONE_OPTIONS=()
while [[ ${1:-} == --*=* ]]; do
    case $1 in
    --formats=* | --numbering=* | --on-orientation=*) FOLDER_OPTIONS+=("${1#--}") ;;
    --match=* | --on-other-size=* | --yolo-task=* | --yolo-extras=*) ATTACH_OPTIONS+=("${1#--}") ;;
    --refit-boxes=* | --random-flip=*) WARP_OPTIONS+=("${1#--}") ;;
    --reference-size=* | --source-name=* | --log-interval=* | --class-areas=* | --dataset=*)
        ZONE_OPTIONS+=("${1#--}")
        ;;
    --lens=*) LENS_OPTIONS+=("${1#--}") ;;
    *) die "there is no option $1" ;;
    esac
    shift
done

# expect_arguments LEAST ARGUMENT...
expect_arguments() {
    (($# > $1)) && [[ ${2:-} != -h && ${2:-} != --help ]] && return
    sed -n '3,/^[^#]/s/^# \?//p' "$0" | grep -v '^shellcheck' >&2
    [[ ${2:-} == -h || ${2:-} == --help ]] && exit 0
    exit 2
}

# Sets FRAMES to the elements that decode a video, a picture or a folder of pictures. Any further
# arguments are defaults for foldersrc.
frames_of() {
    [[ -e $1 ]] || die "there is no $1"
    # shellcheck disable=SC2034  # The recipes use it.
    if [[ -d $1 ]]; then
        FRAMES=(foldersrc "location=$1" decode=true formats=most "${@:2}" "${FOLDER_OPTIONS[@]}"
            ! videoconvert)
    else
        FRAMES=(filesrc "location=$1" ! decodebin ! videoconvert)
    fi
}

# Like frames_of, but it turns a photo or a phone's video upright, as OpenCV and labelling tools do.
upright_frames_of() {
    frames_of "$1"
    [[ -d $1 || " ${FOLDER_OPTIONS[*]} " == *" on-orientation=ignore "* ]] && return
    case ${1,,} in
    # decodebin does not pass on a JPEG's EXIF data in every version of GStreamer.
    *.jpg | *.jpeg)
        FRAMES=(foldersrc "location=$1" decode=true numbering=order "${FOLDER_OPTIONS[@]}" ! videoconvert)
        ;;
    *) FRAMES+=(! affinewarp follow-orientation=true) ;;
    esac
}

# Sets FRAGMENT to the words of a launch fragment, whether it was quoted as a whole or not.
# gst-launch takes a space within an argument for part of a value, as in "location=my file".
# Each word gets a tab in front, which tells gst_launch that it is pipeline text already.
fragment_of() {
    FRAGMENT=()
    local argument words
    for argument in "$@"; do
        words=("$argument")
        [[ $argument =~ ^[[:alnum:]_:-]+= ]] || read -rd '' -a words <<<"$argument" || true
        FRAGMENT+=("${words[@]/#/$'\t'}")
    done
}

# Whether the arguments are one path. An element's name has no dot or slash, and a URI is a source.
is_one_path() {
    (($# == 1)) && [[ $1 == *[./]* && $1 != *://* && (-e $1 || $1 != *[\ =!]*) ]]
}

# Like fragment_of, for a source of frames. The path of a file is enough, and nothing means the camera.
source_of() {
    if is_one_path "$@"; then
        [[ -f $1 ]] || die "$1 is not a file. Give a file, or a source such as \"v4l2src device=/dev/video1\""
        FRAGMENT=(filesrc "location=$1")
    else
        fragment_of "${@:-v4l2src}"
    fi
}

# filesink empties its file before the source has read anything.
expect_not_in_fragment() {
    local word path
    for word in "${FRAGMENT[@]}"; do
        path=${word#*=}
        path=${path#[\"\']}
        path=${path%[\"\']}
        [[ ! ${path#file://} -ef $1 ]] || die "$1 is the input"
    done
}

# Sets ENCODER to the elements that make a file of that name: a picture, or else a Matroska video.
encoder_for() {
    # shellcheck disable=SC2034  # The recipes use it.
    case ${1,,} in
    *.png) ENCODER=(pngenc snapshot=true) ;;
    *.jpg | *.jpeg) ENCODER=(jpegenc snapshot=true quality=95) ;;
    *) ENCODER=(jpegenc quality=95 ! matroskamux) ;;
    esac
}

# Whether the name promises another format than encoder_for makes. A name such as /dev/null does not.
has_other_extension() {
    [[ ${1##*/} == *.* && ! ${1,,} =~ \.(png|jpe?g|mkv)$ ]]
}

expect_known_extension() {
    ! has_other_extension "$1" || die "cannot write $1. The name must end in .mkv, .png or .jpg"
}

# Earlier results would mix with the new ones.
make_empty_folder() {
    mkdir -p "$1"
    [[ -z $(ls -A "$1") ]] || die "$1 is not empty. Name a new folder, or empty this one."
}

# Builds the plugin and runs the line. Ctrl-C ends the stream, so that files are completed.
launch() {
    need_packages "${BUILD_PACKAGES[@]}" "${RUN_PACKAGES[@]}"
    build gstvisionops
    GST_PLUGIN_PATH_1_0=$BUILD/gst gst_launch --eos-on-shutdown "$@"
}
