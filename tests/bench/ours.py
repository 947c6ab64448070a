# SPDX-License-Identifier: LGPL-2.1-or-later
"""Calls of the Python package, made ready to be timed.

Each time includes all that a user's call costs. Like the peers, we write into a given buffer.
Pictures have their channels last, and sizes are a width and a height, as everywhere in the
benchmark.
"""

from functools import partial

import visionops
from bench.arrays import aligned


def reusing_output(function, *arguments, layout="hwc", **options):
    call = partial(function, *arguments, layout=layout, **options)
    return partial(call, out=aligned(call()))


def resize(src, size, mode="bilinear", **options):
    return reusing_output(visionops.resize, src, size[::-1], mode=mode, **options)


def warp(src, matrix, size=None, **options):
    """The matrix has three rows, so this serves for affine warps too."""
    return reusing_output(visionops.warp_perspective, src, matrix, size and size[::-1], **options)


def correlate(src, kernel, **options):
    """The border is OpenCV's default."""
    return reusing_output(visionops.correlate, src, kernel, border="reflect101", **options)


def lbp_rotate(src, **options):
    return reusing_output(visionops.lbp_rotate, src, **options)


def roi_sum(src, boxes, layout="hwc", **options):
    """The sums are float64, as the peers' are."""
    options |= {"box_format": "xywh", "dtype": "float64", "layout": layout}
    return partial(visionops.roi_sum, src, boxes, **options)


def counting(matrix, truth, pred):
    """The callable adds the frame to a ConfusionMatrix, and returns that."""

    def run():
        matrix.update(pred, truth)
        return matrix

    return run
