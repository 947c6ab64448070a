# SPDX-License-Identifier: LGPL-2.1-or-later
"""regionresize batch=true: the crops of a frame as one tensor, and their way back."""

import definitions as d
import numpy as np
import onnx
import pytest
from masks import blobs, save
from pipeline import Gst, need_onnxrun, run, table, video_caps

BOXES = [
    [(5, 3, 20, 30), (40, 11, 35, 21), (-6, 40, 30, 30)],
    [],
    [(61, 20, 9, 13)],
    [(x, x // 2, 21, 17) for x in range(0, 50, 10)],
]
CROPS = "regionresize per-region=true width=16 height=24 fit=letterbox fill=51"
FIXED = "other/tensors,dimensions=(string)16:24:3:2"


@pytest.fixture
def attach(tmp_path):
    rows = [f"{n},{x},{y},{w},{h}" for n, frame in enumerate(BOXES) for x, y, w, h in frame]
    (tmp_path / "boxes.csv").write_text("\n".join(["frame,x,y,w,h", *rows, ""]))
    return f"regionattach location={tmp_path}/boxes.csv match=number"


def on_noise(elements, video_format="NV12"):
    caps = video_caps(video_format, 80, 60)
    return run(elements, [d.noise_frame(caps, seed) for seed in range(len(BOXES))], caps)


def fields_of(sample, meta):
    return sample.get_buffer().get_custom_meta(meta).get_structure()


def name_time_and_way_back(sample):
    name, source = fields_of(sample, "VisionOpsName"), fields_of(sample, "VisionOpsSource")
    geometry = [table(source, field).tolist() for field in ("matrix", "outline")]
    buffer = sample.get_buffer()
    return name.to_string(), buffer.pts, buffer.duration, geometry


@pytest.mark.parametrize(
    ("video_format", "options", "caps"),
    [
        ("NV12", "mean=0.5", "other/tensors"),
        ("YUY2", "region-margin=0.2", "other/tensors,types=float16,layout=hwc"),
        ("RGB", "pillow-exact=true", "other/tensors,types=uint8"),
    ],
)
def test_each_frame_gives_one_batch_of_its_crops(attach, video_format, options, caps):
    single = on_noise(f"{attach} ! {CROPS} {options} ! {caps}", video_format)
    batched = on_noise(f"{attach} ! {CROPS} {options} batch=true ! {caps}", video_format)
    assert [len(batch) for batch in batched.frames] == [3, 1, 5]
    assert np.array_equal(np.concatenate(batched.frames), np.concatenate(single.frames))
    assert fields_of(batched.samples[0], "VisionOpsName").get_value("names") == [
        "0_0",
        "0_1",
        "0_2",
    ]
    assert not batched.warnings


@pytest.mark.parametrize("options", ["", "pillow-exact=true"])
def test_a_fixed_batch_is_repeated_and_filled_up(attach, options):
    single = on_noise(f"{attach} ! {CROPS} {options} ! other/tensors", "RGB").frames
    batched = on_noise(f"{attach} ! {CROPS} {options} batch=true ! {FIXED}", "RGB")
    counts = [
        len(fields_of(sample, "VisionOpsName").get_value("names")) for sample in batched.samples
    ]
    assert counts == [2, 1, 1, 2, 2, 1]
    pairs = list(zip(batched.frames, counts, strict=True))
    assert np.array_equal(np.concatenate([b[:n] for b, n in pairs]), np.concatenate(single))
    assert np.all(np.concatenate([b[n:] for b, n in pairs]) == np.float32(0.2))


@pytest.mark.parametrize("coordinates", ["frame", "source"])
@pytest.mark.parametrize("caps", ["other/tensors", FIXED])
def test_labeldec_gives_what_it_gives_for_single_crops(attach, caps, coordinates):
    """The colours stand for the logits of three classes."""
    decode = f"labeldec coordinates={coordinates}"
    single = on_noise(f"{attach} ! {CROPS} ! other/tensors ! {decode}")
    batched = on_noise(f"{attach} ! {CROPS} batch=true ! {caps} ! {decode}")
    assert len(batched.samples) == sum(map(len, BOXES))
    assert np.array_equal(batched.frames, single.frames)
    assert [*map(name_time_and_way_back, batched.samples)] == [
        *map(name_time_and_way_back, single.samples)
    ]


def identity_model(path, batch):
    shape = [batch, 3, 24, 16]
    x, y = (onnx.helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, shape) for n in "xy")
    node = onnx.helper.make_node("Identity", ["x"], ["y"])
    graph = onnx.helper.make_graph([node], "identity", [x], [y])
    opsets = [onnx.helper.make_opsetid("", 13)]
    onnx.save(onnx.helper.make_model(graph, opset_imports=opsets, ir_version=8), path)
    return f"onnxrun model={path}"


@pytest.mark.parametrize("batch", [None, "any", 1, 4])
def test_regionmerge_puts_the_labels_of_a_batch_back(tmp_path, attach, batch):
    masks = blobs(len(BOXES), range(3), (60, 80))[0]
    save(tmp_path / "frames", np.eye(3, dtype=np.uint8)[masks] * 255)
    if batch:
        need_onnxrun()
    model = identity_model(tmp_path / "model.onnx", batch) if batch else "other/tensors"

    def merged(crops, runner):
        return run(
            f"foldersrc location={tmp_path}/frames ! pngdec ! {attach} ! tee name=t "
            f"t. ! queue ! m.video t. ! queue ! {crops} ! {runner} ! labeldec ! m.regions "
            f"regionmerge name=m latency={10 * Gst.SECOND} ! maskextract"
        )

    got, want = merged(f"{CROPS} batch=true", model), merged(CROPS, "other/tensors")
    assert np.array_equal(got.frames, want.frames)
    assert np.mean(got.frames[0][0][3:33, 5:25] == masks[0, 3:33, 5:25]) > 0.9


@pytest.mark.parametrize("video_format", ["RGB", "BGR", "GRAY8"])
def test_video_crops_equal_those_of_the_crop_property(attach, video_format):
    crops = on_noise(f"{attach} ! {CROPS}", video_format).frames
    for got, box in zip(crops, BOXES[0], strict=False):
        line = CROPS.replace("per-region=true", "crop={},{},{},{}".format(*box))
        d.assert_close(np.array(got), np.array(on_noise(line, video_format).frames[0], float))


@pytest.mark.parametrize("video_format", ["YUY2", "P010_10LE"])
def test_crops_of_packed_video_come_from_their_own_frame(attach, video_format):
    """Such a frame is unpacked once, for all of its boxes."""
    crops = on_noise(f"{attach} ! {CROPS}", video_format).frames
    boxes = [(number, box) for number, frame in enumerate(BOXES) for box in frame]
    for got, (number, box) in zip(crops, boxes, strict=True):
        line = CROPS.replace("per-region=true", "crop={},{},{},{}".format(*box))
        want = on_noise(line, video_format).frames[number]
        assert all(np.array_equal(a, b) for a, b in zip(got, want, strict=True))


@pytest.mark.parametrize(
    ("elements", "words"),
    [
        ("regionresize batch=true", "batch needs per-region"),
        (f"{CROPS} batch=true ! video/x-raw", "batch applies only to a tensor"),
        (f"{CROPS} ! {FIXED}", "set batch=true"),
    ],
)
def test_bad_settings_are_named(elements, words):
    with pytest.raises(RuntimeError, match=words):
        on_noise(elements)
