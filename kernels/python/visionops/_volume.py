# SPDX-License-Identifier: LGPL-2.1-or-later
"""Resizing volumes."""

from collections.abc import Sequence
from typing import Any, Literal, cast

from visionops import _kernels
from visionops._arguments import (
    LARGEST_SIDE,
    Array,
    Layout,
    ResizeMode,
    frozen,
    height_and_width,
    number_of,
    whole_number,
)
from visionops._images import Image, produce
from visionops._views import PLANES, View, dense_view

VolumeMode = Literal["trilinear", "area", "nearest-exact", "nearest"]


def _dense(view: View, depth: int, height: int, width: int) -> View:
    """The slices of a volume are the items of a batch of images, which has no gaps."""
    leading = (*view.leading[:-1], depth)
    order = view.layout, view.layout == "hwc"
    return dense_view(leading, view.channels, height, width, view.dtype, view.device, *order)


def _plan(
    context: "_kernels.Context", view: View, size: Any, mode: VolumeMode
) -> tuple["_kernels.Plan", View]:
    if not isinstance(size, tuple) or len(size) != 3:
        raise TypeError(f"size must be a depth, a height and a width, not {size!r}")
    size = whole_number(size[0], "the depth of size", 1, LARGEST_SIDE), *height_and_width(size[1:])
    number_of(mode, VolumeMode, "mode")
    method = number_of("bilinear" if mode == "trilinear" else mode, ResizeMode, "mode")
    plan = _kernels.volume_resize_create(context, view.description, view.leading[-1], size, method)
    return plan, _dense(view, *size)


def resize_volume(
    x: Array, size: Sequence[int], *, mode: VolumeMode = "trilinear", layout: Layout = "chw"
) -> Array:
    """Resizes a volume on the CPU, as torch's `interpolate` and the element `regionresize` do.

    Args:
        x: The volume, whose axes are `(..., depth, height, width)`.
        size: The output's depth, height and width.
        mode: `"trilinear"`, `"area"`, `"nearest-exact"` or `"nearest"`. Resize labels with
            `"nearest-exact"`, which never blends them.
        layout: `"hwc"` if the axes are `(..., depth, height, width, channels)`.
    """
    number_of(layout, Layout, "layout")
    source = Image(x, "hwc" if layout == "hwc" else PLANES)
    view, dtype = source.view, source.given_dtype
    if not view.leading or not view.leading[-1]:
        raise ValueError(
            f"a volume needs a depth, a height and a width, but the array's shape is {view.shape}"
        )
    if view.description != _dense(view, view.leading[-1], view.height, view.width).description:
        source = Image(source.kind.copy(source.array, view.dtype), view.layout)
    plan, target = source.context().cached(_plan, source.view, frozen(size), mode)
    run = _kernels.volume_resize_run
    return cast(Array, produce(source, target, dtype, None, run, plan, source.handle))
