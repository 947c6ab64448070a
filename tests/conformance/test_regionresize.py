# SPDX-License-Identifier: LGPL-2.1-or-later
"""regionresize against torch, torchvision and Pillow."""

import definitions as d
import numpy as np
import pytest
import torch
from PIL import Image
from pipeline import run, tensor_caps, through, video_caps
from torchvision.transforms.v2 import functional as torchvision

PILLOW = {"bilinear": Image.BILINEAR, "bicubic": Image.BICUBIC, "lanczos": Image.LANCZOS}
FLOAT_TENSOR = "other/tensors,types=float32"


def rgb_caps(frame, video_format="RGB"):
    return video_caps(video_format, frame.shape[2], frame.shape[1])


@pytest.mark.parametrize("size", [(196, 131), (700, 333)])
@pytest.mark.parametrize("antialias", [True, False])
@pytest.mark.parametrize("method", ["bilinear", "bicubic", "area"])
def test_a_photo_equals_torch(method, antialias, size):
    frame = d.photo("chelsea")
    line = f"regionresize width={size[0]} height={size[1]} method={method} antialias={antialias}"
    got = np.array(through(line, frame, rgb_caps(frame)))
    d.assert_close(got, d.resize(frame, *size, method, antialias))


@pytest.mark.parametrize("method", ["nearest", "nearest-exact"])
def test_nearest_follows_its_integer_rule(method):
    caps = video_caps("GRAY16_LE", 37, 23)
    (plane,) = frame = d.noise_frame(caps)
    (got,) = through(f"regionresize width=50 height=10 method={method}", frame, caps)
    half = method == "nearest-exact"
    rows, columns = ((2 * np.arange(n) + half) * m // (2 * n) for m, n in [(23, 10), (37, 50)])
    assert np.array_equal(got, plane[np.ix_(rows, columns)])


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA"])
@pytest.mark.parametrize("method", PILLOW)
def test_pillow_exact_gives_pillows_bytes(method, mode):
    frame = d.photo("coffee", mode).copy()
    if mode == "RGBA":
        frame[3] = frame[0][::-1]
    image = Image.fromarray(np.moveaxis(frame, 0, -1).squeeze())
    caps = rgb_caps(frame, "GRAY8" if mode == "L" else mode)
    for size in [(224, 224), (801, 97)]:
        line = f"regionresize width={size[0]} height={size[1]} method={method} pillow-exact=true"
        want = np.atleast_3d(image.resize(size, PILLOW[method]))
        assert np.array_equal(np.dstack(through(line, frame, caps)), want)


def test_lanczos_equals_pillows_on_floats():
    tensor = d.noise_tensor((1, 1, 61, 83), "float32")
    got = through(
        "regionresize width=30 height=90 method=lanczos", tensor, tensor_caps(tensor, "chw")
    )
    d.assert_close(
        got[0, 0], np.array(Image.fromarray(tensor[0, 0]).resize((30, 90), Image.LANCZOS))
    )


@pytest.mark.parametrize("layout", ["chw", "hwc"])
@pytest.mark.parametrize("dtype", d.TYPES)
def test_batched_tensors_equal_torch(dtype, layout):
    nchw = d.noise_tensor((2, 7, 33, 45), dtype)
    tensor = d.to_layout(nchw, layout)
    got = through(
        "regionresize width=20 height=50 method=bicubic", tensor, tensor_caps(tensor, layout)
    )
    d.assert_close(got, d.to_layout(d.resize(nchw, 20, 50, "bicubic"), layout))


@pytest.mark.parametrize("site", ["jpeg", "mpeg2", "cosited"])
@pytest.mark.parametrize("video_format", d.FORMATS)
def test_every_format_is_resized_on_its_own_grids(video_format, site):
    caps = video_caps(video_format, 67, 45, f",chroma-site={site}")
    frame = d.noise_frame(caps)
    if len(frame) == 4:
        frame[3][:] = 255
    got = through("regionresize width=31 height=58", frame, caps)
    for plane, result, grid in zip(frame, got, d.grids(caps), strict=True):
        d.assert_close(result, d.resize_on_grid(plane, grid, (67, 45), (31, 58)), grid.top)


@pytest.mark.parametrize("site", ["jpeg", "mpeg2", "cosited"])
def test_chroma_stays_on_the_picture_through_an_odd_crop(site):
    """Chroma that is a ramp of the position shows any shift."""
    caps, out_caps = (video_caps("I420_10LE", n, n, f",chroma-site={site}") for n in (41, 66))

    def positions(caps):
        grid = d.Grid(caps, 1)
        y, x = np.indices(grid.shape) + 0.5
        return 2 * x + grid.siting[0], 2 * y + grid.siting[1]

    x, y = positions(caps)
    line = "regionresize crop=5,7,22,22 width=66 height=66"
    _, u, v = through(line, [np.zeros((41, 41)), 20 * x, 20 * y], caps)
    x, y = positions(out_caps)
    inner = np.s_[3:-3, 3:-3]
    d.assert_close(u[inner], 20 * (5 + x[inner] / 3))
    d.assert_close(v[inner], 20 * (7 + y[inner] / 3))


@pytest.mark.parametrize("video_format", ["RGBA", "ABGR"])
def test_alpha_is_premultiplied(video_format):
    caps = video_caps(video_format, 40, 30)
    frame = np.array(d.noise_frame(caps))
    got = np.array(through("regionresize width=17 height=11", frame, caps))
    d.assert_close(got[3], d.resize(frame[3], 17, 11))
    premultiplied = np.round(got[:3] * (got[3] / 255)).astype(np.uint8)
    d.assert_close(premultiplied, d.resize(frame[:3] * frame[3] / 255, 17, 11))


@pytest.mark.parametrize("crop", [(40, 30, 200, 150), (-20, 250, 150, 100), (900, 0, 50, 50)])
def test_a_crop_equals_torchvisions(crop):
    frame, (x, y, w, h) = d.photo("chelsea"), crop
    got = through(f"regionresize crop={x},{y},{w},{h} width=64 height=48", frame, rgb_caps(frame))
    want = torchvision.resized_crop(torch.tensor(frame).double(), y, x, h, w, [48, 64])
    d.assert_close(np.array(got), want.numpy())


def test_letterbox_and_cover():
    frame = d.photo("chelsea")
    line = "regionresize width=128 height=128 fill=1,2,3 fit="
    want = np.broadcast_to(np.array([1.0, 2, 3])[:, None, None], (3, 128, 128)).copy()
    want[:, 21:106] = d.resize(frame, 128, 85)
    d.assert_close(np.array(through(line + "letterbox", frame, rgb_caps(frame))), want)
    want = d.resize(frame[:, :, 75:375], 128, 128)
    d.assert_close(np.array(through(line + "cover", frame, rgb_caps(frame))), want)


@pytest.mark.parametrize(
    ("video_format", "extra", "fill", "want"),
    [
        ("I420", ",colorimetry=bt601", "114", [114, 128, 128]),
        ("I420", ",colorimetry=bt601", "255,0,0", [81, 90, 240]),
        ("NV21", ",colorimetry=bt709", "255,0,0", [63, 102, 240]),
        ("YUY2", ",colorimetry=1:4:0:0", "255", [255, 128, 128]),
        ("P010_10LE", ",colorimetry=bt709", "0", [64, 512, 512]),
        ("GRAY16_LE", "", "114", [114 * 257]),
        ("GRAY8", "", "255,0,0", [76]),
        ("ABGR", "", "1,2,3,4", [1, 2, 3, 4]),
        ("BGRA", "", "9", [9, 9, 9, 255]),
    ],
)
def test_the_fill_follows_the_colorimetry(video_format, extra, fill, want):
    caps = video_caps(video_format, 16, 8, extra)
    line = f"regionresize width=16 height=16 fit=letterbox fill={fill}"
    assert [plane[0, 0] for plane in through(line, d.noise_frame(caps), caps)] == want


@pytest.mark.parametrize(
    ("video_format", "layout"), [("RGB", "chw"), ("BGR", "hwc"), ("xBGR", "chw"), ("GBR", "chw")]
)
def test_a_models_input_equals_torchvisions(video_format, layout):
    frame = d.photo("chelsea")
    mean, std = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
    line = (
        "regionresize width=96 height=96 fit=letterbox fill=114 mean=0.485,0.456,0.406 "
        f"std=0.229,0.224,0.225 ! {FLOAT_TENSOR},layout={layout}"
    )
    resized = torchvision.resize(torch.tensor(frame).double(), [64, 96])
    want = torchvision.normalize(torchvision.pad(resized, [0, 16], 114) / 255, mean, std)
    got = through(line, frame, rgb_caps(frame, video_format))
    d.assert_close(got, d.to_layout(want.numpy()[None], layout))


def test_per_region_crops_equal_torchvisions():
    frame = d.photo("chelsea")
    line = (
        "regionattach rois=100,60,80,120;400,250,40,40 ! "
        "regionresize per-region=true region-margin=0.5 width=32 height=64"
    )
    crops = run(line, [frame], rgb_caps(frame)).frames
    for got, (x, y, w, h) in zip(crops, [(60, 0, 160, 240), (380, 230, 80, 80)], strict=True):
        want = torchvision.resized_crop(torch.tensor(frame).double(), y, x, h, w, [64, 32])
        d.assert_close(np.array(got), want.numpy())
