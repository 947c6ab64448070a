# SPDX-License-Identifier: LGPL-2.1-or-later
"""Resizing."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from visionops import _kernels
from visionops._arguments import (
    LARGEST_SIDE,
    Alpha,
    Array,
    Layout,
    ResizeMode,
    finite_numbers,
    frozen,
    height_and_width,
    number_of,
    whole_number,
)
from visionops._boxes import envelopes
from visionops._images import Image, produce
from visionops._sample import Sample, move_sample
from visionops._torchvision import PLAIN_TYPES, check_picture
from visionops._views import View


def _output_size(view: View, size: Any) -> tuple[int, int]:
    if isinstance(size, tuple):
        if len(size) != 1:
            return height_and_width(size)
        (size,) = size
    short = whole_number(size, "size", 1, LARGEST_SIDE)
    if view.width <= view.height:
        return short * view.height // view.width, short
    return short, short * view.width // view.height


def _grids(view: View, size: tuple[int, int], box: Any) -> tuple[float, float, float, float]:
    """The origin and the step of the output's pixels in the picture, along x and then along y."""
    left, top, right, bottom = finite_numbers(box or (0, 0, view.width, view.height), 4, "box")
    if not (0 <= left < right <= view.width and 0 <= top < bottom <= view.height):
        raise ValueError(f"box is {box}, but must be x0, y0, x1, y1 of an area inside the picture")
    return left, (right - left) / size[1], top, (bottom - top) / size[0]


def _plan(
    context: "_kernels.Context", view: View, options: tuple[Any, Any, ResizeMode, bool, bool, Alpha]
) -> tuple["_kernels.Plan", View]:
    size, box, mode, antialias, pillow_exact, alpha = options
    size = _output_size(view, size)
    target = view.dense(*size)
    method, alpha_place = number_of(mode, ResizeMode, "mode"), number_of(alpha, Alpha, "alpha")
    grids = () if box is None else _grids(view, size, box)
    fields = method, antialias, pillow_exact, alpha_place, *grids
    return _kernels.resize_create(context, view.description, target.description, *fields), target


def _resized(source: Image, out: Any, options: tuple[Any, ...]) -> Any:
    plan, target = source.context().cached(_plan, source.view, options)
    dtype = source.given_dtype
    return produce(source, target, dtype, out, _kernels.resize_run, plan, source.handle)


def resize(
    x: Array,
    size: int | Sequence[int],
    *,
    mode: ResizeMode = "bilinear",
    antialias: bool = True,
    box: Sequence[float] | None = None,
    pillow_exact: bool = False,
    alpha: Alpha = None,
    layout: Layout = "chw",
    out: Any = None,
) -> Array:
    """Resizes a picture, as torchvision's `resize` and the element `regionresize` do.

    Args:
        x: The picture, or a `Sample`. Masks are resized with `"nearest-exact"`.
        size: The output's height and width. One number is the length of the shorter side.
        mode: `"bilinear"`, `"bicubic"`, `"lanczos"`, `"area"`, `"nearest-exact"` or `"nearest"`.
        antialias: Whether to widen the filter when shrinking. OpenCV does not.
        box: The x0, y0, x1 and y1 of the part to resize, which may be fractions. As with Pillow's
            `box`, the filter also sees the pixels around it. `size` must then be two numbers.
        pillow_exact: Whether to give exactly Pillow's bytes. The picture must be uint8.
        alpha: `"first"` or `"last"` if one of four interleaved channels is alpha. The others are
            then premultiplied while they are filtered.
        layout: `"hwc"` if the channels are the last axis.
        out: An array to write the picture into, in place of a new one.
    """
    size = frozen(size)
    if box is not None:
        size, box = height_and_width(size), frozen(box)
    options = size, box, mode, antialias, pillow_exact, alpha
    if not isinstance(x, Sample):
        if type(x) not in PLAIN_TYPES:
            check_picture(type(x), mode)
        return cast(Array, _resized(Image(x, layout), out, options))
    source = Image(x.image, layout, "image")
    height, width = size = _output_size(source.view, size)
    left, step_x, top, step_y = _grids(source.view, size, box)
    matrix = np.array([[1 / step_x, 0, -left / step_x], [0, 1 / step_y, -top / step_y]])
    moved = move_sample(
        x,
        source,
        lambda: _resized(source, out, options),
        lambda corners: envelopes(corners, matrix, (0, 0, width, height)),
        lambda mask, _: _resized(mask, None, (size, box, "nearest-exact", False, False, None)),
    )
    return cast(Array, moved)
