# SPDX-License-Identifier: LGPL-2.1-or-later
"""regionresize's random crop against torchvision, and its smooth crop against Pillow."""

import json
from pathlib import Path

import definitions as d
import gi
import numpy as np
import pytest
import torch
from attaching import save
from PIL import Image
from pipeline import Gst, feed, playing, run, tensor_caps, through, video_caps
from torchvision.transforms import RandomResizedCrop

gi.require_version("GstController", "1.0")
from gi.repository import GstController  # noqa: E402

pytestmark = pytest.mark.usefixtures("in_tmp_path")

WIDTH, HEIGHT = 120, 90
GREY = video_caps("GRAY8", WIDTH, HEIGHT)
RESIZE = "regionresize width=40 height=32"
WINDOW = "crop-x=20.25 crop-y=10.5 crop-width=61.5 crop-height=50.75"
SQUARE = [[40, 30, 70, 30, 70, 50, 40, 50]]


def logged_boxes(name):
    rois = [json.loads(line)["rois"] for line in Path(name).read_text().splitlines()]
    return np.array([[box[key] for key in "xywh"] for (box,) in rois])


def drawn_crops(options, frames):
    """A box over the whole output comes back as the crop."""
    run(
        f"videotestsrc pattern=black num-buffers={frames} ! {GREY} ! {RESIZE} {options} "
        "! regionattach rois=0,0,40,32 ! regionlog coordinates=source location=crops.jsonl"
    )
    return logged_boxes("crops.jsonl").round().astype(int)


def splitmix(state):
    while True:
        state = (state + 0x9E3779B97F4A7C15) % 2**64
        bits = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        yield bits ^ bits >> 31


def torchvision_crop(monkeypatch, seed, key, scale, ratio):
    """torchvision's own choice, made from the random numbers that the manual defines."""
    key_hash = 0xCBF29CE484222325
    for byte in key.encode():
        key_hash = (key_hash ^ byte) * 0x100000001B3 % 2**64
    shares = ((bits >> 11) / 2**53 for bits in splitmix(next(splitmix(seed)) ^ key_hash))

    def between(low, high):
        return float(low) + next(shares) * (float(high) - float(low))

    monkeypatch.setattr(torch.Tensor, "uniform_", lambda _, *ends: torch.tensor(between(*ends)))
    monkeypatch.setattr(torch, "randint", lambda *ends, size: torch.tensor(int(between(*ends))))
    y, x, h, w = RandomResizedCrop.get_params(torch.empty(1, HEIGHT, WIDTH), scale, ratio)
    return [x, y, w, h]


@pytest.mark.parametrize(
    ("options", "scale", "ratio"),
    [
        ("random-scale=0.08,1", (0.08, 1), (3 / 4, 4 / 3)),
        ("random-ratio=0.3,3", (0.08, 1), (0.3, 3)),
        ("random-scale=0.9,1 random-ratio=0.5,0.6", (0.9, 1), (0.5, 0.6)),
        ("random-scale=0.9,1 random-ratio=3,4", (0.9, 1), (3, 4)),
    ],
)
def test_the_draws_are_torchvisions(monkeypatch, options, scale, ratio):
    keys = [f"crop:time:{40 * frame}" for frame in range(40)]
    want = [torchvision_crop(monkeypatch, 7, key, scale, ratio) for key in keys]
    assert drawn_crops(f"{options} seed=7", len(keys)).tolist() == want


@pytest.mark.parametrize(("option", "method"), [("", "bilinear"), ("content=labels", None)])
def test_two_branches_get_the_same_crop(option, method):
    options = "random-scale=0.1,1 seed=3"
    (plane,) = d.noise_frame(GREY)
    frames = run(f"{RESIZE} {options} {option}", [[plane]] * 5, GREY).frames
    for (got,), (x, y, w, h) in zip(frames, drawn_crops(options, 5), strict=True):
        if method:
            d.assert_close(got, d.resize(plane[y : y + h, x : x + w], 40, 32))
        else:
            rows, columns = (2 * np.arange(32) + 1) * h // 64, (2 * np.arange(40) + 1) * w // 80
            assert np.array_equal(got, plane[y + rows][:, x + columns])


def test_a_random_crop_lies_in_the_fixed_one():
    x, y, w, h = drawn_crops("crop=30,20,50,40 random-scale=0.1,1", 30).T
    assert (x >= 30).all() and (x + w <= 80).all() and (y >= 20).all() and (y + h <= 60).all()
    assert len(set(x)) > 5


@pytest.mark.parametrize("options", [WINDOW, f"{WINDOW} fit=cover", "random-scale=0.6,1"])
def test_the_box_and_the_mask_follow(options):
    box = {"bbox": [40, 30, 30, 20], "segmentation": SQUARE}
    save({"a.json": {"frame": 0, "rois": [box]}})
    plane = np.zeros((HEIGHT, WIDTH), np.uint8)
    plane[30:50, 40:70] = 255
    line = f"regionattach location=a.json masks=true ! {RESIZE} {options}"
    logs = "regionlog location=here.jsonl ! regionlog coordinates=source location=back.jsonl"
    (picture,) = through(f"{line} ! {logs}", [plane], GREY)
    (mask,) = through(f"{line} ! maskextract", [plane], GREY)
    ((x, y, w, h),) = logged_boxes("here.jsonl")
    rows, columns = np.indices(picture.shape) + 0.5
    middle = [np.average(columns, weights=picture), np.average(rows, weights=picture)]
    assert middle == pytest.approx([x + w / 2, y + h / 2], abs=0.03)
    assert np.array_equal(mask > 0, (columns > x) & (columns < x + w) & (rows > y) & (rows < y + h))
    assert logged_boxes("back.jsonl")[0] == pytest.approx(box["bbox"], abs=0.01)


