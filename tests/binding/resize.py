# SPDX-License-Identifier: LGPL-2.1-or-later
"""Resizing."""

import ctypes
from ctypes import c_bool, c_double, c_int

import numpy as np

from binding.core import ALPHAS, LAYOUTS, SAMPLE_TYPES, Image, Plan, Shape

METHODS = ["bilinear", "bicubic", "lanczos", "area", "nearest-exact", "nearest"]


class Grid(ctypes.Structure):
    _fields_ = (("origin", c_double), ("step", c_double))


class Output(ctypes.Structure):
    _fields_ = (("source", c_int), ("gain", c_double), ("bias", c_double))


class Params(ctypes.Structure):
    _fields_ = (
        ("src", Shape),
        ("dst", Shape),
        ("method", c_int),
        ("no_antialias", c_bool),
        ("pillow_exact", c_bool),
        ("alpha", c_int),
        ("grid_x", Grid),
        ("grid_y", Grid),
        ("outputs", ctypes.POINTER(Output)),
    )


def make_params(
    src,
    width,
    height,
    method="bilinear",
    *,
    antialias=True,
    pillow_exact=False,
    alpha=None,
    grids=((0, 0), (0, 0)),
    outputs=None,
    output_layout="chw",
):
    """`src` is a Shape. Each grid is (origin, step), and each output (source, gain, bias)."""
    params = Params(src, src.resized(width, height), METHODS.index(method), not antialias)
    params.pillow_exact, params.alpha = pillow_exact, ALPHAS.index(alpha)
    params.grid_x, params.grid_y = grids
    if outputs:
        params.outputs = (Output * len(outputs))(*outputs)
        params.dst.type, params.dst.depth = SAMPLE_TYPES.index(np.float32), 0
        params.dst.layout, params.dst.channels = LAYOUTS.index(output_layout), len(outputs)
    return params


def prepare(src, *arguments, layout="hwc", context=None, **options):
    """Makes the plan and the output. The callable runs the plan and returns that output."""
    image = Image.of(src, layout)
    params = make_params(image.shape, *arguments, **options)
    dst = params.dst.empty(max(src.ndim, 3) if params.outputs else src.ndim)
    output = Image.of(dst, LAYOUTS[params.dst.layout])
    return Plan("resize", params, context).bind(image, output, result=dst)


def resize(src, *arguments, **options):
    return prepare(src, *arguments, **options)()
