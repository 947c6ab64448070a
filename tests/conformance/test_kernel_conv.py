# SPDX-License-Identifier: LGPL-2.1-or-later
"""Convolution against SciPy and OpenCV, on the scalar code and on this CPU's best."""

import cv2
import numpy as np
import pytest
from scipy import ndimage, signal

from binding.conv import MODES, conv
from binding.core import Context

SCIPY_BORDERS = {
    "constant": "constant",
    "replicate": "nearest",
    "reflect": "reflect",
    "reflect101": "mirror",
    "wrap": "wrap",
}
SHAPES = [(3, 3), (4, 7), (6, 2), (17, 12)]


@pytest.fixture(params=["scalar", "cpu"])
def context(request):
    return Context(request.param)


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
def test_correlates_as_scipy_at_every_border(context, method, dtype):
    src = noise((45, 67), dtype)
    for border, name in SCIPY_BORDERS.items():
        for kernel in map(weights, SHAPES):
            got = conv(src, kernel, border=border, method=method, context=context)
            expect_within_tolerance(got, ndimage.correlate(src.astype(float), kernel, mode=name))


@pytest.mark.parametrize("mode", MODES)
def test_convolves_as_fftconvolve(context, method, mode):
    src, options = noise((45, 67), np.float32), {"flip": True, "border": "constant"}
    for kernel in map(weights, SHAPES):
        got = conv(src, kernel, mode=mode, method=method, context=context, **options)
        expect_within_tolerance(got, signal.fftconvolve(src.astype(float), kernel, mode))


def test_equals_filter2d_on_rgb(context, method):
    src = noise((40, 50, 3), np.uint8)
    for kernel in map(weights, SHAPES):
        got = conv(src, kernel, gain=0.5, bias=20.0, method=method, context=context)
        expect_within_tolerance(got, cv2.filter2D(src.astype(float), -1, kernel / 2, delta=20))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_separable_equals_gaussian_filter(context, dtype):
    src = noise((60, 90), dtype)
    for sigma in (0.5, 2, 7):
        taps = signal.windows.gaussian(2 * round(4 * sigma) + 1, sigma)
        kernel = np.outer(taps, taps) / taps.sum() ** 2
        got = conv(src, kernel, method="separable", context=context)
        want = ndimage.gaussian_filter(src.astype(float), sigma, mode="mirror")
        expect_within_tolerance(got, want)


@pytest.mark.parametrize("side", [31, 255, 1023])
def test_large_kernels_keep_sixteen_bits(side):
    src, kernel = noise((400, 700), np.uint16), weights((side, side))
    padded = np.pad(src.astype(float), side // 2, "reflect")
    want = signal.fftconvolve(padded, kernel, "valid")
    expect_within_tolerance(conv(src, kernel, flip=True), want)
