# SPDX-License-Identifier: LGPL-2.1-or-later
"""Warps by a matrix, and by a map of positions."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, Literal, cast

import numpy as np

from visionops import _kernels
from visionops._arguments import (
    Array,
    Border,
    Layout,
    Numbers,
    WarpMode,
    finite_numbers,
    frozen,
    height_and_width,
    number_of,
)
from visionops._boxes import Floats, envelopes, remapped
from visionops._images import Image, check_same_device, produce
from visionops._kinds import host_array
from visionops._sample import Sample, check_ignore_index, move_sample
from visionops._torchvision import PLAIN_TYPES, check_picture
from visionops._views import View

Convention = Literal["visionops", "opencv"]

POSITION_DTYPES = frozenset(["float32"])

# Samples an image, given the mode, the border, the fill and the output.
Sampler = Callable[[Image, WarpMode, Border, Any, Any], Any]


def _plan(
    context: "_kernels.Context",
    create: Callable[..., "_kernels.Plan"],
    view: View,
    size: Any,
    mode: WarpMode,
    border: Border,
    fill: Any,
) -> tuple["_kernels.Plan", View]:
    target = view.dense(*((view.height, view.width) if size is None else height_and_width(size)))
    choices = number_of(mode, WarpMode, "mode"), number_of(border, Border, "border")
    fills = np.array(finite_numbers(fill, view.channels, "fill")).tobytes()
    return create(context, view.description, target.description, *choices, fills), target


def _sampled_sample(
    sample: Sample,
    source: Image,
    sampler: Sampler,
    move_boxes: Callable[[Floats], Floats],
    mode: WarpMode,
    border: Border,
    fill: Any,
    out: Any,
) -> Sample:
    def move_mask(mask: Image, ignore_index: int | None) -> Any:
        # Instances do not continue past the edge, since their copies there would have no box.
        if ignore_index is None:
            return sampler(mask, "nearest", "constant", 0, None)
        check_ignore_index(ignore_index, mask.given_dtype)
        return sampler(mask, "nearest", border, ignore_index, None)

    move_picture = functools.partial(sampler, source, mode, border, fill, out)
    return move_sample(sample, source, move_picture, move_boxes, move_mask)


def _read_matrix(matrix: Any, rows: int, convention: Convention) -> Floats:
    values = np.ascontiguousarray(host_array(matrix, "matrix"), np.float64)
    if rows == 2 and values.shape == (3, 3):
        if values[2].tolist() != [0, 0, 1]:
            raise ValueError("the last row of matrix is not 0, 0, 1, so use warp_perspective")
    elif values.shape != (rows, 3):
        raise ValueError(f"matrix must have the shape ({rows}, 3), not {values.shape}")
    if convention == "visionops":
        return values
    number_of(convention, Convention, "convention")
    whole: Floats = np.vstack([values, [0, 0, 1]])[:3]
    return _shift(0.5, 0.5) @ whole @ _shift(-0.5, -0.5)


def _shift(x: float, y: float) -> Floats:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], np.float64)


def _warped(
    matrix: Floats, size: Any, image: Image, mode: WarpMode, border: Border, fill: Any, out: Any
) -> Any:
    cached = image.context().cached
    plan, target = cached(_plan, _kernels.warp_create, image.view, size, mode, border, fill)
    dtype = image.given_dtype
    return produce(image, target, dtype, out, _kernels.warp_run, plan, image.handle, (matrix,))


def _warp(
    x: Any,
    matrix: Floats,
    size: Any,
    mode: WarpMode,
    border: Border,
    fill: Any,
    layout: Layout,
    out: Any,
) -> Any:
    if not isinstance(x, Sample):
        if type(x) not in PLAIN_TYPES:
            check_picture(type(x), mode)
        return _warped(matrix, size, Image(x, layout), mode, border, fill, out)
    source = Image(x.image, layout, "image")

    def move_boxes(corners: Floats) -> Floats:
        height, width = size or (source.view.height, source.view.width)
        return envelopes(corners, matrix, (0, 0, width, height))

    sampler = functools.partial(_warped, matrix, size)
    return _sampled_sample(x, source, sampler, move_boxes, mode, border, fill, out)


def warp_affine(
    x: Array,
    matrix: Any,
    size: Sequence[int] | None = None,
    *,
    mode: WarpMode = "bilinear",
    border: Border = "constant",
    fill: Numbers = 0,
    convention: Convention = "visionops",
    layout: Layout = "chw",
    out: Any = None,
) -> Array:
    """Warps a picture by an affine matrix, as the element `affinewarp` does.

    Args:
        x: The picture, or a `Sample`. Masks are warped with `"nearest"`.
        matrix: Two rows of three numbers, which take a point (x, y, 1) of the input to the output.
            `affine_matrix` makes one from an angle, a scale and the like.
        size: The output's height and width. The default is the input's.
        mode: `"bilinear"`, `"bicubic"` or `"nearest"`.
        border: What lies outside the input: `"constant"`, `"replicate"`, `"reflect"`,
            `"reflect101"` or `"wrap"`. The names mean what they do in OpenCV.
        fill: The constant border's value, or one value for each channel.
        convention: By default the first pixel's centre is at (0.5, 0.5), as it is for boxes. Pass
            `"opencv"` for a matrix that puts it at (0, 0).
        layout: `"hwc"` if the channels are the last axis.
        out: An array to write the picture into, in place of a new one.
    """
    values = _read_matrix(matrix, 2, convention)
    return cast(Array, _warp(x, values, frozen(size), mode, border, frozen(fill), layout, out))


def warp_perspective(
    x: Array,
    matrix: Any,
    size: Sequence[int] | None = None,
    *,
    mode: WarpMode = "bilinear",
    border: Border = "constant",
    fill: Numbers = 0,
    convention: Convention = "visionops",
    layout: Layout = "chw",
    out: Any = None,
) -> Array:
    """Warps a picture by a matrix of three rows. The arguments are those of `warp_affine`.

    As in OpenCV, a point beyond the horizon is mapped like any other. A box that crosses the
    horizon raises `ValueError`.
    """
    values = _read_matrix(matrix, 3, convention)
    return cast(Array, _warp(x, values, frozen(size), mode, border, frozen(fill), layout, out))


def affine_matrix(
    size: Sequence[int],
    *,
    angle: float = 0,
    translate: Sequence[float] = (0, 0),
    scale: float = 1,
    shear: float | Sequence[float] = 0,
) -> Floats:
    """Makes the matrix of torchvision's `affine`, for `warp_affine`.

    Args:
        size: The picture's height and width. It is turned and scaled about its middle.
        angle: The clockwise turn, in degrees.
        translate: The shift in x and y, in pixels.
        scale: How many times larger the picture becomes.
        shear: The slant along x and along y, in degrees. One number is the slant along x.
    """
    height, width = height_and_width(frozen(size))
    shift_x, shift_y = finite_numbers(frozen(translate), 2, "translate")
    shears = frozen(shear)
    shears = shears if isinstance(shears, tuple) else (shears, 0)
    slant_x, slant_y = np.tan(np.radians(finite_numbers(shears, 2, "shear")))
    cosine, sine = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    if angle % 90 == 0:  # Without round-off, a quarter turn loses nothing.
        cosine, sine = round(cosine), round(sine)
    linear = np.eye(3)
    turn = scale * np.array([[cosine, -sine], [sine, cosine]])
    linear[:2, :2] = turn @ [[1, 0], [-slant_y, 1]] @ [[1, -slant_x], [0, 1]]
    back = _shift(width / 2 + shift_x, height / 2 + shift_y)
    return (back @ linear @ _shift(-width / 2, -height / 2))[:2]


def _read_positions(positions: Any) -> Image:
    image = Image(positions, "hwc", "positions", POSITION_DTYPES)
    if image.view.channels != 2 or image.view.dtype != "float32":
        raise ValueError(
            "positions must be float32 of the shape (H, W, 2), "
            f"not {image.given_dtype} of the shape {image.view.shape}"
        )
    if image.view.is_interleaved:
        return image
    return Image(image.kind.copy(image.array, "float32"), "hwc")


def _remapped(
    grid: Image, image: Image, mode: WarpMode, border: Border, fill: Any, out: Any
) -> Any:
    check_same_device(image, grid, "the picture and positions")
    if grid.view.items != 1 and grid.view.leading != image.view.leading:
        raise ValueError(
            f"positions has the leading axes {grid.view.leading}, "
            f"but the picture has {image.view.leading}"
        )
    cached, size = image.context().cached, (grid.view.height, grid.view.width)
    plan, target = cached(_plan, _kernels.remap_create, image.view, size, mode, border, fill)
    dtype, run = image.given_dtype, _kernels.remap_run
    both = image, grid
    return produce(image, target, dtype, out, run, plan, image.handle, (grid.handle,), both)


def _remapped_boxes(grid: Image, corners: Floats) -> Floats:
    if grid.view.items != 1:
        raise ValueError("boxes can follow one map of positions, but not a batch of them")
    positions = grid.kind.to_host(grid.array, "positions")
    return remapped(corners, positions.reshape(grid.view.height, grid.view.width, 2))


def remap(
    x: Array,
    positions: Any,
    *,
    mode: WarpMode = "bilinear",
    border: Border = "constant",
    fill: Numbers = 0,
    layout: Layout = "chw",
    out: Any = None,
) -> Array:
    """Warps a picture by a map, as OpenCV's `remap` and the element `gridwarp` do.

    `positions` is float32 of the shape (H, W, 2), or has the leading axes of `x` before those. For
    each output pixel it holds the x and y to sample. As in OpenCV, the centre of the input's first
    pixel is at (0, 0). A position that is NaN counts as far outside the input.

    The other arguments are those of `warp_affine`. A box of a `Sample` becomes the box around the
    pixels that show it.
    """
    grid, fills = _read_positions(positions), frozen(fill)
    if not isinstance(x, Sample):
        if type(x) not in PLAIN_TYPES:
            check_picture(type(x), mode)
        return cast(Array, _remapped(grid, Image(x, layout), mode, border, fills, out))
    source = Image(x.image, layout, "image")
    sampler, move_boxes = (
        functools.partial(_remapped, grid),
        functools.partial(_remapped_boxes, grid),
    )
    return cast(Array, _sampled_sample(x, source, sampler, move_boxes, mode, border, fills, out))
