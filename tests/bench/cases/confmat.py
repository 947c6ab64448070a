# SPDX-License-Identifier: LGPL-2.1-or-later
"""The confusion matrix. No peer checks its labels or keeps a frame's margins, as we do."""

import cv2
import numpy as np
import torch
from PIL import Image

import visionops
from bench import content, native, ours
from bench.arrays import aligned
from bench.harness import Case, Row, expect_close

VOID = 255


def street_labels(frame, width, height):
    """A CamVid frame's 11 classes and void, or else the levels of a blurred photo."""
    path = content.real(f"camvid/labels/{frame:04d}.png")
    if path:
        image = Image.open(path)
    else:
        coarse = Image.fromarray(np.roll(content.photo(48, 27), frame, axis=1))
        image = coarse.resize((480, 360), Image.Resampling.BICUBIC).point(lambda v: v * 12 // 256)
    return np.asarray(image.resize((width, height), Image.Resampling.NEAREST))


def real_maps(width, height, classes, first=0):
    """One frame's labels predict the next one's. Their ids are spread over all the classes."""
    ids = np.append(np.linspace(0, classes - 1, 11), VOID).astype(np.uint8)
    truth, pred = (ids[street_labels(frame, width, height)] for frame in (first + 1, first))
    return truth, np.where(pred == VOID, 0, pred)


def noise(width, height, classes):
    return np.random.default_rng(0).integers(0, classes, (2, height, width), np.uint8)


def counter(classes, truth, pred):
    return ours.counting(visionops.ConfusionMatrix(classes, ignore_index=VOID), truth, pred)


def c_loops():
    library = native.load("confmat")
    names = {"plain C": "count_pairs", "AVX2 run-length loop": "count_runs"}
    return {peer: getattr(library, name) for peer, name in names.items() if hasattr(library, name)}


def in_c(count, truth, pred, classes):
    matrix = np.zeros((classes, classes), np.int64)
    return native.bound(count, truth, pred, truth.size, classes, matrix, result=matrix)


def histogram(truth, pred, classes):
    """Void lies outside the range, and so is left out."""
    return cv2.calcHist([truth, pred], [0, 1], None, [classes] * 2, [0, classes] * 2)


def bincount(count, truth, pred, classes):
    """Void gets rows of its own, which are cut off: that is faster than masking it out."""
    counts = count(truth * classes + pred, minlength=classes * classes)
    return counts[: classes * classes].reshape(classes, classes)


def check_first_frame(total, theirs):
    """We add up frames, and the peers are checked on their first."""
    frames = total.matrix().sum() // theirs.sum()
    expect_close(total.matrix(), frames * theirs, 0)


def case(maps, width, height, classes):
    truth, pred = (aligned(labels) for labels in maps(width, height, classes))
    wide = [labels.ravel().astype(np.int16) for labels in (truth, pred)]
    tensors = [torch.from_numpy(labels) for labels in wide]
    return Case(
        ours=counter(classes, truth, pred),
        peers={
            **{name: in_c(count, truth, pred, classes) for name, count in c_loops().items()},
            "OpenCV": lambda: histogram(truth, pred, classes).astype(np.int64),
            "torch": lambda: bincount(torch.bincount, *tensors, classes),
            "NumPy": lambda: bincount(np.bincount, *wide, classes),
        },
        floor=native.floor([truth, pred]),
        check=check_first_frame,
    )


def stream_case(width, height, classes, count):
    """A CPU learns the branches of one pair that is counted again and again, but not of many."""
    pairs = [[aligned(m) for m in real_maps(width, height, classes, i)] for i in range(count)]
    total = visionops.ConfusionMatrix(classes, ignore_index=VOID)
    matrix = np.zeros((classes, classes), np.int64)
    *_, (name, loop) = c_loops().items()
    steps = [native.bound(loop, *pair, pair[0].size, classes, matrix) for pair in pairs]
    return Case(
        ours=native.in_turn([ours.counting(total, *pair) for pair in pairs], total),
        peers={name: native.in_turn(steps, matrix)},
        floor=native.floor([labels for pair in pairs for labels in pair]),
        check=check_first_frame,
    )


def cases(maps):
    return {
        "2048x1024, 19 classes": lambda: case(maps, 2048, 1024, 19),
        "512x256, 115 classes": lambda: case(maps, 512, 256, 115),
    }


ROWS = [
    Row("Confusion matrix, real maps", target=1.2, cases=cases(real_maps)),
    Row(
        "Confusion matrix, a video's maps",
        target=1.2,
        cases={
            "4 pairs of 2048x1024, 19 classes": lambda: stream_case(2048, 1024, 19, 4),
            "16 pairs of 512x256, 115 classes": lambda: stream_case(512, 256, 115, 16),
        },
        in_readme=False,
    ),
    Row("Confusion matrix, noise", target=2, cases=cases(noise), in_readme=False),
]
