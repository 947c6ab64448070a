# SPDX-License-Identifier: LGPL-2.1-or-later
"""Resizing against torch and Pillow, on the scalar code and on this CPU's best."""

import numpy as np
import pytest
import torch
from PIL import Image

import visionops

FILTERS = ["bilinear", "bicubic", "lanczos"]
TORCH_MODES = [
    ("bilinear", True),
    ("bilinear", False),
    ("bicubic", True),
    ("bicubic", False),
    ("area", False),
]
# Width and height, before and after.
SIZES = [
    ((131, 97), (45, 33)),
    ((45, 33), (131, 97)),
    ((96, 60), (32, 30)),
    ((50, 20), (50, 47)),
    ((77, 35), (18, 35)),
    ((400, 300), (21, 17)),
    ((1, 1), (5, 4)),
    ((40, 9), (1, 1)),
]


def resize(src, size, mode, **options):
    """Sizes in this file are a width and a height, and the channels are last, as in Pillow."""
    return visionops.resize(src, size[::-1], mode=mode, layout="hwc", **options)


def top_of(dtype):
    return 1000 if dtype == np.float32 else np.iinfo(dtype).max


def noise(size, channels, dtype=np.uint8):
    """Its upper half holds only the ends of the range, which brings out overshoot and round-off."""
    values = np.random.default_rng(0).random((size[1], size[0], channels))
    values[: size[1] // 2] = values[: size[1] // 2].round()
    return (values * top_of(dtype)).astype(dtype)


def by_torch(src, size, mode, antialias=True):
    planes = torch.from_numpy(src.astype(np.float64).transpose(2, 0, 1).copy())
    result = torch.nn.functional.interpolate(
        planes[None], size[::-1], mode=mode, antialias=antialias
    )
    return result[0].permute(1, 2, 0).numpy()


def by_pillow(src, size, method, **options):
    image = Image.fromarray(src[..., 0] if src.shape[2] == 1 else src)
    return np.atleast_3d(image.resize(size, Image.Resampling[method.upper()], **options))


def expect_within_bounds(got, definition):
    if got.dtype == np.float32:
        np.testing.assert_allclose(got, definition, rtol=0, atol=1e-4 * top_of(got.dtype))
    else:
        rounded = definition.round().clip(0, top_of(got.dtype))
        np.testing.assert_allclose(got, rounded, rtol=0, atol=got.itemsize)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
@pytest.mark.parametrize(("mode", "antialias"), TORCH_MODES)
def test_agrees_with_torch(backend, mode, antialias, dtype):
    for before, after in SIZES:
        src = noise(before, 3, dtype)
        got = resize(src, after, mode, antialias=antialias)
        expect_within_bounds(got, by_torch(src, after, mode, antialias))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_lanczos_agrees_with_pillow_on_floats(backend, dtype):
    for before, after in SIZES:
        src = noise(before, 1, dtype)
        got = resize(src, after, "lanczos")
        expect_within_bounds(got, by_pillow(src.astype(np.float32), after, "lanczos"))


@pytest.mark.parametrize(("method", "half"), [("nearest-exact", 1), ("nearest", 0)])
def test_nearest_follows_the_integer_rule(backend, method, half):
    for before, after in SIZES:
        src = noise(before, 3)
        x, y = (
            (2 * np.arange(out) + half) * size // (2 * out)
            for size, out in zip(before, after, strict=True)
        )
        np.testing.assert_array_equal(resize(src, after, method), src[y][:, x])


@pytest.mark.parametrize("channels", [1, 3, 4])
@pytest.mark.parametrize("method", FILTERS)
def test_pillow_exact_gives_pillows_bytes(backend, method, channels):
    # Pillow changes the order of its passes between the first two of these.
    tall = [((3, 300), (7, 90)), ((3, 301), (7, 90)), ((3, 301), (2, 400))]
    options = {"pillow_exact": True, "alpha": "last" if channels == 4 else None}
    for before, after in [*SIZES, *tall, ((9, 9), (9, 9))]:
        src = noise(before, channels)
        got = resize(src, after, method, **options)
        np.testing.assert_array_equal(got, by_pillow(src, after, method), f"{before} to {after}")


@pytest.mark.parametrize("method", FILTERS)
def test_a_box_is_pillows_box(backend, method):
    src = noise((60, 40), 1, np.float32)
    got = resize(src, (24, 50), method, box=(0.25, 1.5, 54.25, 39))
    expect_within_bounds(got, by_pillow(src, (24, 50), method, box=(0.25, 1.5, 54.25, 39)))


@pytest.mark.parametrize("mode", ["bilinear", "bicubic"])
def test_a_nan_spreads_as_in_torch(backend, mode):
    src = noise((61, 47), 2, np.float32)
    src[20, 30, 1] = np.nan
    got = resize(src, (25, 19), mode)
    expect_within_bounds(got, by_torch(src, (25, 19), mode))


@pytest.mark.parametrize("mode", ["bilinear", "bicubic"])
def test_alpha_agrees_with_torch_on_premultiplied_values(backend, mode):
    def premultiplied(pixels):
        return np.dstack([pixels[..., :3] * (pixels[..., 3:] / 255), pixels[..., 3]])

    for before, after in SIZES:
        src = noise(before, 4)
        got = resize(src, after, mode, alpha="last")
        want = by_torch(premultiplied(src), after, mode).clip(0, 255)
        # Overshoot can ask for more colour than the alpha can carry.
        want = np.minimum(want, want[..., 3:])
        np.testing.assert_allclose(premultiplied(got), want, rtol=0, atol=1.1)


@pytest.mark.parametrize("layout", ["chw", "hwc"])
def test_a_models_input_agrees_with_torch(backend, layout):
    mean, std = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
    options = {"mean": mean, "std": std, "source_order": "bgr", "output_layout": layout}
    for before, after in SIZES:
        bgr = noise(before, 3)
        got, _ = visionops.model_input(bgr, after[::-1], mode="bicubic", layout="hwc", **options)
        want = (by_torch(bgr[..., ::-1], after, "bicubic").clip(0, 255) / 255 - mean) / std
        want = want.transpose(2, 0, 1) if layout == "chw" else want
        np.testing.assert_allclose(got, want, rtol=0, atol=1e-4 * np.abs(want).max())