def with_pillow(plane, box, size=(40, 32), method="bilinear"):
    picture = Image.fromarray(np.asarray(plane, np.float32))
    return np.asarray(picture.resize(size, Image.Resampling[method.upper()], box))


@pytest.mark.parametrize("method", ["bilinear", "bicubic", "lanczos"])
@pytest.mark.parametrize(
    ("options", "box"),
    [
        (WINDOW, (20.25, 10.5, 81.75, 61.25)),
        ("crop-x=50.5 crop-y=40.5 crop-width=9.5 crop-height=7", (50.5, 40.5, 60, 47.5)),
        ("crop-x=0.5", (0.5, 0, 120, 90)),
        ("crop-x=100 crop-y=-5 crop-width=50.5 crop-height=500", (69.5, 0, 120, 90)),
        ("crop-x=10 crop-width=100 crop-height=40.5 fit=cover", (34.6875, 0, 85.3125, 40.5)),
    ],
)
def test_a_fractional_crop_is_pillows_box(method, options, box):
    tensor = d.noise_tensor((1, 1, HEIGHT, WIDTH), "float32")
    got = through(f"{RESIZE} method={method} {options}", tensor, tensor_caps(tensor, "chw"))
    d.assert_close(got[0, 0], with_pillow(tensor[0, 0], box, method=method))


def test_a_fractional_crop_in_a_letterbox():
    (plane,) = d.noise_frame(GREY)
    options = "crop-x=3.5 crop-y=8.25 crop-width=81 crop-height=40.5 fit=letterbox fill=9"
    want = np.full((32, 40), 9.0)
    want[6:26] = with_pillow(plane, (3.5, 8.25, 84.5, 48.75), (40, 20))
    d.assert_close(through(f"{RESIZE} {options}", [plane], GREY)[0], want)


def test_chroma_follows_a_fractional_crop():
    caps = video_caps("NV12", WIDTH, HEIGHT, ",chroma-site=jpeg")
    frame = d.noise_frame(caps)
    box = np.array([20.25, 10.5, 81.75, 61.25])
    got = through(f"{RESIZE} {WINDOW}", frame, caps)
    for made, plane, step in zip(got, frame, (1, 2, 2), strict=True):
        d.assert_close(made, with_pillow(plane, tuple(box / step), (40 // step, 32 // step)))


@pytest.mark.parametrize("video_format", ["RGB", "BGRA", "I420", "YUY2", "P010_10LE"])
def test_a_models_input_from_a_fractional_crop(video_format):
    """A crop of the whole frame equals none, but for the rounding between the two passes."""
    caps = video_caps(video_format, WIDTH, HEIGHT)
    line = "regionresize width=40 height=40 fit=letterbox fill=114,20,200 mean=0.5"
    frame = d.noise_frame(caps)
    frame[3:] = [np.full_like(plane, 255) for plane in frame[3:]]
    difference = through(f"{line} crop-width={WIDTH}", frame, caps) - through(line, frame, caps)
    assert np.abs(difference).max() < 3.5 / 255 and np.abs(difference[..., :5, :]).max() < 1e-6


def test_control_bindings_move_the_crop_evenly():
    ramp = np.tile(np.arange(WIDTH, dtype=np.float32) + 0.5, (1, 1, HEIGHT, 1))
    count = 41

    def bind(pipeline):
        resize = pipeline.get_by_name("resize")
        for name, first, last in ("crop-x", 0, 12.3), ("crop-width", WIDTH, 100):
            source = GstController.InterpolationControlSource(mode="linear")
            source.set(0, first)
            source.set(40 * 40 * Gst.MSECOND, last)
            binding = GstController.DirectControlBinding.new_absolute(resize, name, source)
            resize.add_control_binding(binding)

    line = "appsrc name=in format=time ! regionresize name=resize ! appsink name=out sync=false"
    with playing(line, bind) as done:
        feed(done.pipeline.get_by_name("in"), [ramp] * count, tensor_caps(ramp, "chw"))
        done.samples.extend(iter(done.pull, None))
        done.read_bus()
    caps_seen = {sample.get_caps().to_string() for sample in done.samples}
    assert len(caps_seen) == 1 and not done.warnings
    # On a ramp, a sample's value is the place in the source that it shows.
    shown = [frame[0, 0, 45, 30] for frame in done.frames]
    want = np.linspace(0, 12.3, count) + 30.5 * np.linspace(WIDTH, 100, count) / WIDTH
    assert shown == pytest.approx(want, abs=1e-3)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("random-scale=0,1", "both above 0"),
        ("random-scale=8,100", "shares of the area"),
        ("random-ratio=2,1", "lower number first"),
        ("random-scale=0.5,1 per-region=true", "together with per-region"),
        ("crop-x=1 crop=0,0,9,9", "together with crop"),
        ("crop-x=1 random-ratio=1,1", "together with a random crop"),
    ],
)
def test_refusals(options, words):
    with pytest.raises(RuntimeError, match=words):
        run(f"videotestsrc num-buffers=1 ! {RESIZE} {options}")


@pytest.mark.parametrize("options", ["crop-x=0.25 crop-width=0.5 crop-height=0.5", "crop-height=1"])
def test_shares_of_the_sides_draw_a_warning(options):
    source = f"videotestsrc num-buffers=3 ! {GREY} ! {RESIZE}"
    (warning,) = run(f"{source} {options}").warnings
    assert "not in shares" in warning
    assert not run(f"{source} crop-x=0.25 crop-width=1.5").warnings
