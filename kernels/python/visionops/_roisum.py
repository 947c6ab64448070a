# SPDX-License-Identifier: LGPL-2.1-or-later
"""Sums and variances in boxes and zones."""

from typing import Any, Literal, cast

import numpy as np
from numpy.typing import NDArray

from visionops import _kernels
from visionops._arguments import Array, Layout, number_of
from visionops._boxes import BoxFormat, Floats, float_rows, read_boxes
from visionops._images import OTHER_INTEGERS, SAMPLE_DTYPES, Image
from visionops._views import View
from visionops._zones import Zones

Method = Literal["auto", "direct", "integral"]

PIECE_BITS = 16
SUMMED_DTYPES = SAMPLE_DTYPES | OTHER_INTEGERS


def _plan(
    context: "_kernels.Context", view: View, box_format: BoxFormat, method: Method
) -> tuple["_kernels.Plan", int]:
    plan = _kernels.roisum_create(context, view.description, number_of(method, Method, "method"))
    return plan, number_of(box_format, BoxFormat, "box_format")


def _measure(
    source: Image, boxes: Any, box_format: BoxFormat, method: Method, variance: bool = False
) -> Floats:
    view, context = source.view, source.context()
    run: Any
    arguments: tuple[object, ...]
    if isinstance(boxes, Zones):
        run = _kernels.spansum_run
        arguments = context.handle, source.handle, boxes._lists_for(view.height, view.width)
    else:
        boxes = read_boxes(boxes, box_format, is_list=True)
        # The library's own rectangles need no conversion.
        is_native = box_format == "xywh" and boxes.dtype == np.int32
        rows = np.ascontiguousarray(boxes) if is_native else float_rows(boxes)
        plan, format_number = context.cached(_plan, view, box_format, method)
        run, arguments = _kernels.roisum_run, (plan, source.handle, rows, format_number)
    sums = np.empty((*view.leading, len(boxes), view.channels))
    results = np.empty_like(sums) if variance else sums
    if sums.size:
        run(*arguments, _kernels.address_of(sums), _kernels.address_of(results) if variance else 0)
    return results


def _sums_of_wide_integers(source: Image, layout: Layout, *arguments: Any) -> NDArray[np.int64]:
    """The library sums 16-bit integers exactly, so wider ones are summed piece by piece."""
    kind = source.kind
    array = source.array if source.given_dtype == "int64" else kind.copy(source.array, "int64")
    needs_all = 0 in array.shape or array.min() < 0
    bits = 64 if needs_all else int(array.max()).bit_length()
    total: Any = 0
    for shift in range(0, max(bits, 1), PIECE_BITS):
        piece = array if bits <= PIECE_BITS else (array >> shift) & 0xFFFF
        sums = _measure(Image(kind.copy(piece, "uint16"), layout), *arguments)
        # Like torch's own sum, this wraps around, which makes negative numbers come out right.
        total = total + (sums.astype(np.int64) << shift)
    return cast(NDArray[np.int64], total)


def roi_sum(
    x: Array,
    boxes: Any,
    *,
    box_format: BoxFormat = "xyxy",
    method: Method = "auto",
    dtype: Literal["float64"] | None = None,
    layout: Layout = "chw",
) -> Array:
    """Sums each channel inside each box, as the element `roisum` does.

    A pixel belongs to a box when its centre does, so the box (x0, y0, x1, y1) sums
    `x[..., y0:y1, x0:x1]`. Boxes are clipped to the picture.

    Args:
        x: The picture or the feature map.
        boxes: An array or a list of the shape (N, 4). Each item of a batch has the same boxes.
            For polygons and masks, pass `Zones`.
        box_format: What a box's numbers are: `"xyxy"`, `"xywh"`, `"cxcywh"` or `"yxyx"`.
        method: `"direct"` or `"integral"`. The default chooses the faster.
        dtype: Sums of integers are int64 and exact, and those of floats are float32. Pass
            `"float64"` to get either as that.
        layout: `"hwc"` if the channels are the last axis.

    Returns:
        The sums, of the shape (..., N, channels). An `x` with two axes has one channel.
    """
    if dtype not in (None, "float64"):
        raise ValueError(f"dtype is {dtype!r}, but must be None or 'float64'")
    source = Image(x, layout, "x", SUMMED_DTYPES)
    given = source.given_dtype
    sums: NDArray[Any]
    if given in OTHER_INTEGERS:
        sums = _sums_of_wide_integers(source, layout, boxes, box_format, method)
    else:
        sums = _measure(source, boxes, box_format, method)
    sums = sums.astype(dtype or (np.float32 if "float" in given else np.int64), copy=False)
    return cast(Array, source.kind.from_host(sums, source.array))


def roi_variance(
    x: Array,
    boxes: Any,
    *,
    box_format: BoxFormat = "xyxy",
    method: Method = "auto",
    layout: Layout = "chw",
) -> Array:
    """Gives the population variance of each channel inside each box, as float64.

    The arguments and the result's shape are those of `roi_sum`.
    """
    source = Image(x, layout)
    variances = _measure(source, boxes, box_format, method, variance=True)
    return cast(Array, source.kind.from_host(variances, source.array))
