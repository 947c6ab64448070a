# SPDX-License-Identifier: LGPL-2.1-or-later
"""Warps by a map of source positions."""

import ctypes
from ctypes import c_double, c_size_t

import numpy as np

from binding import warp
from binding.core import BORDERS, Image, Plan


class Params(ctypes.Structure):
    _fields_ = (("size", c_size_t), ("sampling", warp.Params))


def prepare(
    src, positions, *, layout="hwc", method="bilinear", border="constant", fill=0, context=None
):
    """Makes the plan and the output. The callable runs it and returns that."""
    image, grid = Image.of(src, layout), Image.of(positions)
    shape = image.shape.resized(grid.shape.width, grid.shape.height)
    fills = (c_double * shape.channels)(*np.broadcast_to(fill, shape.channels))
    choices = warp.METHODS.index(method), BORDERS.index(border)
    sampling = warp.Params(image.shape, shape, *choices, ctypes.addressof(fills))
    plan = Plan("remap", Params(ctypes.sizeof(Params), sampling), context)
    dst = shape.empty(src.ndim, layout)
    return plan.bind(grid, image, Image.of(dst, layout), result=dst)


def remap(src, positions, **options):
    return prepare(src, positions, **options)()
