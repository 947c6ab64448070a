# SPDX-License-Identifier: LGPL-2.1-or-later
"""roisum against NumPy and OpenCV."""

import csv
import json

import cv2
import definitions as d
import numpy as np
import pytest
from pipeline import run, table, tensor_caps, video_caps


def random_boxes(count, width, height):
    generator = np.random.default_rng(count)
    x, y = generator.integers(0, width, count), generator.integers(0, height, count)
    sizes = generator.integers(1, width - x + 1), generator.integers(1, height - y + 1)
    return np.column_stack([x, y, *sizes])


def text_of(boxes):
    return ";".join(",".join(map(str, box)) for box in boxes)


@pytest.mark.parametrize("method", ["auto", "direct", "integral"])
def test_a_photo_equals_opencvs_integral(method, tmp_path):
    frame, boxes, path = d.photo("coffee"), random_boxes(1000, 600, 400), tmp_path / "boxes.csv"
    np.savetxt(path, boxes, "%d", ",", header="x,y,w,h", comments="")
    line = f"roisum rois-location={path} method={method}"
    (results,) = run(line, [frame], video_caps("BGR", 600, 400)).messages
    integral, (x, y, w, h) = cv2.integral(np.dstack(frame), sdepth=cv2.CV_64F), boxes.T
    want = integral[y + h, x + w] - integral[y, x + w] - integral[y + h, x] + integral[y, x]
    assert np.array_equal(table(results, "sums").reshape(1000, 3), want)
    assert np.array_equal(table(results, "boxes", np.int32).reshape(1000, 4), boxes)


@pytest.mark.parametrize("video_format", d.FORMATS)
def test_every_format_is_logged_in_component_order(video_format, tmp_path):
    caps, boxes, log = (
        video_caps(video_format, 67, 45),
        random_boxes(20, 67, 45),
        tmp_path / "s.jsonl",
    )
    frame = d.noise_frame(caps)
    run(f"roisum rois={text_of(boxes)} variance=true location={log}", [frame], caps)
    line = json.loads(log.read_text())
    letters = "YUV" if video_format in d.YUV or len(frame) == 1 else "RGBA"
    assert line["channels"] == list(letters[: len(frame)])
    for box, roi in zip(boxes, line["rois"], strict=True):
        parts = [d.samples_in_box(p, g, *box) for p, g in zip(frame, d.grids(caps), strict=True)]
        assert [roi[key] for key in ("x", "y", "w", "h", "area")] == [*box, box[2] * box[3]]
        assert roi["sum"] == [part.sum() for part in parts]
        assert roi["mean"] == pytest.approx([part.mean() for part in parts], abs=1e-6)
        assert roi["variance"] == pytest.approx([part.var() for part in parts], rel=1e-9, abs=1e-6)


@pytest.mark.parametrize("layout", ["chw", "hwc"])
@pytest.mark.parametrize("dtype", d.TYPES)
def test_batched_tensors_in_csv(dtype, layout, tmp_path):
    nchw, boxes, log = (
        d.noise_tensor((2, 6, 33, 45), dtype),
        random_boxes(9, 45, 33),
        tmp_path / "s.csv",
    )
    tensor = d.to_layout(nchw, layout)
    run(f"roisum rois={text_of(boxes)} location={log}", [tensor], tensor_caps(tensor, layout))
    rows = list(csv.DictReader(log.read_text().splitlines()))
    assert (
        len({(row["item"], row["roi"], row["channel"]) for row in rows}) == len(rows) == 2 * 9 * 6
    )
    for row in rows:
        x, y, w, h = boxes[int(row["roi"])]
        part = nchw[int(row["item"]), int(row["channel"]), y : y + h, x : x + w].astype(float)
        allowed = 1e-6 * np.abs(part).sum() if dtype == "float32" else 0
        assert abs(float(row["sum"]) - part.sum()) <= allowed


def test_a_pictures_boxes_on_a_feature_map_from_npy(tmp_path):
    features = d.noise_tensor((16, 20, 30), "float32")
    np.save(tmp_path / "features.npy", features)
    line = (
        f"foldersrc location={tmp_path} ! regionattach rois=32,48,160,112 ! "
        "roisum spatial-scale=0.0625 tensor-layout=chw"
    )
    (results,) = run(line).messages
    want = features[:, 3:10, 2:12].sum(axis=(1, 2), dtype=float)
    assert table(results, "sums") == pytest.approx(want, abs=1e-3)
