# SPDX-License-Identifier: LGPL-2.1-or-later
"""Warps against torch's grid_sample in float64, on the scalar code and on this CPU's best."""

import mmap

import numpy as np
import pytest
import torch
from torchvision.transforms import InterpolationMode
from torchvision.transforms.v2 import functional

import visionops
from references.geometry import about_centre

METHODS = ["bilinear", "bicubic", "nearest"]
BORDERS = ["constant", "replicate", "reflect", "reflect101", "wrap"]
SRC_SIZE, DST_SIZE = (83, 61), (101, 70)
MATRICES = [
    about_centre(SRC_SIZE, 30, 0.9),
    about_centre(SRC_SIZE, -110, 2.7),
    about_centre(SRC_SIZE, 3, 0.45),
    about_centre(SRC_SIZE, 12, 1.1, tilt=(0.004, -0.003)),
]
FILL = np.array([7, 114, 250])
# Wide enough for every tap of these matrices.
PADDING = 200
PAD_MODES = {"replicate": "edge", "reflect": "symmetric", "reflect101": "reflect", "wrap": "wrap"}
TOLERANCES = {np.uint8: 1, np.uint16: 2, np.float32: 1e-4 * 255}
MAP_NORESERVE = 0x4000


def warp(src, matrix, size=None, layout="hwc", **options):
    """Sizes in this file are a width and a height."""
    return visionops.warp_perspective(src, matrix, size and size[::-1], layout=layout, **options)


def noise(dtype):
    """Only the two extremes, whose edges show every error in a position or a weight."""
    top = 65535 if dtype == np.uint16 else 255
    return np.random.default_rng(0).choice([0, top], (*SRC_SIZE[::-1], 3)).astype(dtype)


def source_points(matrix, size):
    x, y = np.meshgrid(np.arange(size[0]) + 0.5, np.arange(size[1]) + 0.5)
    points = np.stack([x, y, np.ones_like(x)], -1) @ np.linalg.inv(matrix).T
    return points[..., :2] / points[..., 2:]


def grid_sample(src, points, method, border):
    """torch lacks two of the borders, so NumPy lays each of them round the source."""
    margins = [(PADDING, PADDING)] * 2 + [(0, 0)]
    padded = (
        np.pad(src.astype(np.float64) - FILL, margins, PAD_MODES.get(border, "constant")) + FILL
    )
    grid = (points + PADDING) / padded.shape[1::-1] * 2 - 1
    planes = torch.from_numpy(padded).permute(2, 0, 1)[None]
    sampled = torch.nn.functional.grid_sample(
        planes, torch.from_numpy(grid)[None], method, align_corners=False
    )
    return sampled[0].permute(1, 2, 0).numpy()


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("method", METHODS)
def test_equals_grid_sample(backend, method, border):
    options = {"mode": method, "border": border, "fill": FILL}
    for matrix in MATRICES:
        points = source_points(matrix, DST_SIZE)
        near_tie = (np.abs(points - points.round()) < 0.002).any(-1) & (method == "nearest")
        for dtype, tolerance in TOLERANCES.items():
            src = noise(dtype)
            want = grid_sample(src, points, method, border)
            if dtype != np.float32:
                want = want.round().clip(0, np.iinfo(dtype).max)
            interleaved = warp(src, matrix, DST_SIZE, **options)
            planar = warp(src.transpose(2, 0, 1).copy(), matrix, DST_SIZE, layout="chw", **options)
            for got in (interleaved, planar.transpose(1, 2, 0)):
                worst = np.abs(got - want)[~near_tie].max()
                assert worst <= (0 if method == "nearest" else tolerance), (dtype, matrix)


def test_equals_torchvision_affine(backend):
    src = noise(np.float32)
    planes = torch.from_numpy(src).permute(2, 0, 1).double()
    want = functional.affine(planes, 30, [0, 0], 0.9, [0, 0], InterpolationMode.BILINEAR)
    got = warp(src, MATRICES[0])
    np.testing.assert_allclose(got, want.permute(1, 2, 0), atol=TOLERANCES[np.float32])


def test_beyond_the_horizon_is_mapped_like_the_rest(backend):
    matrix = about_centre(SRC_SIZE, tilt=(0.001, 0.06))
    points, src = source_points(matrix, DST_SIZE), noise(np.uint8)
    beyond = np.arange(DST_SIZE[1])[:, None] > SRC_SIZE[1] / 2 + 1 / 0.06 + 2
    compared = beyond & (np.abs(points) < PADDING - 2).all(-1)
    assert compared.sum() > 1000
    got = warp(src, matrix, DST_SIZE, border="wrap")
    want = grid_sample(src, points, "bilinear", "wrap").round()
    assert np.abs(got - want)[compared].max() <= 1


def test_rows_past_four_gibibytes(backend):
    """Of this gigantic array only the pages that hold the rows are ever touched."""
    memory = mmap.mmap(-1, 40 * 120 << 20, mmap.MAP_PRIVATE | MAP_NORESERVE)
    rows = np.frombuffer(memory, np.uint8).reshape(40, -1)[:, : SRC_SIZE[0]]
    rows[...] = noise(np.uint8)[:40, :, 0]
    matrix = about_centre((SRC_SIZE[0], 40), 88, 1.6)
    got = warp(rows, matrix, mode="nearest")
    np.testing.assert_array_equal(got, warp(rows.copy(), matrix, mode="nearest"))


def test_refusal_reaches_python():
    with pytest.raises(ValueError, match="singular"):
        warp(noise(np.uint8), np.diag([1, 0, 1]))
