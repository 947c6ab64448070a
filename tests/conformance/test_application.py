# SPDX-License-Identifier: LGPL-2.1-or-later
"""The library visionops-meta, as a Python application uses it."""

import gc
import json
import os
import pickle
import subprocess
import sys

import cv2
import numpy as np
import pytest
from conftest import BUILD, ROOT
from pipeline import PATIENCE, Gst, need_introspection, video_caps

need_introspection()
from gi.repository import GLib, GstVideo, VisionOps  # noqa: E402

Detection = VisionOps.Detection
WIDTH, HEIGHT = 64, 32
CAPS = video_caps("GRAY8", WIDTH, HEIGHT)
LETTERBOX = "regionresize width=32 height=32 fit=letterbox"


def new_frame(value=3):
    buffer = Gst.Buffer.new_wrapped(bytes([value]) * WIDTH * HEIGHT)
    return VisionOps.Frame(buffer, Gst.Caps.from_string(CAPS))


def through(elements, frame, probe=None):
    """Pushes the frame from an appsrc. The probe is put after the element named probed."""
    pipeline = Gst.parse_launch(f"appsrc name=in caps={CAPS} ! {elements} ! appsink name=out")
    if probe:
        VisionOps.add_probe(pipeline.get_by_name("probed").get_static_pad("src"), probe)
    pipeline.set_state(Gst.State.PLAYING)
    pipeline.get_by_name("in").emit("push-buffer", frame.get_buffer())
    sample = pipeline.get_by_name("out").emit("try-pull-sample", PATIENCE)
    pipeline.set_state(Gst.State.NULL)
    return VisionOps.Frame(sample.get_buffer(), sample.get_caps())


def box_mask(x, y, width, height, shape=(HEIGHT, WIDTH)):
    mask = np.zeros(shape, bool)
    mask[y : y + height, x : x + width] = True
    return mask


def test_a_full_detection_from_an_appsrc_follows_the_picture_and_maps_back(tmp_path):
    given = {
        "keypoints": [[10, 6, 2], [12, 8, 1]],
        "polygons": [[[8, 4], [24, 4], [24, 12]]],
        "corners": [[8, 4], [24, 4], [24, 12], [8, 12]],
        "mask": box_mask(8, 4, 8, 8),
    }
    frame = new_frame()
    frame.attach_detections(
        [
            Detection((8, 4, 16, 8), label="café", id=2**40, confidence=0.25, **given),
            Detection((0, 0, 2, 2)),
        ]
    )
    out = through(f"{LETTERBOX} ! regionlog location={tmp_path}/log.jsonl", frame)
    logged = json.loads((tmp_path / "log.jsonl").read_text())["rois"][0]
    assert (logged["label"], logged["id"], logged["confidence"]) == ("café", 2**40, 0.25)

    full, bare = out.get_detections()
    assert full.box == (4, 10, 8, 4)
    assert full.keypoints.tolist() == [[5, 11, 2], [6, 12, 1]]
    assert np.array_equal(full.mask, box_mask(4, 10, 4, 4, (32, 32)))
    assert (bare.label, bare.id, bare.confidence, bare.corners, bare.mask) == (None,) * 5
    assert bare.keypoints.shape == (0, 3) and bare.polygons == []

    back = out.get_detections("source")[0]
    assert (back.box, back.label, back.id, back.confidence) == ((8, 4, 16, 8), "café", 2**40, 0.25)
    for name, value in given.items():
        assert np.array_equal(getattr(back, name), value), name


def test_a_probe_attaches_while_others_hold_the_buffer():
    frame, kept = new_frame(), []

    def detect(seen):
        kept.append(seen.get_buffer())
        seen.attach_detections([Detection((1, 2, 4, 5), label="car")])

    out = through("identity name=probed ! roisum", frame, detect)
    assert [found.label for found in out.get_detections()] == ["car"]
    assert out.get_results("roisum")["sums"].tolist() == [[[60]]]
    assert frame.get_detections() == []


def test_a_probe_does_not_copy_a_buffer_that_nobody_else_holds():
    addresses = []

    def detect(frame):
        addresses.append(hash(frame.get_buffer()))
        frame.attach_detections([Detection((1, 2, 4, 5))])
        addresses.append(hash(frame.get_buffer()))

    through(f"{LETTERBOX} name=probed", new_frame(), detect)
    assert len(addresses) == 2 and addresses[0] == addresses[1]


