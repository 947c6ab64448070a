# SPDX-License-Identifier: LGPL-2.1-or-later
"""Keypoints, polygons and oriented boxes follow every move, as torchvision moves them."""

import numpy as np
import pytest
import torch
from pipeline import run, table
from pycocotools import mask as rle
from shapes import FRAME, PERSON, coco_file, convert, logged, points_of
from torchvision import ops, tv_tensors
from torchvision.transforms.v2 import functional

CORNERS = [40, 10, 70, 20, 67, 29, 37, 19]
TRIANGLE = [20, 10, 60, 12, 30, 40]
EVERYTHING = {
    "bbox": [20, 10, 40, 30],
    "keypoints": [30, 15, 2, 25, 20, 1, 45, 22, 2],
    "segmentation": [TRIANGLE],
}


def moved(tmp_path, elements, *objects, log="", **data_set):
    path = coco_file(tmp_path, *objects, **data_set)
    return logged(tmp_path, f"regionattach location={path} ! {elements}", log)


@pytest.mark.parametrize("angle, scale, shift", [(180, 1, 0), (20, 0.8, 3), (-35, 0.6, -4)])
def test_a_warp_moves_shapes_as_torchvision_does(tmp_path, angle, scale, shift):
    warp = f"affinewarp angle={angle} scale={scale} translate-x={shift}"
    ((person, ship),) = moved(tmp_path, warp, EVERYTHING, {"poly": CORNERS})
    given = {"angle": angle, "translate": [shift, 0], "scale": scale, "shear": [0, 0]}

    def expected(points):
        points = tv_tensors.KeyPoints(torch.tensor(points).double(), canvas_size=(50, 100))
        return functional.affine(points, **given).numpy()

    keypoints = points_of(person["keypoints"], 3)
    before = points_of(EVERYTHING["keypoints"], 3)
    assert keypoints[:, :2] == pytest.approx(expected(before[:, :2]), abs=1e-3)
    assert list(keypoints[:, 2]) == [2, 1, 2]
    assert points_of(person["segmentation"]) == pytest.approx(
        expected(points_of(TRIANGLE)), abs=1e-3
    )
    corners = expected(points_of(CORNERS))
    assert points_of(ship["poly"]) == pytest.approx(corners, abs=1e-3)
    envelope = [*corners.min(0), *np.ptp(corners, axis=0)]
    assert [ship[side] for side in "xywh"] == pytest.approx(envelope, abs=1e-3)


@pytest.mark.parametrize(
    "names",
    [
        ["nose", "left_eye", "right_eye"],
        ["Nose", "LEye", "REye"],
        ["tail", "paw_front_l", "paw_front_r"],
        ["neck", "upperLeftArm", "upperRightArm"],
    ],
)
def test_a_mirror_image_swaps_left_and_right(tmp_path, names):
    categories = [{"id": 1, "name": "person", "keypoints": names}]
    for flip, expected in [
        ("horizontal", [70, 15, 2, 55, 22, 2, 75, 20, 1]),
        ("vertical", [30, 35, 2, 45, 28, 2, 25, 30, 1]),
        ("both", [70, 35, 2, 75, 30, 1, 55, 28, 2]),
    ]:
        ((box,),) = moved(tmp_path, f"affinewarp flip={flip}", EVERYTHING, categories=categories)
        assert box["keypoints"] == expected


def test_a_mirror_image_warns_if_the_sides_are_not_known(tmp_path):
    path = coco_file(tmp_path, EVERYTHING, categories=[{"id": 1, "name": "person"}])
    (warning,) = run(
        f"{FRAME} ! regionattach location={path} ! affinewarp flip=horizontal"
    ).warnings
    assert "flip_idx" in warning


def test_what_leaves_the_picture_is_clipped_or_absent(tmp_path):
    gone = {"bbox": [0, 0, 9, 9], "keypoints": [1, 1, 2] * 3}
    ((box,),) = moved(tmp_path, "affinewarp translate-x=-30", gone, EVERYTHING)
    assert box["keypoints"] == [0, 15, 2, 0, 0, 0, 15, 22, 2]
    assert sorted(points_of(box["segmentation"]).tolist()) == [[0, 10.5], [0, 40], [30, 12]]


def test_a_lone_keypoint_survives_although_its_box_has_no_area(tmp_path):
    ((box,),) = moved(tmp_path, "affinewarp angle=180", {"keypoints": [15, 15, 2]})
    assert (box["x"], box["y"], box["keypoints"]) == (85, 35, [85, 35, 2])


def test_a_perspective_keeps_polygon_and_mask_together(tmp_path):
    warp = "affinewarp matrix=1.6,0.2,-25,0.1,1.7,-8,0.004,0.002,1"
    path = coco_file(tmp_path, EVERYTHING)
    polygon, mask = (
        convert(tmp_path, path, f"format=coco shapes={choice}", warp)["annotations"][0][
            "segmentation"
        ]
        for choice in ("keep", "auto")
    )
    assert rle.iou(rle.frPyObjects(polygon, 50, 100), [mask], [0]) > 0.93


