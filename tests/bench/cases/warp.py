# SPDX-License-Identifier: LGPL-2.1-or-later
"""Warps, beside OpenCV, IPP and Pillow."""

import functools

import cv2
import numpy as np
from PIL import Image

from bench import content, ipp, native, ours
from bench.arrays import aligned
from bench.harness import Case, Peer, Row, expect_close
from references.geometry import about_centre

SIZE = (1920, 1080)
TURN = about_centre(SIZE, 30, 0.9)
FORMATS = {"GRAY8": 1, "RGB": 3, "RGBA": 4}
OPENCV_METHODS = {
    "nearest": cv2.INTER_NEAREST,
    "bilinear": cv2.INTER_LINEAR,
    "bicubic": cv2.INTER_CUBIC,
}
OPENCV_BORDERS = {
    "constant": cv2.BORDER_CONSTANT,
    "replicate": cv2.BORDER_REPLICATE,
    "reflect": cv2.BORDER_REFLECT,
    "reflect101": cv2.BORDER_REFLECT_101,
    "wrap": cv2.BORDER_WRAP,
}


def between_indices(matrix):
    """OpenCV and IPP put a pixel's centre at its index."""
    half = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
    return np.linalg.inv(half) @ matrix @ half


def opencv(src, matrix, method, border):
    matrix = between_indices(matrix)
    function, rows = (cv2.warpPerspective, 3) if matrix[2, :2].any() else (cv2.warpAffine, 2)
    options = {"flags": OPENCV_METHODS[method], "borderMode": OPENCV_BORDERS[border]}
    return functools.partial(
        function, src, matrix[:rows], src.shape[1::-1], aligned(src), **options
    )


def pillow_nearest(src, matrix):
    """Pillow's other methods are different filters: neither blends with the border."""
    picture, inverse = Image.fromarray(src).copy(), tuple(np.linalg.inv(matrix)[:2].flat)
    return functools.partial(picture.transform, picture.size, Image.Transform.AFFINE, inverse)


def expect_same_but_for_ties(ours, theirs):
    """The peers' coordinates are coarser, so near a tie they take the pixel next door."""
    share = np.mean(ours != theirs)
    assert share < 0.01, f"{share:.1%} of the samples differ"


def expect_same_blend(ours, theirs):
    expect_close(ours, theirs, 257 if ours.dtype == np.uint16 else 1)


def expect_same_but_for_the_outline(ours, theirs):
    """IPP does not blend the picture's outermost pixels with the border."""
    share = np.mean(np.abs(ours.astype(np.float32) - theirs) > 1 + 256 * (ours.dtype == np.uint16))
    assert share < 0.01, f"{share:.1%} of the samples differ"


def case(channels, method, matrix=TURN, border="constant", dtype=np.uint8):
    src = content.photo(*SIZE, channels, dtype)
    peers = {"OpenCV": opencv(src, matrix, method, border)}
    for name, run in ipp.warp(src, between_indices(matrix), method, border).items():
        peers[name] = Peer(run, check=expect_same_but_for_the_outline)
    if method == "nearest" and matrix is TURN and border == "constant":
        peers["Pillow"] = pillow_nearest(src, matrix)
    return Case(
        ours=ours.warp(src, matrix, mode=method, border=border),
        peers=peers,
        floor=native.floor(src, src),
        check=expect_same_but_for_ties if method == "nearest" else expect_same_blend,
    )


def bilinear(channels, **options):
    return functools.partial(case, channels, "bilinear", **options)


ROWS = [
    Row(
        "Warp, 1080p, 30°, scale 0.9",
        target=3.2,
        cases={
            f"{method} {name}": functools.partial(case, channels, method)
            for method in ("bilinear", "bicubic", "nearest")
            for name, channels in FORMATS.items()
        },
    ),
    Row(
        "Warp, 1080p, bilinear, other kinds",
        target=1,
        cases={
            **{f"RGB, {border}": bilinear(3, border=border) for border in list(OPENCV_BORDERS)[1:]},
            "RGB, perspective": bilinear(3, matrix=about_centre(SIZE, 5, 1, (1e-4, 3e-4))),
            "RGB, 2°": bilinear(3, matrix=about_centre(SIZE, 2)),
            "GRAY16": bilinear(1, dtype=np.uint16),
            "float32 grey": bilinear(1, dtype=np.float32),
            "float32 RGB": bilinear(3, dtype=np.float32),
        },
        in_readme=False,
    ),
]
