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
    frozen,
    height_and_width,
    number_of,
    whole_number,
)
from visionops._boxes import envelopes
from visionops._images import Image, produce
from visionops._sample import Sample, move_sample
from visionops._views import View


def _output_size(view: View, size: Any) -> tuple[int, int]:
    if isinstance(size, tuple):
        return height_and_width(size)
    short = whole_number(size, "size", 1, LARGEST_SIDE)
    if view.width <= view.height:
        return short * view.height // view.width, short
    return short, short * view.width // view.height


def _plan(
    context: "_kernels.Context",
    view: View,
    size: Any,
    mode: ResizeMode,
    antialias: bool,
    pillow_exact: bool,
    alpha: Alpha,
) -> tuple["_kernels.Plan", View]:
    target = view.dense(*_output_size(view, size))
    options = number_of(mode, ResizeMode, "mode"), antialias, pillow_exact
    images = view.description, target.description
    plan = _kernels.resize_create(context, *images, *options, number_of(alpha, Alpha, "alpha"))
    return plan, target


def _resized(source: Image, out: Any, *options: Any) -> Any:
    plan, target = source.context().cached(_plan, source.view, *options)
    dtype = source.given_dtype
    return produce(source, target, dtype, out, _kernels.resize_run, plan, source.handle)


def resize(
    x: Array,
    size: int | Sequence[int],
    *,
    mode: ResizeMode = "bilinear",
    antialias: bool = True,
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
        pillow_exact: Whether to give exactly Pillow's bytes. The picture must be uint8.
        alpha: `"first"` or `"last"` if one of four interleaved channels is alpha. The others are
            then premultiplied while they are filtered.
        layout: `"hwc"` if the channels are the last axis.
        out: An array to write the picture into, in place of a new one.
    """
    size = frozen(size)
    if not isinstance(x, Sample):
        return cast(
            Array, _resized(Image(x, layout), out, size, mode, antialias, pillow_exact, alpha)
        )
    source = Image(x.image, layout, "image")
    picture = _resized(source, out, size, mode, antialias, pillow_exact, alpha)
    height, width = size = _output_size(source.view, size)
    matrix = np.array([[width / source.view.width, 0, 0], [0, height / source.view.height, 0]])
    moved = move_sample(
        x,
        source,
        picture,
        lambda corners: envelopes(corners, matrix, (0, 0, width, height)),
        lambda mask, _: _resized(mask, None, size, "nearest-exact", False, False, None),
    )
    return cast(Array, moved)
