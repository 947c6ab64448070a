# SPDX-License-Identifier: LGPL-2.1-or-later
"""Logits that are enlarged bilinearly, and then the class of each pixel, as labeldec does it."""

import subprocess
import tempfile
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import onnxruntime
import torch

import visionops
from bench import BUILD, ROOT, native
from bench.arrays import aligned, empty
from bench.cases.confmat import street_labels
from bench.cases.tensor import MEAN, STD
from bench.harness import Case, Row
from bench.ours import reusing_output

MODEL = ROOT / "pipelines/support/scene.onnx"
# The model takes a square, and its logits have half that size.
SIDE, STRIDE = 320, 2
# The rows of the logits that a 16:9 picture fills. The rest is the letterbox.
PICTURE_ROWS = slice(35, 125)


def from_label_map(classes, width, height):
    """Each class is high where a street's label map has it, and has smooth noise everywhere."""
    ids = np.linspace(0, classes - 1, 12).astype(int)[street_labels(0, width, height)]
    noise = np.random.default_rng(0).normal(0, 1.5, (classes, height // 4, width // 4))
    planes = [
        cv2.GaussianBlur(np.float32(ids == label) * 10, (0, 0), 1.5)
        + cv2.resize(np.float32(coarse), (width, height))
        for label, coarse in enumerate(noise)
    ]
    return aligned(np.stack(planes))


def white_noise(classes, width, height):
    return aligned(np.random.default_rng(0).standard_normal((classes, height, width), np.float32))


@cache
def from_model():
    """What the demo's trained network makes of a letterboxed frame of the demo's scene."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([BUILD / "pipelines/scene", folder], check=True)
        frame = cv2.imread(min(Path(folder, "images").iterdir()), cv2.IMREAD_COLOR_RGB)
    boxed = np.zeros((SIDE, SIDE, 3), np.uint8)
    inner = boxed[STRIDE * PICTURE_ROWS.start : STRIDE * PICTURE_ROWS.stop]
    inner[...] = cv2.resize(frame, inner.shape[1::-1], interpolation=cv2.INTER_AREA)
    tensor = np.float32((boxed / 255 - MEAN) / STD).transpose(2, 0, 1)[None]
    return aligned(onnxruntime.InferenceSession(MODEL).run(None, {"image": tensor})[0][0])


def opencv(size):
    """A running maximum over the planes, which is much faster than NumPy's argmax over them."""
    best, plane = (empty(size[::-1], np.float32) for _ in range(2))
    ids, wins = (empty(size[::-1], np.uint8) for _ in range(2))

    def run(logits):
        cv2.resize(logits[0], size, best)
        ids.fill(0)
        for label in range(1, len(logits)):
            cv2.resize(logits[label], size, plane)
            cv2.compare(plane, best, cv2.CMP_GT, wins)
            cv2.max(plane, best, best)
            cv2.max(ids, cv2.bitwise_and(wins, label, wins), ids)
        return ids

    return run


def torch_and_numpy(logits, size):
    """With the channels last, which is the fastest layout for both."""
    batch = torch.from_numpy(logits)[None].contiguous(memory_format=torch.channels_last)

    def run():
        enlarged = torch.nn.functional.interpolate(batch, size[::-1], mode="bilinear")
        return enlarged[0].permute(1, 2, 0).numpy().argmax(-1)

    return run


def same_but_for_ties(ours, theirs):
    share = np.mean(ours != theirs)
    assert share < 1e-4, f"{share:.3%} of the ids differ"


def make_case(ours, logits, size):
    running_maximum = opencv(size)
    peers = {"OpenCV": lambda: running_maximum(logits), "torch": torch_and_numpy(logits, size)}
    return Case(ours, peers, native.floor(logits, ours()), check=same_but_for_ties)


def enlarged(logits, size):
    return make_case(
        reusing_output(visionops.argmax, logits, size[::-1], layout="chw"), logits, size
    )


def to_source():
    """The kernel of `labeldec coordinates=source`, which plans anew for each frame.
    The peers are handed the logits with their padding cut off."""
    logits, size = from_model(), (1920, 1080)
    frame = np.zeros(size[::-1], np.uint8)
    _, placement = visionops.model_input(frame, (SIDE, SIDE), fit="letterbox")
    ours = reusing_output(visionops.labels_to_source, logits, placement, layout="chw")
    return make_case(ours, logits[:, PICTURE_ROWS], size)


ROWS = [
    Row(
        "Enlarged argmax",
        target=15,
        cases={
            "150x128x128 to 512x512": lambda: enlarged(from_label_map(150, 128, 128), (512, 512)),
            "19x256x512 to 1024x2048": lambda: enlarged(from_label_map(19, 512, 256), (2048, 1024)),
            "a trained model's 7x160x160 to 640x640": lambda: enlarged(from_model(), (640, 640)),
            "the same to a 1080p source": to_source,
        },
    ),
    Row(
        "Enlarged argmax, noise",
        target=1,
        cases={"19x128x128 to 512x512": lambda: enlarged(white_noise(19, 128, 128), (512, 512))},
        in_readme=False,
    ),
]
