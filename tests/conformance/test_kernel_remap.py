# SPDX-License-Identifier: LGPL-2.1-or-later
"""Remaps against torch's grid_sample in float64 and OpenCV's remap."""

import cv2
import numpy as np
import pytest
from test_kernel_warp import BORDERS, FILL, METHODS, TOLERANCES, grid_sample, noise

import visionops

OPENCV_BORDERS = {
    "constant": cv2.BORDER_CONSTANT,
    "replicate": cv2.BORDER_REPLICATE,
    "reflect": cv2.BORDER_REFLECT,
    "reflect101": cv2.BORDER_REFLECT_101,
    "wrap": cv2.BORDER_WRAP,
}
OPENCV_METHODS = {
    "nearest": cv2.INTER_NEAREST,
    "bilinear": cv2.INTER_LINEAR,
    "bicubic": cv2.INTER_CUBIC,
}


def waves():
    """A map that reaches past every edge of the source."""
    y, x = np.mgrid[:70, :101]
    return np.dstack([x - 9 + 6 * np.sin(y / 7), 1.1 * y - 8 + 5 * np.cos(x / 9)]).astype("f4")


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("method", METHODS)
def test_equals_grid_sample(backend, method, border):
    options = {"mode": method, "border": border, "fill": FILL}
    positions = waves()
    # torch's own round-off decides its ties.
    is_tie = (np.abs(positions % 1 - 0.5) < 1e-6).any(-1) & (method == "nearest")
    for dtype, tolerance in TOLERANCES.items():
        src = noise(dtype)
        want = grid_sample(src, positions.astype(np.float64) + 0.5, method, border)
        if dtype != np.float32:
            want = want.round().clip(0, np.iinfo(dtype).max)
        planar = visionops.remap(src.transpose(2, 0, 1).copy(), positions, **options)
        for got in (
            visionops.remap(src, positions, layout="hwc", **options),
            planar.transpose(1, 2, 0),
        ):
            assert np.abs(got - want)[~is_tie].max() <= (0 if method == "nearest" else tolerance)


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("method", METHODS)
def test_equals_opencv(backend, method, border):
    """Some versions of OpenCV round to 32nds of a pixel. This map has only such, and many ties."""
    src, positions = noise(np.uint8), np.round(waves() * 32) / 32
    want = cv2.remap(
        src, positions, None, OPENCV_METHODS[method], None, OPENCV_BORDERS[border], FILL.tolist()
    )
    got = visionops.remap(src, positions, mode=method, layout="hwc", border=border, fill=FILL)
    assert np.abs(got.astype(int) - want).max() <= (0 if method == "nearest" else 1)


def test_each_item_may_have_its_own_map(backend):
    src, maps = noise(np.uint8), [waves(), waves()[::-1].copy()]
    got = visionops.remap(np.stack([src, src]), np.stack(maps), layout="hwc")
    np.testing.assert_array_equal(got, [visionops.remap(src, one, layout="hwc") for one in maps])
