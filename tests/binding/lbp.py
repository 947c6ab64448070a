# SPDX-License-Identifier: LGPL-2.1-or-later
"""LBP rotation."""

import ctypes
from ctypes import c_int

from binding.core import ALPHAS, Image, Plan, Shape, call

TIE_BREAKS = ["first", "invariant"]
OUTPUTS = ["pixels", "codes"]


class Params(ctypes.Structure):
    _fields_ = (
        ("src", Shape),
        *((name, c_int) for name in ("kernel_size", "stride", "padding")),
        *((name, c_int) for name in ("tie_break", "output", "alpha")),
    )


def prepare(
    src,
    *,
    layout="hwc",
    kernel_size=3,
    stride=0,
    padding=0,
    tie_break="first",
    output="pixels",
    alpha=None,
    context=None,
):
    """Makes the plan and the output. The callable runs the plan and returns that output."""
    image = Image.of(src, layout)
    choices = TIE_BREAKS.index(tie_break), OUTPUTS.index(output), ALPHAS.index(alpha)
    params = Params(image.shape, kernel_size, stride, padding, *choices)
    shape = Shape()
    call("vops_lbp_output_shape", params, shape)
    dst = shape.empty(src.ndim, layout)
    return Plan("lbp", params, context).bind(image, Image.of(dst, layout), result=dst)


def lbp(src, **options):
    return prepare(src, **options)()
