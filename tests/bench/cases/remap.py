# SPDX-License-Identifier: LGPL-2.1-or-later
"""Remaps, beside OpenCV and IPP."""

import functools

import cv2
import numpy as np

import visionops
from bench import content, ipp, native, ours
from bench.arrays import aligned
from bench.cases import warp
from bench.harness import Case, Peer, Row

SIZE = (1920, 1080)
CAMERA = np.array([[1400, 0, 960], [0, 1400, 540], [0, 0, 1.0]])


@functools.cache
def lens():
    """The map that undoes a barrel distortion."""
    distortion = np.array([-0.3, 0.1, 0, 0])
    return aligned(
        cv2.initUndistortRectifyMap(CAMERA, distortion, None, CAMERA, SIZE, cv2.CV_32FC2)[0]
    )


@functools.cache
def elastic():
    """A map as torchvision's ElasticTransform draws it by default."""
    noise = np.random.default_rng(0).uniform(-1, 1, (*SIZE[::-1], 2)).astype(np.float32)
    pixels = np.dstack(np.meshgrid(*map(np.arange, SIZE))).astype(np.float32)
    return aligned(pixels + 25 * cv2.GaussianBlur(noise, (41, 41), 5))


def case(channels, method, make_map=lens):
    src, positions = content.photo(*SIZE, channels, np.uint8), make_map()
    flags = warp.OPENCV_METHODS[method]
    separate = [aligned(positions[..., axis]) for axis in (0, 1)]
    # OpenCV's fixed-point maps are left out, since they round each position to 1/32 of a pixel.
    peers = {
        "OpenCV": functools.partial(cv2.remap, src, positions, None, flags, aligned(src)),
        "OpenCV (two maps)": functools.partial(cv2.remap, src, *separate, flags, aligned(src)),
    }
    # The cubic filter of IPP's remap is another one.
    if method != "bicubic":
        for name, run in ipp.remap(src, positions, method).items():
            peers[name] = Peer(run, check=warp.expect_same_but_for_the_outline)
    return Case(
        ours=ours.reusing_output(visionops.remap, src, positions, mode=method),
        peers=peers,
        floor=native.floor(positions, src),
        tolerance=0 if method == "nearest" else 1,
    )


ROWS = [
    Row(
        "Remap, 1080p",
        target=2,
        cases={
            **{
                f"lens, bilinear {name}": functools.partial(case, channels, "bilinear")
                for name, channels in warp.FORMATS.items()
            },
            "lens, bicubic RGB": functools.partial(case, 3, "bicubic"),
            "elastic, bilinear RGB": functools.partial(case, 3, "bilinear", elastic),
            "elastic, nearest GRAY8": functools.partial(case, 1, "nearest", elastic),
        },
    ),
]
