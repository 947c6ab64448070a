# SPDX-License-Identifier: LGPL-2.1-or-later
"""The rotation of local binary patterns."""

from typing import Any, Literal, cast

from visionops import _kernels
from visionops._arguments import LARGEST_SIDE, Alpha, Array, Layout, number_of, whole_number
from visionops._images import Image, produce
from visionops._views import View

TieBreak = Literal["first", "invariant"]
Output = Literal["pixels", "codes"]


def _plan(
    context: "_kernels.Context",
    view: View,
    kernel_size: int,
    stride: int | None,
    padding: int,
    tie_break: TieBreak,
    output: Output,
    alpha: Alpha,
) -> tuple["_kernels.Plan", View]:
    plan, height, width = _kernels.lbp_create(
        context,
        view.description,
        whole_number(kernel_size, "kernel_size", 3, 7),
        0 if stride is None else whole_number(stride, "stride", 1, LARGEST_SIDE),
        whole_number(padding, "padding", 0, LARGEST_SIDE),
        number_of(tie_break, TieBreak, "tie_break"),
        number_of(output, Output, "output"),
        number_of(alpha, Alpha, "alpha"),
    )
    return plan, view.dense(height, width, "uint8" if output == "codes" else None)


def lbp_rotate(
    x: Array,
    *,
    kernel_size: int = 3,
    stride: int | None = None,
    padding: int = 0,
    tie_break: TieBreak = "first",
    output: Output = "pixels",
    alpha: Alpha = None,
    layout: Layout = "chw",
    out: Any = None,
) -> Array:
    """Turns each window of each channel to where its local binary pattern is smallest.

    This is the element `lbprotate`, whose page has the definition.

    Args:
        x: The picture.
        kernel_size: The side of a window: 3, 5 or 7.
        stride: The step between windows. By default it is their side, and the size is kept. With
            another step, the windows are laid side by side.
        padding: The number of zeros that are first added on all sides.
        tie_break: `"invariant"` gives one result for all eight turns of a window.
        output: `"codes"` gives each window's smallest pattern as one uint8, in place of its pixels.
        alpha: `"first"` or `"last"` if one of four interleaved channels is alpha, which is copied.
        layout: `"hwc"` if the channels are the last axis.
        out: An array to write the result into, in place of a new one.
    """
    source = Image(x, layout)
    options = kernel_size, stride, padding, tie_break, output, alpha
    plan, target = source.context().cached(_plan, source.view, *options)
    dtype = "uint8" if output == "codes" else source.given_dtype
    return cast(Array, produce(source, target, dtype, out, _kernels.lbp_run, plan, source.handle))
