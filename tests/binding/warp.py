# SPDX-License-Identifier: LGPL-2.1-or-later
"""Affine and perspective warps."""

import ctypes
from ctypes import c_double, c_int, c_void_p

import numpy as np

from binding.core import BORDERS, Image, Plan, Shape

METHODS = ["bilinear", "bicubic", "nearest"]


class Params(ctypes.Structure):
    _fields_ = (
        ("src", Shape),
        ("dst", Shape),
        ("method", c_int),
        ("border", c_int),
        ("fill", c_void_p),
    )


def about_centre(size, angle=0.0, scale=1.0, tilt=(0.0, 0.0)):
    """The matrix that scales, turns clockwise and then tilts a picture of this width and height."""
    cosine, sine = scale * np.cos(np.radians(angle)), scale * np.sin(np.radians(angle))
    to_centre = np.array([[1, 0, size[0] / 2], [0, 1, size[1] / 2], [0, 0, 1]])
    turn = np.array([[cosine, -sine, 0], [sine, cosine, 0], [0, 0, 1]])
    return (
        to_centre @ np.array([[1, 0, 0], [0, 1, 0], [*tilt, 1]]) @ turn @ np.linalg.inv(to_centre)
    )


def prepare(
    src,
    matrix,
    size=None,
    *,
    layout="hwc",
    method="bilinear",
    border="constant",
    fill=0,
    context=None,
):
    """Makes the plan and the output, of (width, height). The callable runs it and returns that."""
    image = Image.of(src, layout)
    shape = image.shape.resized(*size) if size else image.shape
    fills = (c_double * shape.channels)(*np.broadcast_to(fill, shape.channels))
    choices = METHODS.index(method), BORDERS.index(border)
    plan = Plan("warp", Params(image.shape, shape, *choices, ctypes.addressof(fills)), context)
    dst = shape.empty(src.ndim, layout)
    return plan.bind(
        np.array(matrix, np.float64, order="C"), image, Image.of(dst, layout), result=dst
    )


def warp(src, matrix, size=None, **options):
    return prepare(src, matrix, size, **options)()
