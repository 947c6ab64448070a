# SPDX-License-Identifier: LGPL-2.1-or-later
"""Region sums against NumPy, on the scalar code and on this CPU's best."""

import pickle

import cv2
import numpy as np
import pytest

import visionops
from bench import content
from bench.arrays import as_nhwc
from references.geometry import random_boxes

METHODS = ["auto", "direct", "integral"]


def measure(src, boxes, **options):
    """The sums and the variances."""
    options["box_format"] = "xywh"
    sums = visionops.roi_sum(src, boxes, dtype="float64", **options)
    return sums, visionops.roi_variance(src, boxes, **options)


def by_numpy(reduce, src, boxes, layout="hwc"):
    image = as_nhwc(src, layout).astype(np.float64)
    parts = [image[:, y : y + height, x : x + width] for x, y, width, height in boxes]
    return np.stack([reduce(part, axis=(1, 2)) for part in parts], axis=1)[0]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("layout", ["hwc", "chw"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_equals_numpy(backend, dtype, layout, method):
    src, boxes = content.photo(211, 130, 3, dtype, layout), random_boxes(40, 211, 130)
    sums, variances = measure(src, boxes, layout=layout, method=method)
    np.testing.assert_array_equal(sums, by_numpy(np.sum, src, boxes, layout))
    np.testing.assert_allclose(variances, by_numpy(np.var, src, boxes, layout), rtol=1e-6)


@pytest.mark.parametrize("method", METHODS)
def test_8_bit_sums_pass_32_bits(backend, method):
    src = np.full((4200, 4200), 255, np.uint8)
    for side in (4096, 4200):  # the largest square that is summed in 32 bits, and one past 2^32
        sums = visionops.roi_sum(src, [[0, 0, side, side], [4199, 4199, 4200, 4200]], method=method)
        assert sums.ravel().tolist() == [255 * side * side, 255]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("count", [1, 30, 20_000])
def test_threads_change_no_bit(package, method, count):
    src = np.random.default_rng(0).standard_normal((1080, 1920), np.float32)
    boxes = random_boxes(count, 1920, 1080)
    boxes[1:, 2:] //= 1 if count < 100 else 40
    boxes[0] = 0, 0, 1920, 1080
    package.set_num_threads(1)
    one = measure(src, boxes, method=method)
    for threads in 2, 5:
        package.set_num_threads(threads)
        np.testing.assert_array_equal(measure(src, boxes, method=method), one)


@pytest.mark.parametrize("channels", [1, 3, 4])
@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
def test_spans_equal_opencvs_masked_statistics(dtype, channels):
    generator = np.random.default_rng(channels)
    top = 255 if dtype == "uint8" else 65535
    src = generator.uniform(0, top, (300, 411, channels)).astype(dtype)
    corners = generator.integers(-50, 450, (4, 7, 2), np.int32)
    masks = [cv2.fillPoly(np.zeros((300, 411), np.uint8), [points], 1) for points in corners]
    zones = pickle.loads(pickle.dumps(visionops.Zones(masks)))
    sums, variances = measure(src, zones, layout="hwc")
    for zone, mask in enumerate(masks):
        mean, deviation = cv2.meanStdDev(src.astype(float), mask=mask)
        assert sums[zone] == pytest.approx(mean.ravel() * mask.sum(), rel=1e-11)
        assert variances[zone] == pytest.approx(deviation.ravel() ** 2, rel=1e-9)
