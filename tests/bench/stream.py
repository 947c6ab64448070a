# SPDX-License-Identifier: LGPL-2.1-or-later
"""Launch lines as callables that push frames through, so that they are timed as kernels are."""

import weakref
from ctypes import c_char_p, c_void_p

from bench import native


def video_caps(video_format, width, height):
    return f"video/x-raw,format={video_format},width={width},height={height},framerate=25/1"


def as_property(rows):
    return '"' + ";".join(",".join(map(str, row)) for row in rows) + '"'


def prepare(launch, video_format, size, frames, count=1, *, in_place=False):
    """Each call pushes `count` frames into each loose pad. The arrays are taken in turn.

    `video_format` may be a list, with a format for each of two pads.
    """
    library = native.load("stream", "gstreamer-video-1.0")
    library.stream_new.restype, library.stream_run.restype = c_void_p, c_char_p
    formats = video_format if isinstance(video_format, list) else [video_format] * 2
    caps = (c_char_p * 2)(*(video_caps(name, *size).encode() for name in formats))
    stream = c_void_p(library.stream_new(launch.encode(), caps, in_place))
    pointers = (c_void_p * len(frames))(*(frame.ctypes.data for frame in frames))
    push, frame_count = library.stream_run, len(frames)

    def run(_keep_alive=frames):
        if error := push(stream, pointers, frame_count, count):
            raise RuntimeError(f"{launch}: {error.decode()}")

    needed = [library.stream_frame_bytes(stream, pad) for pad in range(2)]
    for index, frame in enumerate(frames):
        assert frame.nbytes >= needed[index % 2 if needed[1] else 0], f"too small for {launch}"
    run.frame_bytes = needed[0]
    weakref.finalize(run, library.stream_free, stream)
    return run