@pytest.mark.parametrize(
    "elements",
    [
        "regionresize width=64 height=64 fit=letterbox",
        "regionresize per-region=true width=16 height=24",
        "videoscale ! video/x-raw,width=200,height=100 ! affinewarp flip=horizontal",
        "affinewarp angle=30 expand=true ! videoconvert ! video/x-raw,format=I420",
    ],
)
def test_the_way_back_gives_the_shapes_that_were_attached(tmp_path, elements):
    # The first element of the plugin starts the record of the way back.
    chain = f"affinewarp angle=180 ! {elements}"
    ((box,),) = moved(tmp_path, chain, EVERYTHING, log="coordinates=source")
    assert box["keypoints"] == pytest.approx(EVERYTHING["keypoints"], abs=1e-3)
    assert box["segmentation"][0] == pytest.approx(TRIANGLE, abs=1e-3)


def test_each_crop_has_only_its_own_shapes(tmp_path):
    other = {"bbox": [80, 0, 20, 20], "keypoints": [90, 5, 2, 70, 5, 2, 0, 0, 0]}
    crops = moved(
        tmp_path, "regionresize per-region=true width=40 height=40", {"bbox": [0, 0, 5, 5]}, other
    )
    assert [[box.get("keypoints") for box in crop] for crop in crops] == [
        [None],
        [[20, 10, 2, 0, 0, 0, 0, 0, 0]],
    ]


def test_regionmerge_brings_shapes_back_from_a_branch(tmp_path):
    path = coco_file(tmp_path, EVERYTHING, size=(200, 100))
    merged = (
        "tee name=t ! queue ! m.video t. ! queue ! regionresize width=200 height=100"
        f" ! regionattach location={path} ! m.regions regionmerge name=m"
    )
    ((box,),) = logged(tmp_path, merged)
    assert box["keypoints"] == [15, 7.5, 2, 12.5, 10, 1, 22.5, 11, 2]
    assert box["segmentation"] == [[value / 2 for value in TRIANGLE]]


@pytest.mark.parametrize("masks", ["true", "false"])
def test_refitted_boxes_are_torchvisions_masks_to_boxes(tmp_path, masks):
    # Only a corner of the second one's box stays in the picture.
    corner = {"bbox": [60, 20, 40, 30], "segmentation": [[100, 50, 96, 50, 100, 46]]}
    if masks == "false":
        corner.pop("bbox")
    path = coco_file(tmp_path, {"segmentation": [TRIANGLE]}, corner)
    made = convert(
        tmp_path, path, "format=coco", "affinewarp angle=30 refit-boxes=true", f"masks={masks}"
    )
    (annotation,) = made["annotations"]
    outline = annotation["segmentation"]
    if masks == "true":
        mask = torch.from_numpy(rle.decode(outline))[None]
        left, top, right, bottom = ops.masks_to_boxes(mask)[0].tolist()
        expected = [left, top, right + 1 - left, bottom + 1 - top]
    else:
        expected = [*points_of(outline).min(0), *np.ptp(points_of(outline), axis=0)]
    assert annotation["bbox"] == pytest.approx(expected, abs=1e-3)


def test_other_languages_read_the_shapes_meta(tmp_path):
    path = coco_file(tmp_path, {"bbox": [0, 0, 5, 5]}, EVERYTHING, {"poly": CORNERS})
    (sample,) = run(f"{FRAME} ! regionattach location={path}").samples
    fields = sample.get_buffer().get_custom_meta("VisionOpsShapes").get_structure()
    points = table(fields, "points").reshape(-1, 3)
    parts = table(fields, "parts", np.uint32).reshape(-1, 4).tolist()
    assert parts == [[1, 0, 0, 3], [1, 1, 3, 3], [2, 2, 6, 4]]
    assert points[3:6].ravel().tolist() == EVERYTHING["keypoints"]
    assert points[6:, :2].ravel().tolist() == CORNERS


def test_plain_boxes_have_no_shapes_meta(tmp_path):
    path = coco_file(tmp_path, {"bbox": [0, 0, 5, 5], "area": 25, "segmentation": []})
    (sample,) = run(f"{FRAME} ! regionattach location={path} ! affinewarp angle=5").samples
    assert sample.get_buffer().get_custom_meta("VisionOpsRegions")
    assert not sample.get_buffer().get_custom_meta("VisionOpsShapes")


def test_regionoverlay_draws_the_shapes(tmp_path):
    diamond = [80, 20, 95, 35, 80, 50, 65, 35]
    person = {"bbox": [5, 5, 50, 40], "keypoints": [15, 15, 2, 45, 15, 2, 0, 0, 0]}
    path = coco_file(tmp_path, person, {"poly": diamond}, categories=[PERSON])
    line = f"{FRAME} ! regionattach location={path} ! regionoverlay labels=false"
    drawn, plain = (
        np.max(run(f"{line} shapes={on}").frames[0], 0) > 100 for on in ("true", "false")
    )
    keypoint, limb, slanted_side, envelope = (15, 15), (14, 30), (27, 87), (20, 66)
    assert [drawn[at] for at in (keypoint, limb, slanted_side, envelope)] == [1, 1, 1, 0]
    assert [plain[at] for at in (keypoint, limb, slanted_side, envelope)] == [0, 0, 0, 1]
    assert not drawn[:3, :3].any()
