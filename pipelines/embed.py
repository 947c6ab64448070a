#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Embedding the plugin in Python: pushes a frame with a box, and reads its sums from the buffer."""

import sys

import gi

gi.require_version("Gst", "1.0")
gi.require_version("GstVideo", "1.0")
from gi.repository import Gst, GstVideo  # noqa: E402

WIDTH, HEIGHT = 320, 240
PIPELINE = (
    f"appsrc name=source caps=video/x-raw,format=RGB,width={WIDTH},height={HEIGHT},framerate=0/1 "
    "! affinewarp flip=horizontal ! roisum post-messages=false ! appsink name=sink"
)


def print_sums(frame: Gst.Buffer) -> None:
    # Tables are plain bytes; numpy.frombuffer reads them too. get_value only lends a table, so the
    # structure must stay in a variable until get_data has copied it.
    results = frame.get_custom_meta("VisionOpsRoiSums").get_structure()
    box = memoryview(results.get_value("boxes").get_data()).cast("i")
    sums = memoryview(results.get_value("sums").get_data()).cast("d")
    print(f"box {box.tolist()}: {sums.tolist()}")


def main() -> None:
    Gst.init(None)
    pipeline = Gst.parse_launch(PIPELINE)
    pipeline.set_state(Gst.State.PLAYING)
    try:
        frame = Gst.Buffer.new_wrapped(bytes([1, 2, 3]) * WIDTH * HEIGHT)
        GstVideo.buffer_add_video_region_of_interest_meta(frame, "car", 100, 80, 40, 20)
        pipeline.get_by_name("source").emit("push-buffer", frame)
        sample = pipeline.get_by_name("sink").emit("try-pull-sample", 30 * Gst.SECOND)
        if not sample:
            message = pipeline.get_bus().pop_filtered(Gst.MessageType.ERROR)
            sys.exit(message.parse_error()[0].message if message else "no frame came out")
        print_sums(sample.get_buffer())
    finally:
        pipeline.set_state(Gst.State.NULL)


if __name__ == "__main__":
    main()
