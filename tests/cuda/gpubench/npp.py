# SPDX-License-Identifier: LGPL-2.1-or-later
"""NVIDIA's NPP as a peer on 8-bit RGB. Where it is not installed, these functions give no peer.

NPP has its own cubic weights and its own edges, so its outputs need agree only on average.
"""

import ctypes
import functools
import sys
from ctypes import c_int, c_size_t, c_void_p
from pathlib import Path

import numpy as np
import torch

from gpubench.case import Peer, on_device
from gpubench.device import Device

INTERPOLATIONS = {"bilinear": 2, "bicubic": 4, "area": 8}
REPLICATE = 2
MEAN_DIFFERENCE = 2  # in levels


class Pair(ctypes.Structure):
    """NppiSize and NppiPoint."""

    _fields_ = (("x", c_int), ("y", c_int))


class Rect(ctypes.Structure):
    _fields_ = (("corner", Pair), ("size", Pair))


class StreamContext(ctypes.Structure):
    _fields_ = (
        ("stream", c_void_p),
        ("device", c_int),
        ("multiprocessors", c_int),
        ("threads_per_multiprocessor", c_int),
        ("threads_per_block", c_int),
        ("shared_bytes_per_block", c_size_t),
        ("capability", c_int * 2),
        ("stream_flags", c_int),
        ("reserved", c_int),
    )


@functools.cache
def load(name: str) -> ctypes.CDLL | None:
    """Looks in the toolkit, and among the Python packages for NVIDIA's wheel."""
    places = [(Path("/usr/local/cuda"), "lib64"), *((Path(p), "nvidia/*/lib") for p in sys.path)]
    for root, folder in places:
        for path in root.glob(f"{folder}/lib{name}.so.*"):
            for core in path.parent.glob("libnppc.so.*"):
                ctypes.CDLL(str(core))
            return ctypes.CDLL(str(path))
    return None


@functools.cache
def default_stream() -> StreamContext:
    gpu = torch.cuda.get_device_properties(0)
    threads = gpu.max_threads_per_multi_processor
    return StreamContext(
        None, 0, gpu.multi_processor_count, threads, 1024, 48 << 10, (gpu.major, gpu.minor)
    )


def bind(device: Device, library: str, name: str, dst: torch.Tensor, *arguments) -> dict[str, Peer]:
    """Tensors and arrays among the arguments are passed as their data."""
    if device.is_emulated or not load(library):
        return {}
    function = getattr(load(library), f"nppi{name}_8u_C3R_Ctx")
    converted = [to_c(argument) for argument in arguments]

    def run() -> torch.Tensor:
        if (status := function(*converted, default_stream())) < 0:
            raise RuntimeError(f"nppi{name} failed with status {status}")
        return dst

    run.arguments = arguments
    return {"NPP": Peer(run, MEAN_DIFFERENCE, is_alike=False)}


def to_c(argument: object) -> object:
    if isinstance(argument, torch.Tensor):
        return c_void_p(argument.data_ptr())
    return c_void_p(argument.ctypes.data) if isinstance(argument, np.ndarray) else argument


def size_of(image: torch.Tensor) -> Pair:
    return Pair(image.shape[1], image.shape[0])


def whole(image: torch.Tensor) -> Rect:
    return Rect(size=size_of(image))


def resize(
    device: Device, array: np.ndarray, width: int, height: int, method: str
) -> dict[str, Peer]:
    src = on_device(device, array)
    dst = src.new_zeros(height, width, 3)
    images = [part for i in (src, dst) for part in (i, i.stride(0), size_of(i), whole(i))]
    return bind(device, "nppig", "Resize", dst, *images, INTERPOLATIONS[method])


def warp(device: Device, array: np.ndarray, matrix: np.ndarray, method: str) -> dict[str, Peer]:
    """NPP leaves the pixels outside the source as they are, so it writes fewer than we do."""
    src = on_device(device, array)
    dst = torch.zeros_like(src)
    # NPP puts the centres of pixels at whole coordinates.
    half = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
    coefficients = np.linalg.inv(half) @ matrix @ half
    name = "WarpPerspective" if matrix[2, :2].any() else "WarpAffine"
    images = src, size_of(src), src.stride(0), whole(src), dst, dst.stride(0), whole(dst)
    return bind(device, "nppig", name, dst, *images, coefficients, INTERPOLATIONS[method])


def convolve(device: Device, array: np.ndarray, kernel: np.ndarray) -> dict[str, Peer]:
    """NPP takes the kernel in reverse order."""
    src, weights = on_device(device, array), on_device(device, kernel).float().flip(0, 1)
    dst, side = torch.zeros_like(src), len(kernel)
    images = src, src.stride(0), size_of(src), Pair(), dst, dst.stride(0), size_of(dst)
    taps = weights, Pair(side, side), Pair(side // 2, side // 2)
    return bind(device, "nppif", "FilterBorder32f", dst, *images, *taps, REPLICATE)
