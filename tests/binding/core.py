# SPDX-License-Identifier: LGPL-2.1-or-later
"""The library, its errors, contexts and plans, and NumPy arrays as images.

An array's axes are HW, HWC or NHWC in the layout "hwc", and HW, CHW or NCHW in "chw".
"""

import ctypes
import enum
import functools
import math
import os
import weakref
from ctypes import byref, c_char_p, c_int, c_ssize_t, c_void_p
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("VISIONOPS_BUILD", "build")

# A value's place in each list is its number in the C enum.
SAMPLE_TYPES = [np.dtype(np.uint8), np.dtype(np.uint16), np.dtype(np.float32)]
LAYOUTS = ["hwc", "chw"]
BACKENDS = ["cpu", "scalar", "cuda"]
ALPHAS = [None, "first", "last"]
BORDERS = ["constant", "replicate", "reflect", "reflect101", "wrap"]


class Status(enum.IntEnum):
    OK = 0
    INVALID = 1
    LIMIT = 2
    LABEL = 3
    MEMORY = 4
    DEVICE = 5


class VisionOpsError(Exception):
    def __init__(self, status):
        super().__init__(library().vops_last_error().decode())
        self.status = Status(status)


@functools.cache
def library():
    loaded = ctypes.CDLL(str(BUILD / "kernels" / "libvisionops.so"))
    loaded.vops_last_error.restype = c_char_p
    loaded.vops_implementation_name.restype = c_char_p
    loaded.vops_context_device_name.restype = c_char_p
    return loaded


def bind(name, *arguments, result=None):
    """A call of a function that returns a status, with all made ready so that it can be timed.

    Structures are passed by pointer, and arrays as their data. The callable keeps them in
    `.arguments`, raises on failure and returns `result`.
    """
    function = getattr(library(), name)
    converted = [to_c(argument) for argument in arguments]

    def run():
        if status := function(*converted):
            raise VisionOpsError(status)
        return result

    run.arguments = arguments
    return run


def call(name, *arguments):
    bind(name, *arguments)()


def to_c(argument):
    if isinstance(argument, ctypes.Structure):
        return byref(argument)
    if isinstance(argument, np.ndarray):
        return c_void_p(argument.ctypes.data)
    if isinstance(argument, float):
        return ctypes.c_double(argument)
    return getattr(argument, "handle", argument)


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


class Shape(ctypes.Structure):
    _fields_ = tuple(
        (name, c_int)
        for name in ("type", "layout", "width", "height", "channels", "batch", "depth")
    )

    @classmethod
    def of(cls, array, layout="hwc", depth=0):
        batch, height, width, channels = as_nhwc(array, layout).shape
        sample_type = SAMPLE_TYPES.index(array.dtype)
        return cls(sample_type, LAYOUTS.index(layout), width, height, channels, batch, depth)

    def resized(self, width, height):
        shape = Shape.from_buffer_copy(self)
        shape.width, shape.height = width, height
        return shape

    def empty(self, ndim, layout=None):
        """An array of this shape with 2, 3 or 4 axes."""
        if (layout or LAYOUTS[self.layout]) == "hwc":
            axes = (self.batch, self.height, self.width, self.channels)
        else:
            axes = (self.batch, self.channels, self.height, self.width)
        return empty(
            (self.height, self.width) if ndim == 2 else axes[-ndim:], SAMPLE_TYPES[self.type]
        )


class Image(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("shape", Shape),
        ("row_stride", c_ssize_t),
        ("channel_stride", c_ssize_t),
        ("item_stride", c_ssize_t),
        ("memory", c_int),
    )

    @classmethod
    def of(cls, array, layout="hwc", depth=0):
        """A view of the array, which may have gaps between its rows, planes and items."""
        view = as_nhwc(array, layout)
        row = view[0, 0] if layout == "hwc" else view[0, 0, :, 0]
        if not row.flags.c_contiguous:
            raise ValueError(f"the samples of a row must be adjacent in the layout {layout}")
        # NumPy's stride is arbitrary along an axis of length 1, and 0 asks for the default.
        item, row_stride, _, channel = (
            stride if length > 1 else 0
            for stride, length in zip(view.strides, view.shape, strict=True)
        )
        image = cls(array.ctypes.data, Shape.of(array, layout, depth), row_stride, channel, item)
        image.array = array
        return image


class ContextParams(ctypes.Structure):
    _fields_ = (
        ("backend", c_int),
        ("threads", c_int),
        ("cuda_device", c_int),
        ("cuda_context", c_void_p),
        ("cuda_stream", c_void_p),
    )


class Context:
    def __init__(self, backend="cpu", threads=1):
        self.handle = c_void_p()
        params = ContextParams(BACKENDS.index(backend), threads)
        call("vops_context_create", byref(self.handle), params)
        weakref.finalize(self, library().vops_context_destroy, self.handle)

    def set_threads(self, threads):
        library().vops_context_set_threads(self.handle, threads)

    @property
    def implementation(self):
        number = library().vops_context_implementation(self.handle)
        return library().vops_implementation_name(number).decode()


class Plan:
    """What vops_OPERATION_create makes. Without a context it gets its own, of one thread."""

    def __init__(self, operation, params, context=None):
        self.operation = operation
        self.context = context or Context()
        self.handle = c_void_p()
        call(f"vops_{operation}_create", byref(self.handle), self.context, params)
        destroy = getattr(library(), f"vops_{operation}_destroy")
        # The finaliser holds the context, which must outlive the plan.
        weakref.finalize(self, lambda handle, _context: destroy(handle), self.handle, self.context)

    def bind(self, *arguments, result=None, verb="run"):
        """vops_OPERATION_VERB on this plan, as `bind` makes it. The callable has `.plan`."""
        run = bind(f"vops_{self.operation}_{verb}", self, *arguments, result=result)
        run.plan = self
        return run