def test_overlapping_masks_keep_their_hidden_pixels_over_several_calls():
    masks = [box_mask(4 * i, 0, 8, 8) for i in range(3)]
    frame = new_frame()
    frame.attach_detections([Detection((0, 0, 16, 8), mask=mask) for mask in masks[:2]])
    frame.attach_detections([Detection((0, 0, 16, 8), mask=masks[2][::2, ::2])])
    found = frame.get_detections()
    assert [each.get_instance() for each in found] == [1, 2, 3]
    assert np.array_equal([each.mask for each in found], masks)
    assert frame.get_mask("instance")[0, :20:4].tolist() == [1, 2, 2, 3, 0]

    other = new_frame()
    other.attach_detections(found[::-1])
    assert np.array_equal([each.mask for each in other.get_detections()], masks[::-1])


def test_more_than_255_masks():
    frame = new_frame()
    places = [(i % WIDTH, i // WIDTH, 1, 1) for i in range(300)]
    frame.attach_detections([Detection(place, mask=box_mask(*place)) for place in places])
    assert frame.get_mask("instance").ravel()[:301].tolist() == [*range(1, 301), 0]


@pytest.mark.parametrize("highest", [7, 1000])
def test_a_class_mask_on_a_letterboxed_frame_maps_to_the_source(highest):
    ids = np.random.default_rng(0).integers(0, highest, (32, 32))
    out = through(LETTERBOX, new_frame())
    assert out.get_mask() is None
    out.attach_mask(ids)
    assert np.array_equal(out.get_mask(), ids)
    assert np.array_equal(out.get_mask(coordinates="source"), ids[8:24].repeat(2, 0).repeat(2, 1))


def test_points_and_keypoints_map_back_through_gridwarp():
    camera, distortion = np.array([[50.0, 0, 32], [0, 50, 16], [0, 0, 1]]), (-0.3, 0.1, 0, 0)
    lens = "gridwarp camera-matrix=50,50,32,16 distortion=-0.3,0.1,0,0"
    out = through(f"{lens} ! {LETTERBOX}", new_frame())
    map_x, map_y = cv2.initUndistortRectifyMap(
        camera, distortion, None, camera, (WIDTH, HEIGHT), cv2.CV_32FC1
    )
    pixels = np.array([[4, 3], [55, 25]])
    wanted = np.array([[map_x[y, x], map_y[y, x]] for x, y in pixels]) + 0.5
    points = (pixels + 0.5) / 2 + [0, 8]
    np.testing.assert_allclose(out.map_to_source(points), wanted, atol=1e-3)
    out.attach_detections([Detection((2, 9, 27, 13), keypoints=np.c_[points, [2, 2]])])
    np.testing.assert_allclose(out.get_detections("source")[0].keypoints[:, :2], wanted, atol=1e-3)


def test_a_box_in_the_padding_has_no_place_in_the_source():
    out = through(LETTERBOX, new_frame())
    out.attach_detections([Detection((0, 0, 4, 4))])
    assert out.get_detections("source") == []


def test_the_roi_metas_of_other_plugins_are_detections():
    buffer = Gst.Buffer.new()
    GstVideo.buffer_add_video_region_of_interest_meta(buffer, "face", 1, 2, 3, 4)
    (face,) = VisionOps.Frame(buffer, Gst.Caps.from_string(CAPS)).get_detections()
    assert (face.label, face.box) == ("face", (1, 2, 3, 4))


def test_sums_outlive_their_frame_and_can_move_to_another():
    out = through("roisum rois=0,0,4,2;0,0,1,1 variance=true", new_frame())
    assert out.get_results("segconfmat") is None
    other = new_frame()
    fields = out.get_buffer().get_custom_meta("VisionOpsRoiSums").get_structure().copy()
    fields.set_name("roisum")
    other.attach_results(fields)
    results = other.get_results("roisum")
    del out, other, fields
    gc.collect()
    assert results["sums"].tolist() == [[[24], [3]]]
    assert results["variances"].tolist() == [[[0], [0]]]
    assert results["boxes"].tolist() == [[0, 0, 4, 2], [0, 0, 1, 1]]
    assert results["areas"].tolist() == [8, 1]
    assert through("roisum", new_frame()).get_results("roisum")["boxes"].shape[1] == 4


def test_the_matrix_outlives_the_stats():
    labels = f"videotestsrc num-buffers=1 pattern=white ! {CAPS} ! labeldec map=binary"
    pipeline = Gst.parse_launch(
        f"segconfmat name=m num-classes=2 ! fakesink {labels} ! m.pred {labels} ! m.truth"
    )
    pipeline.set_state(Gst.State.PLAYING)
    assert pipeline.get_bus().timed_pop_filtered(PATIENCE, Gst.MessageType.EOS)
    stats = VisionOps.to_dict(pipeline.get_by_name("m").get_property("stats"))
    pipeline.set_state(Gst.State.NULL)
    del pipeline
    gc.collect()
    assert stats["matrix"].dtype == np.uint64 and stats["miou"] == 1
    assert stats["matrix"].tolist() == [[0, 0], [0, WIDTH * HEIGHT]]


@pytest.mark.parametrize(
    "box, details, cause",
    [
        ((0, 0, -1, 1), {}, "must not be negative"),
        ((np.nan, 0, 1, 1), {}, "must be finite"),
        ((0, 0, 1, 1), {"confidence": np.inf}, "confidence is infinite"),
        ((0, 0, 1, 1), {"keypoints": [[np.inf, 0, 2]]}, "not finite"),
    ],
)
def test_an_unusable_detection_is_refused_and_nothing_is_attached(box, details, cause):
    frame, good = new_frame(), Detection((0, 0, 1, 1), mask=[[1]])
    with pytest.raises(GLib.Error, match=f"Detection 1 .*{cause}"):
        frame.attach_detections([good, Detection(box, **details)])
    assert frame.get_detections() == [] and frame.get_mask("instance") is None


@pytest.mark.parametrize(
    "details, cause",
    [
        ({"keypoints": [[1, 2]]}, r"shape \(N, 3\)"),
        ({"polygons": [[[0, 0], [1, 1]]]}, "3 corners or more"),
        ({"corners": [[0, 0]]}, "4 corners"),
        ({"mask": [[0.5]]}, "integers or booleans"),
        ({"mask": [[-1]]}, "0 to 65535"),
        ({"mask": [1, 0]}, "height, width"),
        ({"label": 3}, "label must be the name of a class"),
        ({"id": 3.5}, "id must be a whole number"),
    ],
)
def test_an_array_of_the_wrong_form_is_refused(details, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        Detection((0, 0, 1, 1), **details)


def test_none_among_the_detections_is_refused():
    frame, detections = new_frame(), [Detection((0, 0, 1, 1)), None]
    with pytest.raises(TypeError, match="Item 1 must be a Detection, not None"):
        frame.attach_detections(detections)
    with pytest.raises(GLib.Error, match=r"Detection 1 .*NULL"):
        super(VisionOps.Frame, frame).attach_detections(detections)
    assert frame.get_detections() == []


def test_an_ignore_index_above_255_makes_a_mask_of_16_bits():
    frame = new_frame()
    frame.attach_mask(np.full((HEIGHT, WIDTH), 3), ignore_index=300)
    assert np.unique(through(LETTERBOX, frame).get_mask()).tolist() == [3, 300]
    narrow = VisionOps.Array.new(VisionOps.Number.UINT8, [1, 1], GLib.Bytes.new(b"3"))
    with pytest.raises(GLib.Error, match="is 300, but this mask needs one from -1 to 255"):
        super(VisionOps.Frame, frame).attach_mask(VisionOps.MaskKind.CLASS, narrow, 300)


def test_a_detection_can_be_pickled():
    square, mask = [[8, 4], [24, 4], [24, 12], [8, 12]], box_mask(8, 4, 8, 8)
    shapes = {"keypoints": [[10, 6, 2]], "polygons": [square[:3]], "corners": square, "mask": mask}
    given = Detection((8, 4, 16, 8), label="car", id=7, confidence=0.5, **shapes)
    copy = pickle.loads(pickle.dumps(given))
    assert repr(copy) == repr(given)
    assert all(np.array_equal(getattr(copy, name), value) for name, value in shapes.items())


def test_an_unknown_size_and_stale_boxes_are_errors():
    with pytest.raises(GLib.Error, match="size is not known"):
        VisionOps.Frame(Gst.Buffer.new()).get_detections()
    frame = new_frame()
    frame.attach_detections([Detection((0, 0, 1, 1))])
    frame.set_size(10, 10)
    with pytest.raises(GLib.Error, match="stale boxes") as raised:
        frame.get_detections()
    assert raised.value.matches(Gst.StreamError.quark(), Gst.StreamError.FORMAT)


def test_the_example():
    printed = subprocess.check_output(
        [sys.executable, ROOT / "pipelines/embed_detections.py"],
        env=os.environ | {"LD_LIBRARY_PATH": str(BUILD / "gst/api")},
        text=True,
        timeout=120,
    )
    assert printed == "car at (200.0, 100.0, 80.0, 40.0): 1600 pixels, colour [255.0, 0.0, 0.0]\n"
