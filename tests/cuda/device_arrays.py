# SPDX-License-Identifier: LGPL-2.1-or-later
"""A tiny library of arrays on a GPU, made on the driver alone, so that it runs on the emulation.

It stands in for CuPy: its arrays have DLPack and name their stream, which does not keep in step
with the default one.
"""

import ctypes
import weakref
from ctypes import byref, c_int, c_int32, c_size_t, c_uint8, c_uint16, c_uint64, c_void_p

import numpy as np

uint8, uint16, int64, float32 = np.uint8, np.uint16, np.int64, np.float32

driver = ctypes.CDLL("libcuda.so.1")
HOST, DEVICE = 1, 2


def ask(function, *arguments):
    if result := getattr(driver, function)(*arguments):
        raise RuntimeError(f"{function} failed with CUresult {result}")


def open_stream():
    context, stream = c_void_p(), c_void_p()
    ask("cuInit", 0)
    ask("cuDevicePrimaryCtxRetain", byref(context), 0)
    ask("cuCtxPushCurrent_v2", context)
    ask("cuStreamCreate", byref(stream), 1)
    return stream


STREAM = open_stream()


def device_name():
    name = ctypes.create_string_buffer(256)
    ask("cuDeviceGetName", name, len(name), 0)
    return name.value.decode()


class CopySide(ctypes.Structure):
    _fields_ = (
        *((name, c_size_t) for name in ("x", "y")),
        ("memory", c_int),
        *((name, c_void_p) for name in ("host", "device", "array")),
        ("pitch", c_size_t),
    )


class Copy(ctypes.Structure):
    _fields_ = (("src", CopySide), ("dst", CopySide), ("width", c_size_t), ("height", c_size_t))


class ManagedTensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        *((name, c_int32) for name in ("device_type", "device", "dimensions")),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        *((name, c_void_p) for name in ("shape", "strides")),
        ("offset", c_uint64),
        *((name, c_void_p) for name in ("manager", "deleter")),
    )


new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, ctypes.c_char_p, c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)
CAPSULE_NAME = b"dltensor"


class Array:
    def __init__(self, shape, dtype):
        self.shape, self.dtype, self.address = tuple(shape), np.dtype(dtype), c_void_p()
        self.size = int(np.prod(shape)) * self.dtype.itemsize
        ask("cuMemAlloc_v2", byref(self.address), c_size_t(self.size))
        weakref.finalize(self, free, self.address)
        self.__cuda_array_interface__ = {"stream": STREAM.value}
        self.sides = (ctypes.c_int64 * len(shape))(*shape)
        kind = "iuf".index(self.dtype.kind), 8 * self.dtype.itemsize, 1
        self.tensor = ManagedTensor(
            self.address, 2, 0, len(shape), *kind, ctypes.addressof(self.sides)
        )

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, *, stream=None, dl_device=None, **options):
        if dl_device:
            return self.get().__dlpack__(**options)
        assert stream == STREAM.value
        return new_capsule(ctypes.addressof(self.tensor), CAPSULE_NAME, None)

    def transfer(self, values, is_upload):
        """This waits for our stream alone, so work on any other would be missed."""
        host = CopySide(memory=HOST, host=values.ctypes.data, pitch=self.size)
        device = CopySide(memory=DEVICE, device=self.address, pitch=self.size)
        copy = Copy(*((host, device) if is_upload else (device, host)), self.size, 1)
        ask("cuMemcpy2DAsync_v2", byref(copy), STREAM)
        ask("cuStreamSynchronize", STREAM)

    def get(self):
        values = np.empty(self.shape, self.dtype)
        self.transfer(values, is_upload=False)
        return values


def free(address):
    ask("cuStreamSynchronize", STREAM)
    ask("cuMemFree_v2", address)


def empty(shape, dtype):
    return Array(shape, dtype)


def asarray(values):
    array = Array(values.shape, values.dtype)
    array.transfer(np.ascontiguousarray(values), is_upload=True)
    return array


def reshape(array, shape):
    return asarray(array.get().reshape(shape))


def astype(array, dtype):
    return asarray(array.get().astype(dtype))
