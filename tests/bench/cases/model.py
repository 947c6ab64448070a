# SPDX-License-Identifier: LGPL-2.1-or-later
"""The launch line from an H.264 file to a model to a score, against the same job in Python.

Both sides run the demo's tiny network on one thread, so this mostly times what surrounds a model. A
large model adds the same time to both. Both run in this process, so neither time includes starting
a program or loading its libraries. Both include opening the video and the model, and are the CPU
time of all threads.
"""

import json
import subprocess
import tempfile
import time
from pathlib import Path

import cv2
import gi
import numpy as np
import onnxruntime

from bench import BUILD
from bench.cases import argmax
from bench.cases.argmax import MODEL, SIDE, STRIDE
from bench.cases.confmat import histogram
from bench.harness import Case, Peer, Row

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402

CLASSES = 7
MEAN, STD = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])


def launch(line):
    Gst.init(None)
    pipeline, ends = Gst.parse_launch(line), Gst.MessageType.EOS | Gst.MessageType.ERROR
    pipeline.set_state(Gst.State.PLAYING)
    message = pipeline.get_bus().timed_pop_filtered(Gst.CLOCK_TIME_NONE, ends)
    pipeline.set_state(Gst.State.NULL)
    assert message.type == Gst.MessageType.EOS, message.parse_error()


def make_drive(width, height):
    """The demo's 60 frames as drive.mp4, and their truth as grey PNG files."""
    folder = tempfile.TemporaryDirectory()
    root = Path(folder.name)
    subprocess.run([BUILD / "pipelines/scene", root], check=True)
    for path in (root / "truth").iterdir():
        mask = cv2.imread(path, cv2.IMREAD_GRAYSCALE)
        cv2.imwrite(path, cv2.resize(mask, (width, height), interpolation=cv2.INTER_NEAREST_EXACT))
    launch(
        f"foldersrc location={root}/images ! pngdec ! regionresize width={width} height={height} "
        "! videoconvert ! video/x-raw,format=I420,colorimetry=bt601 ! openh264enc bitrate=4000000 "
        f"! h264parse ! mp4mux ! filesink location={root}/drive.mp4"
    )
    return folder


def ours(folder):
    root = folder.name
    launch(
        f"segconfmat name=m num-classes={CLASSES} bootstrap=0 location={root}/r.json ! fakesink "
        f"filesrc location={root}/drive.mp4 ! decodebin "
        "! regionresize fit=letterbox mean=0.485,0.456,0.406 std=0.229,0.224,0.225 "
        f'! onnxrun model="{MODEL}" n-threads=1 ! labeldec coordinates=source ! m.pred '
        f"foldersrc location={root}/truth ! labeldec ! m.truth"
    )
    return json.loads(Path(root, "r.json").read_text())["miou"]


def in_python(folder, size):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(MODEL, options)
    video = cv2.VideoCapture(f"{folder.name}/drive.mp4")
    matrix, enlarged_argmax = np.zeros((CLASSES, CLASSES)), argmax.opencv(size)
    for path in sorted(Path(folder.name, "truth").iterdir()):
        frame = video.read()[1]
        border = (SIDE - SIDE * size[1] // size[0]) // 2
        small = cv2.resize(frame, (SIDE, SIDE - 2 * border), interpolation=cv2.INTER_AREA)
        boxed = cv2.copyMakeBorder(small, border, border, 0, 0, cv2.BORDER_CONSTANT)
        tensor = cv2.dnn.blobFromImage(boxed, 1 / 255, mean=(255 * MEAN).tolist(), swapRB=True)
        tensor /= STD[:, None, None]
        logits = session.run(None, {"image": tensor})[0][0]
        labels = enlarged_argmax(logits[:, border // STRIDE : -border // STRIDE])
        truth = cv2.imread(path, cv2.IMREAD_GRAYSCALE)
        matrix += histogram(truth, labels, CLASSES)
    return np.mean(matrix.diagonal() / (matrix.sum(0) + matrix.sum(1) - matrix.diagonal()))


def case(width, height):
    folder, size = make_drive(width, height), (width, height)
    return Case(
        ours=lambda: ours(folder),
        peers={
            "OpenCV with ONNX Runtime": Peer(
                lambda: in_python(folder, size), clock=time.process_time
            )
        },
        floor=lambda: [len(path.read_bytes()) for path in Path(folder.name, "truth").iterdir()],
        # OpenCV has no antialiased bilinear filter, and its area filter moves some edges.
        tolerance=0.02,
        clock=time.process_time,
        fewest_rounds=3,
    )


ROWS = [
    Row(
        "H.264 to a tiny model to a score, 60 frames",
        target=2,
        cases={"1920x1080": lambda: case(1920, 1080), "640x360": lambda: case(640, 360)},
    )
]
if not (BUILD / "gst/onnx/libgstvisionopsonnx.so").exists():
    print("The model's cases are left out, because onnxrun is not built.")
    ROWS = []
