# SPDX-License-Identifier: LGPL-2.1-or-later
"""Real pipelines for the conformance tests, with frames as NumPy arrays.

A video frame is a list of its components (R, G, B, A or Y, U, V), each a 2-D array on its own
grid. A tensor is one array, outermost dimension first.
"""

import ctypes
import os
import signal
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import gi
import numpy as np
import pytest
from conftest import BUILD, ROOT

gi.require_version("Gst", "1.0")
gi.require_version("GstVideo", "1.0")
from gi.repository import Gst, GstVideo  # noqa: E402

Gst.init(None)

DATA = Path(os.environ.get("VISIONOPS_DATA", ROOT.parent / "shared" / "data")).resolve()
PATIENCE = 120 * Gst.SECOND


def data(path):
    """A file or folder of the real data; the test is skipped where that is absent."""
    if not (DATA / path).exists():
        pytest.skip(f"no real data: {path} is not in {DATA}; VISIONOPS_DATA names that folder")
    return DATA / path


def need_onnxrun():
    if not Gst.ElementFactory.find("onnxrun"):
        pytest.skip("onnxrun is not built, because there is no ONNX Runtime")


def need_introspection():
    """The typelib names its library without a folder, which finds one that is loaded already."""
    if not (BUILD / "gst/api/VisionOps-1.0.typelib").exists():
        pytest.skip("the build has no GObject introspection", allow_module_level=True)
    ctypes.CDLL(BUILD / "gst/api/libvisionops-meta.so")
    gi.require_version("VisionOps", "1.0")


def is_polling(process):
    return "poll" in Path(f"/proc/{process.pid}/wchan").read_text()


def launch(line, **options):
    """Runs gst-launch-1.0 as a user would. The line is split at spaces."""
    command = ["gst-launch-1.0", "-q", *line.split()]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes, **options) as process:
        for _ in range(300):
            try:
                output = process.communicate(timeout=1)
                return subprocess.CompletedProcess(command, process.returncode, *output)
            except subprocess.TimeoutExpired as waiting:
                # After an error that came before its main loop began, gst-launch 1.22 waits on.
                if b"ERROR: from element" in (waiting.stderr or b"") and is_polling(process):
                    process.send_signal(signal.SIGINT)
        process.kill()
    raise TimeoutError("the pipeline hangs")


def video_caps(video_format, width, height, extra=""):
    return f"video/x-raw,format={video_format},width={width},height={height},framerate=25/1{extra}"


def tensor_caps(array, layout):
    dimensions = ":".join(map(str, reversed(array.shape)))
    return (
        f"other/tensors,format=static,num_tensors=1,types={array.dtype},"
        f"dimensions=(string){dimensions},layout={layout},framerate=25/1"
    )


def video_info(caps):
    return GstVideo.VideoInfo.new_from_caps(Gst.Caps.from_string(str(caps)))


def component_views(info, memory, layout):
    """Each component as a view of the bytes, and how far its bits are shifted up."""
    form = info.finfo
    for c in range(form.n_components):
        plane = form.plane[c]
        shape = (-(-info.height >> form.h_sub[c]), -(-info.width >> form.w_sub[c]))
        order = "<" if form.flags & GstVideo.VideoFormatFlags.LE else ">"
        dtype = f"{order}u2" if form.depth[c] > 8 else "u1"
        # GStreamer 1.22 puts P010's V at byte 1.
        start = layout.offset[plane] + form.poffset[c] + (form.depth[c] > 8) * (form.poffset[c] % 2)
        strides = (layout.stride[plane], form.pixel_stride[c])
        yield np.ndarray(shape, dtype, memory, start, strides), form.shift[c]


def pack(frame, caps):
    if caps.startswith("other/"):
        return Gst.Buffer.new_wrapped(np.ascontiguousarray(frame).tobytes())
    info = video_info(caps)
    memory = bytearray(info.size)
    for (view, shift), component in zip(component_views(info, memory, info), frame, strict=True):
        view[:] = np.asarray(component, view.dtype) << shift
    return Gst.Buffer.new_wrapped(bytes(memory))


def unpack(sample):
    buffer, caps = sample.get_buffer(), sample.get_caps()
    memory = buffer.extract_dup(0, buffer.get_size())
    fields = caps.get_structure(0)
    if fields.get_name() == "other/tensors":
        shape = [int(side) for side in str(fields.get_value("dimensions")).split(":")]
        return np.frombuffer(memory, fields.get_string("types")).reshape(shape[::-1]).copy()
    info = video_info(caps.to_string())
    views = component_views(info, memory, GstVideo.buffer_get_video_meta(buffer) or info)
    return [view >> shift for view, shift in views]


def table(results, name, dtype=np.float64):
    """A GBytes field of a message or a meta."""
    return np.frombuffer(results.get_value(name).get_data(), dtype)


@dataclass
class Run:
    pipeline: Gst.Element
    messages: list = field(default_factory=list)  # the structures of element messages
    warnings: list = field(default_factory=list)
    samples: list = field(default_factory=list)
    has_ended: bool = False

    @property
    def frames(self):
        return [unpack(sample) for sample in self.samples]

    def read_bus(self, timeout=0):
        """Raises the pipeline's error. Gives whether the stream has ended."""
        while message := self.pipeline.get_bus().timed_pop(timeout):
            if message.type == Gst.MessageType.ERROR:
                raise RuntimeError(message.parse_error()[0].message)
            if message.type == Gst.MessageType.WARNING:
                self.warnings.append(message.parse_warning()[0].message)
            if message.type == Gst.MessageType.ELEMENT:
                self.messages.append(message.get_structure().copy())
            if message.type == Gst.MessageType.EOS:
                self.has_ended = True
                return True
        return False

    def pull(self, name="out"):
        """The next sample of an appsink, or None at the end of the stream."""
        sink = self.pipeline.get_by_name(name)
        step = 20 * Gst.MSECOND
        for _ in range(PATIENCE // step):
            sample = sink.emit("try-pull-sample", step)
            if sample:
                return sample
            self.read_bus()
            if sink.get_property("eos"):
                return None
        raise TimeoutError("the pipeline hangs")


@contextmanager
def playing(line, prepare=None):
    running = Run(Gst.parse_launch(line))
    if prepare:
        prepare(running.pipeline)
    try:
        running.pipeline.set_state(Gst.State.PLAYING)
        running.read_bus()
        yield running
    finally:
        running.pipeline.set_state(Gst.State.NULL)


def run(elements, frames=None, caps=None):
    """Collects all that comes out of the elements. Without frames they start with a source."""
    source = "" if frames is None else "appsrc name=in format=time ! "
    with playing(f"{source}{elements} ! appsink name=out sync=false") as running:
        if frames is not None:
            feed(running.pipeline.get_by_name("in"), frames, caps)
        running.samples.extend(iter(running.pull, None))
        running.read_bus()
    return running


def feed(source, frames, caps):
    source.set_property("caps", Gst.Caps.from_string(caps))
    for index, frame in enumerate(frames):
        buffer = frame if isinstance(frame, Gst.Buffer) else pack(frame, caps)
        buffer.pts, buffer.duration = index * 40 * Gst.MSECOND, 40 * Gst.MSECOND
        source.emit("push-buffer", buffer)
    source.emit("end-of-stream")


def through(elements, frame, caps):
    """One frame in, one frame out."""
    (result,) = run(elements, [frame], caps).frames
    return result
