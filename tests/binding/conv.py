# SPDX-License-Identifier: LGPL-2.1-or-later
"""Convolution."""

import ctypes
from ctypes import POINTER, c_bool, c_double, c_int, c_void_p

import numpy as np

from binding.core import ALPHAS, BORDERS, Image, Plan, Shape, call, library

METHODS = ["auto", "fft", "direct", "separable"]
MODES = ["same", "valid", "full"]


class Kernel(ctypes.Structure):
    _fields_ = (("weights", c_void_p), ("width", c_int), ("height", c_int))


class Params(ctypes.Structure):
    _fields_ = (
        ("src", Shape),
        ("dst", Shape),
        ("kernel", Kernel),
        ("flip", c_bool),
        *((name, c_int) for name in ("mode", "border", "method")),
        ("gain", POINTER(c_double)),
        *((name, c_double) for name in ("bias", "neutral")),
        *((name, c_int) for name in ("alpha", "subsampling_x", "subsampling_y")),
        ("sources", c_void_p),
    )


def prepare(
    src,
    kernel,
    *,
    layout="hwc",
    flip=False,
    mode="same",
    border="reflect101",
    method="auto",
    gain=1.0,
    bias=0.0,
    alpha=None,
    context=None,
):
    """Makes the plan and the output. The callable runs the plan, and has the chosen `.method`."""
    image, weights = Image.of(src, layout), np.ascontiguousarray(kernel, np.float64)
    taps = Kernel(weights.ctypes.data, *weights.shape[::-1])
    extent = np.zeros(4, np.int32)
    call("vops_conv_extent", taps, MODES.index(mode), image.shape.width, image.shape.height, extent)
    shape = image.shape.resized(*extent[2:].tolist())
    choices = MODES.index(mode), BORDERS.index(border), METHODS.index(method)
    numbers = ctypes.pointer(c_double(gain)), bias, 0.0
    params = Params(image.shape, shape, taps, flip, *choices, *numbers, ALPHAS.index(alpha))
    dst = shape.empty(src.ndim, layout)
    run = Plan("conv", params, context).bind(image, Image.of(dst, layout), result=dst)
    run.method = METHODS[library().vops_conv_method(run.plan.handle)]
    return run


def conv(src, kernel, **options):
    return prepare(src, kernel, **options)()
