# SPDX-License-Identifier: LGPL-2.1-or-later
"""Arrays that lie in memory as video buffers do."""

import math

import numpy as np


def empty(shape, dtype):
    """A zeroed array that starts on a cache line, as video buffers do."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)


def aligned(array):
    """A copy with no gaps that starts on a cache line."""
    copy = empty(array.shape, array.dtype)
    copy[...] = array
    return copy


def as_nhwc(array, layout):
    """A view with all four axes, in one order whatever the layout."""
    if array.ndim == 2:
        return array[None, :, :, None]
    batched = array if array.ndim == 4 else array[None]
    return batched if layout == "hwc" else batched.transpose(0, 2, 3, 1)
