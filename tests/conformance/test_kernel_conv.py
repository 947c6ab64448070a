# SPDX-License-Identifier: LGPL-2.1-or-later
"""Convolution against SciPy and OpenCV, on the scalar code and on this CPU's best."""

import cv2
import numpy as np
import pytest
from scipy import ndimage, signal

import visionops

SCIPY_BORDERS = {
    "zero": "constant",
    "replicate": "nearest",
    "reflect": "reflect",
    "reflect101": "mirror",
    "wrap": "wrap",
}
SHAPES = [(3, 3), (4, 7), (6, 2), (17, 12)]


@pytest.fixture(params=["direct", "fft"])
def method(request):
    return request.param


def noise(shape, dtype):
    top = 1000 if dtype == np.float32 else np.iinfo(dtype).max
    return np.random.default_rng(0).uniform(0, top, shape).astype(dtype)


def weights(shape):
    kernel = np.random.default_rng(1).uniform(-0.3, 1, shape)
    return kernel / np.abs(kernel).sum()


def expect_within_tolerance(got, want):
    if got.dtype == np.float32:
        np.testing.assert_allclose(got, want, rtol=0, atol=1e-4 * 1000)
    else:
        rounded = np.floor(want + 0.5).clip(0, np.iinfo(got.dtype).max)
        np.testing.assert_allclose(got, rounded, rtol=0, atol=got.itemsize)
        assert np.mean(got == rounded) > 0.95


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_correlates_as_scipy_at_every_border(backend, method, dtype):
    src = noise((45, 67), dtype)
    for border, name in SCIPY_BORDERS.items():
        for kernel in map(weights, SHAPES):
            got = visionops.correlate(src, kernel, border=border, method=method)
            expect_within_tolerance(got, ndimage.correlate(src.astype(float), kernel, mode=name))


@pytest.mark.parametrize("mode", ["same", "valid", "full"])
def test_convolves_as_fftconvolve(backend, method, mode):
    src = noise((45, 67), np.float32)
    for kernel in map(weights, SHAPES):
        got = visionops.convolve(src, kernel, mode=mode, method=method)
        expect_within_tolerance(got, signal.fftconvolve(src.astype(float), kernel, mode))


def test_equals_filter2d_on_rgb(backend, method):
    src = noise((40, 50, 3), np.uint8)
    for kernel in map(weights, SHAPES):
        got = visionops.correlate(
            src, kernel, border="reflect101", gain=0.5, bias=20, method=method, layout="hwc"
        )
        expect_within_tolerance(got, cv2.filter2D(src.astype(float), -1, kernel / 2, delta=20))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_separable_equals_gaussian_filter(backend, dtype):
    src = noise((60, 90), dtype)
    for sigma in (0.5, 2, 7):
        taps = signal.windows.gaussian(2 * round(4 * sigma) + 1, sigma)
        kernel = np.outer(taps, taps) / taps.sum() ** 2
        got = visionops.correlate(src, kernel, border="reflect101", method="separable")
        want = ndimage.gaussian_filter(src.astype(float), sigma, mode="mirror")
        expect_within_tolerance(got, want)


@pytest.mark.parametrize("side", [31, 255, 1023])
def test_large_kernels_keep_sixteen_bits(side):
    src, kernel = noise((400, 700), np.uint16), weights((side, side))
    padded = np.pad(src.astype(float), side // 2, "reflect")
    want = signal.fftconvolve(padded, kernel, "valid")
    expect_within_tolerance(visionops.convolve(src, kernel, border="reflect101"), want)
