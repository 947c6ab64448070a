# SPDX-License-Identifier: LGPL-2.1-or-later
"""Sums over zones of any shape."""

import ctypes
from collections.abc import Callable
from ctypes import POINTER, c_int, c_size_t, c_void_p

import numpy as np

from binding.core import Context, Image, bind, empty


class SpanList(ctypes.Structure):
    _fields_ = (("spans", c_void_p), ("count", c_int))


class Params(ctypes.Structure):
    _fields_ = (("size", c_size_t), ("zones", POINTER(SpanList)), ("n_zones", c_int))


def spans_of(mask: np.ndarray) -> np.ndarray:
    """The runs of a mask that are not 0, as rows of y, left and right."""
    rows, edges = np.nonzero(np.diff(np.pad(mask != 0, ((0, 0), (1, 1)))))
    return np.column_stack([rows[::2], edges[::2], edges[1::2]]).astype(np.int32)


def prepare(
    src: np.ndarray,
    masks: list[np.ndarray],
    *,
    layout: str = "hwc",
    variance: bool = False,
    context: Context | None = None,
) -> Callable:
    """The callable returns the sums by item, zone and channel, or with `variance` both tables."""
    image, spans = Image.of(src, layout), [spans_of(mask) for mask in masks]
    zones = (SpanList * len(spans))(*((zone.ctypes.data, len(zone)) for zone in spans))
    params = Params(ctypes.sizeof(Params), zones, len(spans))
    params.spans = spans
    sums = empty((image.shape.batch, len(spans), image.shape.channels), np.float64)
    variances = empty(sums.shape, np.float64) if variance else None
    result = (sums, variances) if variance else sums
    return bind("vops_spansum", context or Context(), params, image, sums, variances, result=result)
