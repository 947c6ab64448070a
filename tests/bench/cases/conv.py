# SPDX-License-Identifier: LGPL-2.1-or-later
"""Convolution with small and large kernels. Most are random, so that they are not separable."""

import ctypes
from functools import cache, partial

import cv2
import numpy as np

from bench import content, ipp, native, ours
from bench.arrays import aligned
from bench.harness import Case, Row, best_times

SMALL_SIDES, LARGE_SIDES = [3, 5, 7], [15, 31, 63, 127]
FFTW_TILES = [64, 128, 192, 256, 384, 512]
BINOMIAL = np.outer([1, 2, 1], [1, 2, 1]) / 16
SOBEL = np.outer([1, 2, 1], [-1.0, 0, 1])


def random_kernel(side):
    kernel = np.random.default_rng(side).random((side, side))
    return (kernel / kernel.sum()).astype(np.float32)


def make_case(src, run, peers):
    tolerance = 1 if src.dtype == np.uint8 else 1e-4 * src.max()
    return Case(run, peers, native.floor(src, run()), tolerance)


def filter2d(src, kernel):
    return partial(cv2.filter2D, src, -1, kernel, aligned(src))


def small(kernel, dtype=np.uint8, special=None):
    """`special` is the name and the arguments of OpenCV's own function for this kernel."""
    src = content.photo(1920, 1080, dtype=dtype)
    peers = {"OpenCV": filter2d(src, kernel), **ipp.direct_filter(src, kernel)}
    if special:
        name, *arguments = special
        peers[f"OpenCV ({name})"] = partial(getattr(cv2, name), src, *arguments, dst=aligned(src))
    return make_case(src, ours.correlate(src, kernel), peers)


def small_and_valid():
    src, kernel = content.photo(64, 64, dtype=np.float32), random_kernel(3)
    dst = aligned(src)
    inner = dst[1:-1, 1:-1]

    def opencv():
        cv2.filter2D(src, -1, kernel, dst, borderType=cv2.BORDER_CONSTANT)
        return inner

    peers = {"OpenCV": opencv, **ipp.valid_filter(src, kernel)}
    return make_case(src, ours.correlate(src, kernel, mode="valid"), peers)


def fftw_tiles(src, kernel, tile, paired):
    library, dst = native.load("conv_fftw", "fftw3f"), aligned(src)
    library.tiles_new.restype = ctypes.c_void_p
    tiles = ctypes.c_void_p(library.tiles_new(tile, paired, native.to_c(kernel), len(kernel)))
    form = *src.shape[::-1], int(src.dtype == np.uint8)
    return native.bound(library.tiles_filter, tiles, src, dst, *form, result=dst)


@cache
def best_tiles(side):
    """The size of tile that suits FFTW best for this kernel, and whether tiles go in pairs."""
    src, kernel = content.photo(1920, 1080, dtype=np.float32), random_kernel(side)
    tiles = [tile for tile in FFTW_TILES if 2 * side <= tile <= 18 * side]
    choices = [(tile, paired) for tile in tiles for paired in (0, 1)]
    runs = [fftw_tiles(src, kernel, *choice) for choice in choices]
    return choices[np.argmin(best_times(runs, seconds=0))]


def large(side, dtype):
    src, kernel = content.photo(1920, 1080, dtype=dtype), random_kernel(side)
    peers = {
        "OpenCV": filter2d(src, kernel),
        "FFTW": fftw_tiles(src, kernel, *best_tiles(side)),
        **ipp.fft_filter(src, kernel),
        # Beyond this size, the direct method takes many times as long as an FFT.
        **(ipp.direct_filter(src, kernel) if side <= 15 else {}),
    }
    return make_case(src, ours.correlate(src, kernel), peers)


def small_cases(dtype):
    return {f"{side}x{side}": partial(small, random_kernel(side), dtype) for side in SMALL_SIDES}


def large_cases(dtype):
    return {f"{side}x{side}": partial(large, side, dtype) for side in LARGE_SIDES}


ROWS = [
    Row(
        "Small kernels, 1080p GRAY8",
        target=2,
        cases={
            **small_cases(np.uint8),
            "binomial 3x3": partial(small, BINOMIAL, special=("GaussianBlur", (3, 3), 0)),
            "Sobel": partial(small, SOBEL, special=("Sobel", -1, 1, 0)),
        },
    ),
    Row(
        "Small kernels, 1080p float32",
        target=1.3,
        cases={**small_cases(np.float32), "3x3 valid on 64x64": small_and_valid},
        in_readme=False,
    ),
    Row("Large kernels, 1080p GRAY8", target=1.5, cases=large_cases(np.uint8)),
    Row("Large kernels, 1080p float32", target=1.5, cases=large_cases(np.float32), in_readme=False),
]
