# SPDX-License-Identifier: LGPL-2.1-or-later
"""affinewarp against torch, torchvision, Pillow and SciPy."""

import json

import definitions as d
import numpy as np
import pytest
import torch
from PIL import Image
from pipeline import run, tensor_caps, through, video_caps
from scipy import ndimage
from torchvision import tv_tensors
from torchvision.transforms import InterpolationMode
from torchvision.transforms.v2 import functional as torchvision

POSE = "angle=25 scale=0.8 translate-x=7.5 translate-y=-3 shear-x=10 shear-y=-5"
POSE_ARGUMENTS = {"angle": 25, "scale": 0.8, "translate": [7.5, -3], "shear": [10, -5]}


@pytest.mark.parametrize("center", [None, [100, 50]])
def test_a_photo_and_its_box_equal_torchvisions(center, tmp_path):
    frame, log = d.photo("chelsea"), tmp_path / "boxes.jsonl"
    centred = f"center={center[0]},{center[1]}" if center else ""
    line = (
        f"regionattach rois=150,80,90,120 ! affinewarp {POSE} {centred} ! regionlog location={log}"
    )
    got = np.array(through(line, frame, video_caps("RGB", 451, 300)))
    arguments = {**POSE_ARGUMENTS, "center": center, "interpolation": InterpolationMode.BILINEAR}
    d.assert_close(got, torchvision.affine(torch.tensor(frame).double(), **arguments).numpy())

    box = tv_tensors.BoundingBoxes([150.0, 80, 90, 120], format="XYWH", canvas_size=(300, 451))
    (moved,) = json.loads(log.read_text())["rois"]
    want = torchvision.affine(box, **arguments)[0].tolist()
    assert [moved[key] for key in "xywh"] == pytest.approx(want, abs=0.01)


@pytest.mark.parametrize("method", ["bilinear", "bicubic"])
@pytest.mark.parametrize("layout", ["chw", "hwc"])
@pytest.mark.parametrize("dtype", d.TYPES)
def test_batched_tensors_equal_grid_sample(dtype, layout, method):
    nchw = d.noise_tensor((2, 5, 33, 45), dtype)
    tensor = d.to_layout(nchw, layout)
    got = through(f"affinewarp {POSE} method={method} fill=9", tensor, tensor_caps(tensor, layout))
    want = d.warp(nchw, d.affine_matrix(45, 33, **POSE_ARGUMENTS), (33, 45), method, fill=9)
    d.assert_close(got, d.to_layout(want, layout))


@pytest.mark.parametrize("site", ["jpeg", "mpeg2"])
@pytest.mark.parametrize("video_format", d.FORMATS)
def test_every_format_is_warped_on_its_own_grids(video_format, site):
    caps = video_caps(video_format, 67, 45, f",chroma-site={site}")
    frame, matrix = d.noise_frame(caps), d.affine_matrix(67, 45, **POSE_ARGUMENTS)
    got = through(f"affinewarp {POSE}", frame, caps)
    for plane, result, grid in zip(frame, got, d.grids(caps), strict=True):
        black = (grid.top + 1) // 16 if video_format in d.YUV else 0
        fill = grid.top if grid.is_alpha else grid.neutral or black
        d.assert_close(result, d.warp_on_grid(plane, grid, matrix, fill), grid.top)


@pytest.mark.parametrize(
    ("border", "mode"),
    [
        ("replicate", "nearest"),
        ("reflect", "reflect"),
        ("reflect101", "mirror"),
        ("wrap", "grid-wrap"),
    ],
)
def test_borders_equal_scipys(border, mode):
    (plane,) = frame = d.photo("camera", "L")[:, :90, :120]
    line = f"affinewarp angle=40 scale=0.4 border={border}"
    (got,) = through(line, frame, video_caps("GRAY8", 120, 90))
    y, x = np.indices(plane.shape) + 0.5
    x, y, _ = np.tensordot(np.linalg.inv(d.affine_matrix(120, 90, 40, 0.4)), [x, y, x * 0 + 1], 1)
    want = ndimage.map_coordinates(plane.astype(float), [y - 0.5, x - 0.5], order=1, mode=mode)
    d.assert_close(got, want)


def test_a_perspective_matrix_with_another_size():
    frame = d.photo("camera", "L")
    matrix = np.array([[0.9, 0.2, -20], [-0.1, 0.7, 40], [0.0006, 0.0003, 1]])
    line = f"affinewarp matrix={','.join(map(str, matrix.flat))} width=300 height=200"
    got = np.array(through(line, frame, video_caps("GRAY8", 512, 512)))
    d.assert_close(got, d.warp(frame, matrix, (200, 300)))


@pytest.mark.parametrize("angle", [30, 90, -137])
def test_expand_gives_pillows_size_and_pixels(angle):
    (plane,) = frame = d.photo("chelsea", "L")
    line = f"affinewarp angle={angle} expand=true method=nearest"
    (got,) = through(line, frame, video_caps("GRAY8", 451, 300))
    want = np.array(Image.fromarray(plane).rotate(-angle, Image.NEAREST, expand=True))
    assert got.shape == want.shape
    # Pillow's nearest sampling has 16 fraction bits, so the two differ near ties.
    assert np.mean(got != want) < (0.005 if angle % 90 else 1e-12)


