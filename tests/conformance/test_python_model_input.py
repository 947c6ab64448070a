# SPDX-License-Identifier: LGPL-2.1-or-later
"""Python and a pipeline give a model the very same bytes, and take its logits back alike."""

import numpy as np
import pytest
import torch
from pipeline import through, video_caps
from test_way_back import decoded, prepared

import visionops

random = np.random.default_rng(2)
NORMALISED = {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}


def noise(*shape):
    return random.integers(0, 256, shape, np.uint8)


def element_for(size, options):
    def text(value):
        return ",".join(map(str, value)) if isinstance(value, tuple) else str(value).lower()

    names = {"mode": "method", "channel_order": "channel-order"}
    properties = [f"{names.get(name, name)}={text(value)}" for name, value in options.items()]
    return f"regionresize width={size[1]} height={size[0]} {' '.join(properties)}"


@pytest.mark.parametrize(
    "size, options, dtype, layout",
    [
        ((64, 64), {"fit": "letterbox", "fill": 114, **NORMALISED}, "float32", "chw"),
        ((33, 21), {"fit": "cover", "mode": "bicubic", **NORMALISED}, "float16", "chw"),
        ((50, 200), {"fit": "letterbox", "align": "top-left"}, "float32", "hwc"),
        ((31, 47), {"antialias": False, "channel_order": "bgr"}, "uint8", "hwc"),
    ],
)
@pytest.mark.parametrize("source", ["RGB", "BGR", "RGBA", "RGBP", "GRAY8", "I420", "NV12", "YUY2"])
def test_a_model_gets_identical_inputs(source, size, options, dtype, layout):
    colours, extra, arguments = noise(90, 146, 4), "", {"layout": "hwc"}
    if source in ("I420", "NV12", "YUY2"):
        y, (u, v) = noise(90, 146), noise(2, 90 if source == "YUY2" else 45, 73)
        chroma = np.stack([u, v], axis=-1)
        planes = {"I420": (y, u, v), "NV12": (y, chroma)}.get(source)
        x = visionops.Yuv(planes or [np.stack([y, chroma.reshape(90, 146)], -1)], source, "bt709")
        frame, extra = [y, u, v], ",colorimetry=bt709,chroma-site=mpeg2"
    else:
        x = colours[..., : {"RGBA": 4, "GRAY8": 1}.get(source, 3)].copy()
        frame = list(np.moveaxis(x, -1, 0))
    if source == "BGR":
        x, arguments["source_order"] = x[..., ::-1].copy(), "bgr"
    if source == "RGBP":
        x, arguments = torch.from_numpy(np.stack(frame)), {}
    line = f"{element_for(size, options)} ! other/tensors,types={dtype},layout={layout},channels=3"
    want = through(line, frame, video_caps(source, 146, 90, extra))
    arguments |= {"dtype": dtype, "output_layout": layout, "channels": 3}
    got, _ = visionops.model_input(x, size, **options, **arguments)
    assert got.shape == want.shape[-3:] and np.asarray(got).tobytes() == want.tobytes()


def test_crops_are_identical_too():
    picture = noise(90, 146, 3)
    boxes = [[10.3, 5.6, 40, 60], [120, -8, 50, 30], [7.6, 7.6, 0.2, 20]]
    rois = ";".join(",".join(map(str, box)) for box in boxes)
    options = {"fit": "letterbox", **NORMALISED}
    line = (
        f'regionattach rois="{rois}" ! {element_for((32, 16), options)} per-region=true batch=true'
    )
    want = through(line, list(np.moveaxis(picture, -1, 0)), video_caps("RGB", 146, 90))
    got, placements = visionops.model_crops(
        picture, boxes, (32, 16), box_format="xywh", layout="hwc", **options
    )
    assert np.array_equal(got, want)
    assert visionops.boxes_to_source([[0, 0, 16, 32]], placements[1]).tolist() == [
        [120, 0, 146, 22]
    ]
    assert visionops.model_crops(picture, [], (32, 16), layout="hwc")[0].shape == (0, 3, 32, 16)


def test_a_batch_equals_its_pictures():
    batch = torch.from_numpy(noise(2, 2, 3, 30, 40))
    got, _ = visionops.model_input(batch, (16, 16), fit="letterbox")
    assert torch.equal(got[1, 0], visionops.model_input(batch[1, 0], (16, 16), fit="letterbox")[0])


def test_a_mean_for_values_up_to_255_draws_a_warning():
    with pytest.warns(UserWarning, match="divided by 255") as caught:
        visionops.model_input(noise(3, 8, 8), (4, 4), mean=123.675)
    assert caught[0].filename == __file__


@pytest.mark.parametrize("fit", ["stretch", "letterbox", "cover"])
@pytest.mark.parametrize("height, width", [(90, 146), (128, 64), (3, 300)])
def test_labels_go_back_as_in_labeldec(fit, height, width):
    logits = random.standard_normal((5, 16, 16), np.float32)
    frame = prepared(f"regionresize width=64 height=64 fit={fit}", width, height)
    ((want,),) = decoded(logits, [frame]).frames
    _, placement = visionops.model_input(noise(height, width), (64, 64), fit=fit)
    got = visionops.labels_to_source(torch.from_numpy(np.stack([-logits, logits])), placement)
    assert got.shape == (2, height, width) and np.array_equal(got[1], want)


def test_boxes_go_to_the_input_and_back():
    _, placement = visionops.model_input(noise(100, 200), (64, 64), fit="letterbox")
    boxes = torch.tensor([[50.0, 25, 100, 50]])
    inside = visionops.boxes_to_input(boxes, placement, box_format="xywh")
    assert inside.tolist() == [[16, 24, 32, 16]]
    assert torch.equal(visionops.boxes_to_source(inside, placement, box_format="xywh"), boxes)
