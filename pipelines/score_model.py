#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs a segmentation model from Hugging Face inside a pipeline, and scores it as it goes.

    score_model.py images/validation annotations/validation --truth-map reduce-zero

regionresize makes the model's input. Its logits go to labeldec, which enlarges them to each
photo's size, and segconfmat posts the scores on the bus. Needs torch and transformers.
"""

import argparse
import json
import sys
import tempfile
from collections import deque
from pathlib import Path
from typing import Any

import gi
import numpy as np
import torch
from transformers import AutoImageProcessor, AutoModelForSemanticSegmentation

gi.require_version("Gst", "1.0")
from gi.repository import GLib, Gst  # noqa: E402

# UPerNet on ConvNeXt, for ADE20K. SegFormer is smaller, but is for non-commercial use only.
DEFAULT_MODEL = "openmmlab/upernet-convnext-tiny"

TENSOR = "other/tensors,format=static,num_tensors=1,types=float32,layout=chw"
# decodebin3 of GStreamer 1.22 stalls where PNG and JPEG files alternate.
DECODER = """switchbin num-paths=2
    path0::caps=image/png path0::element=pngdec path1::caps=image/jpeg path1::element=jpegdec"""
# The appsink gives samples only while playing, so no sink may wait for a frame before that.
PIPELINE = f"""
    foldersrc name=photos ! {DECODER} ! videoconvert ! video/x-raw,format=RGB
        ! regionresize name=resize ! {TENSOR}
        ! appsink name=model_input emit-signals=true sync=false async=false
    appsrc name=model_output format=time block=true max-bytes=1 ! labeldec name=argmax ! scorer.pred
    foldersrc name=truth ! labeldec name=masks ! scorer.truth
    segconfmat name=scorer interval=0 ! fakesink async=false
"""


class Model:
    """Stands between the appsink and the appsrc."""

    def __init__(self, name: str, pipeline: Any) -> None:
        self.network = AutoModelForSemanticSegmentation.from_pretrained(name).eval()
        self.output = pipeline.get_by_name("model_output")
        self.photo_sizes: deque[tuple[int, int]] = deque()
        self.size = configure_input(pipeline.get_by_name("resize"), name)
        sink = pipeline.get_by_name("model_input")
        sink.connect("new-sample", self.on_sample)
        sink.connect("eos", lambda _: self.output.emit("end-of-stream"))
        argmax = pipeline.get_by_name("argmax")
        argmax.get_static_pad("sink").add_probe(Gst.PadProbeType.BUFFER, self.on_logits, argmax)

    def predict(self, frame: Any) -> Any:
        pixels = np.frombuffer(frame.extract_dup(0, frame.get_size()), np.float32)
        with torch.inference_mode():
            logits = self.network(torch.tensor(pixels).reshape(1, 3, *self.size)).logits.float()
        dimensions = ":".join(map(str, reversed(logits.shape)))
        caps = Gst.Caps.from_string(f"{TENSOR},dimensions=(string){dimensions}")
        self.output.set_property("caps", caps)
        return Gst.Buffer.new_wrapped(logits.numpy().tobytes())

    def on_sample(self, sink: Any) -> Any:
        frame = sink.emit("pull-sample").get_buffer()
        try:
            logits = self.predict(frame)
        except Exception as cause:
            # An exception cannot cross the pipeline; a message can.
            error = GLib.Error(f"the model failed: {cause}")
            sink.post_message(Gst.Message.new_error(sink, error, ""))
            return Gst.FlowReturn.ERROR
        # The name goes with the metas, and finds the truth.
        flags = Gst.BufferCopyFlags.TIMESTAMPS | Gst.BufferCopyFlags.META
        logits.copy_into(frame, flags, 0, frame.get_size())
        source = frame.get_custom_meta("VisionOpsSource")
        fields = source.get_structure() if source else None
        size = (fields.get_value("height"), fields.get_value("width")) if fields else self.size
        self.photo_sizes.append(size)
        return self.output.emit("push-buffer", logits)

    def on_logits(self, _pad: Any, _info: Any, argmax: Any) -> Any:
        height, width = self.photo_sizes.popleft()
        argmax.set_property("width", width)
        argmax.set_property("height", height)
        return Gst.PadProbeReturn.OK


def configure_input(resize: Any, name: str) -> tuple[int, int]:
    """Gives regionresize the size and the normalisation that the model was trained with."""
    processor = AutoImageProcessor.from_pretrained(name)
    side = processor.size.get("shortest_edge")
    height, width = processor.size.get("height") or side, processor.size.get("width") or side
    resize.set_property("width", width)
    resize.set_property("height", height)
    if getattr(processor, "do_normalize", False):
        resize.set_property("mean", ",".join(map(str, processor.image_mean)))
        resize.set_property("std", ",".join(map(str, processor.image_std)))
    return height, width


def watch(bus: Any) -> int:
    """Prints the scores until the stream ends. Gives the exit status."""
    while True:
        # A short wait lets Python see Ctrl-C.
        message = bus.timed_pop(100 * Gst.MSECOND)
        kind = message.type if message else None
        if kind == Gst.MessageType.EOS:
            return 0
        if kind == Gst.MessageType.ERROR:
            print("error:", message.parse_error()[0].message, file=sys.stderr)
            return 1
        if kind == Gst.MessageType.WARNING:
            print("warning:", message.parse_warning()[0].message, file=sys.stderr)
        if kind == Gst.MessageType.ELEMENT and message.has_name("segconfmat"):
            score = message.get_structure().get_value
            title = "final" if score("final") else f"frame {score('frame')}"
            print(f"{title}: mIoU {score('miou'):.6f}", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("photos", help="A folder, a wildcard pattern or a list of photos.")
    parser.add_argument("truth", help="The true masks, which have the names of the photos.")
    parser.add_argument(
        "--model", default=DEFAULT_MODEL, help="The model's name on the hub, or its folder."
    )
    parser.add_argument(
        "--truth-map", default="none", help="How to renumber the truth, as in labeldec's map."
    )
    parser.add_argument("--report", help="Write the report to this .json, .csv or .html file.")
    options = parser.parse_args()

    Gst.init(None)
    pipeline = Gst.parse_launch(PIPELINE)
    try:
        model = Model(options.model, pipeline)
    except OSError as error:
        sys.exit(f"cannot load {options.model}: {error}")
    with tempfile.TemporaryDirectory() as folder:
        classes = Path(folder, "classes.json")
        classes.write_text(json.dumps(model.network.config.id2label))
        for element, name, value in [
            ("photos", "location", options.photos),
            ("truth", "location", options.truth),
            ("masks", "map", options.truth_map),
            ("scorer", "classes-location", str(classes)),
            ("scorer", "location", options.report),
        ]:
            pipeline.get_by_name(element).set_property(name, value)
        pipeline.set_state(Gst.State.PLAYING)
        try:
            return watch(pipeline.get_bus())
        finally:
            pipeline.set_state(Gst.State.NULL)


if __name__ == "__main__":
    sys.exit(main())