@pytest.mark.parametrize("method", ["bilinear", "bicubic", "nearest"])
def test_flips_shifts_and_quarter_turns_are_lossless(method):
    tensor = d.noise_tensor((1, 2, 21, 34), "float32")
    for properties, want in [
        ("flip=both", tensor[..., ::-1, ::-1]),
        ("angle=-90 expand=true", np.rot90(tensor, 1, (2, 3))),
        ("flip=vertical angle=90 expand=true", tensor.swapaxes(2, 3)),
        ("translate-x=5 border=wrap", np.roll(tensor, 5, 3)),
    ]:
        got = through(
            f"affinewarp {properties} method={method}", tensor, tensor_caps(tensor, "chw")
        )
        assert np.array_equal(got, want), properties


def documented_draws(seed, key):
    """The generator as the manual gives it."""

    def step(state):
        state = (state + 0x9E3779B97F4A7C15) % 2**64
        bits = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        return state, bits ^ bits >> 31

    hashed = 0xCBF29CE484222325
    for byte in key.encode():
        hashed = (hashed ^ byte) * 0x100000001B3 % 2**64
    state = step(seed)[1] ^ hashed
    while True:
        state, bits = step(state)
        yield (bits >> 11) / 2**53


def test_random_warps_follow_the_documented_hash():
    caps = video_caps("GRAY8", 60, 40)
    (plane,) = frame = d.noise_frame(caps)
    line = (
        "affinewarp angle=5 scale=2 random-angle=-20,20 random-scale=0.4,0.6 random-translate=-4,4 "
        "random-shear=0,10 random-flip=0.5 seed=77"
    )
    mirrored = []
    for index, (got,) in enumerate(run(line, [frame] * 8, caps).frames):
        draws = documented_draws(77, f"time:{40 * index}")
        angle, scale, x, y, shear_x, shear_y, flip = (next(draws) for _ in range(7))
        matrix = d.affine_matrix(
            60,
            40,
            5 - 20 + 40 * angle,
            2 * (0.4 + 0.2 * scale),
            (8 * x - 4, 8 * y - 4),
            (10 * shear_x, 10 * shear_y),
        )
        mirrored.append(flip < 0.5)
        d.assert_close(got, d.warp(plane[:, ::-1] if mirrored[-1] else plane, matrix, (40, 60)))
    assert 0 < sum(mirrored) < 8


RANDOM_TURN = "affinewarp random-angle=-30,30 seed=5"


def drawn_angle(key):
    return -30 + 60 * next(documented_draws(5, key))


@pytest.mark.parametrize("layout", ["chw", "hwc"])
@pytest.mark.parametrize(
    ("per_item", "keys"),
    [
        (False, ["time:0"] * 4),
        (True, [f"time:0_{item}" for item in range(4)]),
        (True, ["time:0"]),
    ],
)
def test_a_batch_has_one_draw_or_one_for_each_item(per_item, keys, layout):
    batch = d.noise_tensor((len(keys), 2, 20, 30), "float32")
    sent = batch if layout == "chw" else batch.transpose(0, 2, 3, 1)
    got = through(f"{RANDOM_TURN} random-per-item={per_item}", sent, tensor_caps(sent, layout))
    got = got if layout == "chw" else got.transpose(0, 3, 1, 2)
    for item, key in enumerate(keys):
        matrix = d.affine_matrix(30, 20, drawn_angle(key), 1, (0, 0), (0, 0))
        d.assert_close(got[item, 1], d.warp(batch[item, 1], matrix, (20, 30)))


def test_each_item_finds_its_own_way_back_from_an_expanded_batch():
    ids = np.zeros((4, 1, 40, 60), np.uint8)
    ids[..., :20, 30:], ids[..., 20:, :30], ids[..., 20:, 30:] = 1, 2, 3
    warp = f"{RANDOM_TURN} random-per-item=true expand=true method=nearest"
    warped = through(warp, ids, tensor_caps(ids, "chw"))
    assert len({item.tobytes() for item in warped}) == 4
    done = run(f"{warp} ! labeldec coordinates=source", [ids], tensor_caps(ids, "chw"))
    for (back,), want in zip(done.frames, ids[:, 0], strict=True):
        assert np.mean(back == want) > 0.93
        assert np.array_equal(back[2::5, 2::5], want[2::5, 2::5])
    assert not done.warnings


def test_boxes_cannot_follow_a_warp_for_each_item():
    batch = d.noise_tensor((2, 1, 20, 30), "float32")
    with pytest.raises(RuntimeError, match="random-per-item: the batch has boxes"):
        line = f"regionattach rois=1,1,4,4 ! {RANDOM_TURN} random-per-item=true"
        through(line, batch, tensor_caps(batch, "chw"))
