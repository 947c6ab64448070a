# SPDX-License-Identifier: LGPL-2.1-or-later
"""Clockwise quarter turns and flips from left to right. Everyone takes a frame plane by plane."""

from functools import partial

import cv2
import numpy as np

from bench import content, ipp, native, ours
from bench.arrays import aligned, empty
from bench.harness import Case, Row, expect_close

# The width, height and channels of each plane.
LUMA = (1920, 1080, 1)
FORMATS = {
    "GRAY8": [LUMA],
    "RGB": [(1920, 1080, 3)],
    "RGBA": [(1920, 1080, 4)],
    "I420": [LUMA, (960, 540, 1), (960, 540, 1)],
    "NV12": [LUMA, (960, 540, 2)],
}
LIBYUV_TURNS = {1: "RotatePlane", 4: "ARGBRotate"}
LIBYUV_FLIPS = {1: "MirrorPlane", 2: "MirrorUVPlane", 3: "RGB24Mirror", 4: "ARGBMirror"}


def turned_like(planes):
    return [aligned(plane.swapaxes(0, 1)) for plane in planes]


def copies_of(planes):
    return [aligned(plane) for plane in planes]


def by_planes(step, planes, outputs):
    return native.in_turn([step(*pair) for pair in zip(planes, outputs, strict=True)], outputs)


def libyuv(name, *arguments):
    """Each image among the arguments is followed by its stride."""
    spread = [x for a in arguments for x in ((a, a.strides[0]) if np.ndim(a) else (a,))]
    return native.bound(getattr(native.libyuv(), name), *spread)


def libyuv_turn(src, dst):
    size = src.shape[1::-1]
    if ipp.channels_of(src) != 2:
        return libyuv(LIBYUV_TURNS[ipp.channels_of(src)], src, dst, *size, 90)
    # It turns interleaved chroma only into separate planes.
    u, v = (empty(size, np.uint8) for _ in "uv")
    steps = [
        libyuv("SplitRotateUV", src, u, v, *size, 90),
        libyuv("MergeUVPlane", u, v, dst, *size[::-1]),
    ]
    return native.in_turn(steps, dst)


def libyuv_flip(src, dst):
    return libyuv(LIBYUV_FLIPS[ipp.channels_of(src)], src, dst, *src.shape[1::-1])


def opencv_turn(src, dst):
    return partial(cv2.rotate, src, cv2.ROTATE_90_CLOCKWISE, dst)


def opencv_flip(src, dst):
    return partial(cv2.flip, src, 1, dst)


def same_planes(ours, theirs):
    for pair in zip(ours, theirs, strict=True):
        expect_close(*pair, 0)


def make_case(planes, runs, peers):
    whole = native.in_turn(runs, [run() for run in runs])
    return Case(whole, peers, native.floor(planes, planes), check=same_planes)


def turn(name):
    planes = [content.photo(*shape) for shape in FORMATS[name]]
    runs = [
        ours.warp(p, np.array([[0.0, -1, len(p)], [1, 0, 0], [0, 0, 1]]), p.shape[:2])
        for p in planes
    ]
    peers = {
        "OpenCV": by_planes(opencv_turn, planes, turned_like(planes)),
        **ipp.quarter_turn(planes, turned_like(planes)),
    }
    if name != "RGB":
        peers["libyuv"] = by_planes(libyuv_turn, planes, turned_like(planes))
    return make_case(planes, runs, peers)


def flip(name):
    planes = [content.photo(*shape) for shape in FORMATS[name]]
    runs = [ours.warp(p, np.array([[-1.0, 0, p.shape[1]], [0, 1, 0], [0, 0, 1]])) for p in planes]
    peers = {
        "OpenCV": by_planes(opencv_flip, planes, copies_of(planes)),
        "libyuv": by_planes(libyuv_flip, planes, copies_of(planes)),
        **ipp.flip(planes, copies_of(planes)),
    }
    return make_case(planes, runs, peers)


ROWS = [
    Row("Quarter turn, 1080p", target=1.5, cases={name: partial(turn, name) for name in FORMATS}),
    Row("Flip, 1080p", target=1, cases={name: partial(flip, name) for name in FORMATS}),
]
