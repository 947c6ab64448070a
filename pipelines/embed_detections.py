#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Embedding the plugin in Python, with VisionOps: one probe attaches a detection, as a detector
would, and another reads it in the camera's coordinates, with the mean colour of its box."""

import sys

import gi
import numpy as np

gi.require_version("Gst", "1.0")
gi.require_version("VisionOps", "1.0")
from gi.repository import Gst, VisionOps  # noqa: E402

PIPELINE = (
    "videotestsrc num-buffers=1 pattern=red ! video/x-raw,format=RGB,width=640,height=360 "
    "! regionresize name=resize width=320 height=320 fit=letterbox "
    "! roisum post-messages=false ! fakesink name=sink"
)


def detect(frame: VisionOps.Frame) -> None:
    mask = np.zeros((320, 320), bool)
    mask[120:140, 100:120] = True
    car = VisionOps.Detection((100, 120, 40, 20), label="car", confidence=0.9, mask=mask)
    frame.attach_detections([car])


def print_detections(frame: VisionOps.Frame) -> None:
    means = frame.get_results("roisum")["means"][0]
    for found, mean in zip(frame.get_detections("source"), means, strict=True):
        print(f"{found.label} at {found.box}: {found.mask.sum()} pixels, colour {mean.tolist()}")


def main() -> None:
    Gst.init(None)
    pipeline = Gst.parse_launch(PIPELINE)
    VisionOps.add_probe(pipeline.get_by_name("resize").get_static_pad("src"), detect)
    VisionOps.add_probe(pipeline.get_by_name("sink").get_static_pad("sink"), print_detections)
    pipeline.set_state(Gst.State.PLAYING)
    ends = Gst.MessageType.EOS | Gst.MessageType.ERROR
    end = pipeline.get_bus().timed_pop_filtered(Gst.CLOCK_TIME_NONE, ends)
    pipeline.set_state(Gst.State.NULL)
    if end.type == Gst.MessageType.ERROR:
        sys.exit(end.parse_error()[0].message)


if __name__ == "__main__":
    main()
