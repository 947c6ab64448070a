# SPDX-License-Identifier: LGPL-2.1-or-later
"""How the axes and strides of an array map to the library's image."""

import functools
import math
from dataclasses import dataclass

from visionops import _kernels
from visionops._arguments import Layout, number_of

HOST = -1  # in place of a CUDA device's number

# Besides the layouts that users name, there is one for labels, which have no axis of channels.
PLANES = "planes"

# The library's sample type for each dtype that it can address, and its size. It sees only the bits
# of float16, which just a few operations take.
SAMPLE_TYPES = {"uint8": (0, 1), "uint16": (1, 2), "float16": (1, 2), "float32": (2, 4)}

Axis = tuple[int, int]  # a length and a stride


@dataclass(frozen=True, eq=False, slots=True)
class View:
    """Everything about an array but its address. Views are cached, and compared by identity."""

    shape: tuple[int, ...]
    dtype: str
    device: int
    layout: str  # PLANES if there is no axis of channels
    leading: tuple[int, ...]
    items: int
    channels: int
    height: int
    width: int
    is_interleaved: bool  # in memory, whatever the order of the axes
    description: bytes  # empty if the library cannot address the array as it is
    strides: tuple[int, ...]  # of the items, channels and rows, in bytes, as it describes them
    extent: int  # in bytes
    needs_copy: bool  # if the library takes the dtype, but not these strides
    is_gapless: bool  # if the samples lie side by side, in the order of the axes
    axis_order: tuple[int, ...] | None  # the permutation from memory's order to that of the axes
    memory_shape: tuple[int, ...]  # the shape before that permutation

    def dense(self, height: int, width: int, dtype: str | None = None) -> "View":
        """An array without gaps that is like this one, but for its size."""
        sizes = self.channels, height, width
        order = self.layout, self.is_interleaved
        return dense_view(self.leading, *sizes, dtype or self.dtype, self.device, *order)


def _merged(axes: list[Axis]) -> Axis | None:
    """One axis that steps through the same places as all of these, if there is one."""
    length, stride = 1, 0
    for next_length, next_stride in reversed(axes):
        if next_length == 1:
            continue
        if length > 1 and next_stride != length * stride:
            return None
        length, stride = length * next_length, stride if length > 1 else next_stride
    return length, stride


def _steps_by(axis: Axis, stride: int) -> bool:
    return axis[0] == 1 or axis[1] == stride


def _split(axes: list[Axis], layout: str) -> tuple[list[Axis], Axis, Axis, Axis]:
    """The leading axes, and those of the channels, the rows and the columns."""
    if layout == PLANES:
        return axes[:-2], (1, 0), axes[-2], axes[-1]
    if layout == "hwc":
        return axes[:-3], axes[-1], axes[-3], axes[-2]
    return axes[:-3], axes[-3], axes[-2], axes[-1]


def _byte_strides(axes: list[Axis], row_length: int, size: int) -> tuple[int, ...] | None:
    """The strides of the items, channels and rows as the library wants them, if it takes them."""
    if any(length > 1 and stride <= 0 for length, stride in axes):
        return None
    if axes[-1][0] > 1 and axes[-1][1] < row_length:
        return None
    return tuple(stride * size if length > 1 else 0 for length, stride in axes)


def gapless_strides(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


@functools.lru_cache(maxsize=1024)
def view_of(
    shape: tuple[int, ...], strides: tuple[int, ...], dtype: str, device: int, layout: str
) -> View:
    """The strides count samples."""
    if layout != PLANES:
        number_of(layout, Layout, "layout")
    if len(shape) < 2:
        raise ValueError(f"a picture needs a height and a width, but the array's shape is {shape}")
    layout = PLANES if len(shape) == 2 else layout
    axes = list(zip(shape, strides, strict=True))
    leading, channel, row, column = _split(axes, layout)
    if 0 in (channel[0], row[0], column[0]):
        raise ValueError(f"an array of the shape {shape} has no pixels")
    lengths = tuple(length for length, _ in leading)
    items = math.prod(lengths)
    is_planar = _steps_by(column, 1)
    can_interleave = channel[0] > 1 and channel[1] == 1 and _steps_by(column, channel[0])
    is_interleaved = can_interleave and (layout == "hwc" or not is_planar)

    sample_type, size = SAMPLE_TYPES.get(dtype, (0, 0))
    item = _merged(leading)
    row_length = column[0] * (channel[0] if is_interleaved else 1)
    byte_strides = _byte_strides([item, channel, row], row_length, size) if item else None
    sizes = channel[0], row[0], column[0]
    steps = byte_strides or (0, 0, 0)
    description = b""
    if size and (not items or (byte_strides and (is_planar or is_interleaved))):
        batch = items or 1, *sizes
        description = _kernels.describe(
            sample_type, not is_interleaved, batch, steps, device != HOST
        )
    extent = size * (1 + sum((length - 1) * stride for length, stride in axes))
    fields = lengths, items, *sizes, is_interleaved, description, steps, extent
    is_gapless = all(map(_steps_by, axes, gapless_strides(shape)))
    flags = bool(size) and not description, is_gapless
    if channel[0] == 1 or is_interleaved == (layout == "hwc"):
        return View(shape, dtype, device, layout, *fields, *flags, None, shape)
    first = len(leading)
    order = (
        *range(first),
        *(first + axis for axis in ((2, 0, 1) if is_interleaved else (1, 2, 0))),
    )
    in_memory = (*lengths, *((*sizes[1:], sizes[0]) if is_interleaved else sizes))
    return View(shape, dtype, device, layout, *fields, *flags, order, in_memory)


@functools.lru_cache(maxsize=1024)
def dense_view(
    leading: tuple[int, ...],
    channels: int,
    height: int,
    width: int,
    dtype: str,
    device: int,
    layout: str,
    is_interleaved: bool,
) -> View:
    """The view of a new array, in which the channels lie as `is_interleaved` says."""
    lengths = {"c": channels, "h": height, "w": width}
    in_memory = "hwc" if is_interleaved else "chw"
    strides = gapless_strides((*leading, *(lengths[axis] for axis in in_memory)))
    stride_of = dict(zip(in_memory, strides[-3:], strict=True))
    axes = "hw" if layout == PLANES else layout
    shape = (*leading, *(lengths[axis] for axis in axes))
    strides = (*strides[:-3], *(stride_of[axis] for axis in axes))
    return view_of(shape, strides, dtype, device, layout)
