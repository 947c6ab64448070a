# SPDX-License-Identifier: LGPL-2.1-or-later
"""Region sums."""

import ctypes
from ctypes import c_int

import numpy as np

from binding.core import Image, Plan, Shape, aligned, empty

METHODS = ["auto", "direct", "integral"]


class Params(ctypes.Structure):
    _fields_ = (("src", Shape), ("method", c_int))


def prepare(src, boxes, *, layout="hwc", method="auto", variance=False, context=None):
    """Makes the plan and the output for rows of x, y, width and height.

    The callable returns the sums by item, box and channel, or with `variance` both tables.
    """
    image, boxes = Image.of(src, layout), aligned(np.asarray(boxes, np.int32).reshape(-1, 4))
    sums = empty((image.shape.batch, len(boxes), image.shape.channels), np.float64)
    variances = aligned(sums) if variance else None
    plan = Plan("roisum", Params(image.shape, METHODS.index(method)), context)
    result = (sums, variances) if variance else sums
    return plan.bind(image, boxes, len(boxes), sums, variances, result=result)


def roisum(src, boxes, **options):
    return prepare(src, boxes, **options)()


def random_boxes(count, width, height):
    """Between two random corners, so that a box covers a ninth of the frame on average."""
    corners = np.random.default_rng(0).integers(0, (width, height), (2, count, 2))
    first, last = corners.min(axis=0), corners.max(axis=0)
    return np.hstack([first, last - first + 1]).astype(np.int32)
