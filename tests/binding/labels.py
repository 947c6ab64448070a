# SPDX-License-Identifier: LGPL-2.1-or-later
"""Class ids from logits."""

import ctypes
from ctypes import c_double, c_float, c_size_t, c_void_p

import numpy as np

from binding.core import Context, Image, Plan, Shape, bind, empty


class Params(ctypes.Structure):
    _fields_ = (("src", Shape), ("dst", Shape), ("threshold", c_float))


class WarpParams(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("matrix", c_double * 9),
        ("substitutes", c_void_p),
        ("threshold", c_float),
    )


def prepare_argmax(logits, size, *, context=None):
    """The callable enlarges CHW logits to (width, height), and returns their uint8 ids."""
    ids = empty(size[::-1], np.uint8)
    src, dst = Image.of(logits, "chw"), Image.of(ids)
    return Plan("argmax", Params(src.shape, dst.shape), context).bind(src, dst, result=ids)


def prepare_argmax_warp(logits, matrix, size, substitutes, *, context=None):
    """The same through a matrix. `substitutes` is int32, and has a cell's index for each cell."""
    ids = empty(size[::-1], np.uint8)
    params = WarpParams(ctypes.sizeof(WarpParams), tuple(np.ravel(matrix)), substitutes.ctypes.data)
    params.array = substitutes
    images = Image.of(logits, "chw"), Image.of(ids)
    return bind("vops_argmax_warp", context or Context(), params, *images, result=ids)
