# SPDX-License-Identifier: LGPL-2.1-or-later
"""Each kind of data set goes through pipelines/augment whole, and agrees with torchvision."""

import json
import re
import subprocess

import numpy as np
import pytest
import torch
import yaml
from conftest import ROOT
from PIL import Image
from shapes import PERSON, points_of
from torchvision import tv_tensors
from torchvision.transforms.v2 import functional

SIZE = np.array([320, 240])
NAMES = ["a", "b", "c", "d"]
BOX = [130, 95, 60, 50]
POLYGON = points_of([130, 95, 190, 100, 170, 120, 180, 145, 135, 140])
KEYPOINTS = points_of([160, 100, 2, 140, 110, 1, 180, 112, 2], 3)
CORNERS = points_of([140, 100, 180, 110, 175, 130, 135, 120])


def augment(folder, annotations, *options):
    """Gives the matrix of each picture, from the debug log."""
    (folder / "images").mkdir()
    for name in NAMES:
        Image.new("RGB", tuple(SIZE)).save(folder / "images" / f"{name}.png")
    command = [ROOT / "pipelines/augment", *options, folder / "images", annotations, folder / "out"]
    done = subprocess.run(
        ["env", "GST_DEBUG=affinewarp:6", *command], capture_output=True, text=True
    )
    assert done.returncode == 0 and "WARNING" not in done.stdout + done.stderr, done.stderr
    found = re.findall(r"the matrix is (.*)", done.stderr)
    return [np.array(re.split("[,;]", text), float).reshape(3, 3) for text in found]


class Warp:
    """The same matrix as torchvision's flip and affine."""

    def __init__(self, matrix):
        self.is_mirror = np.linalg.det(matrix) < 0
        if self.is_mirror:
            matrix = matrix @ [[-1, 0, SIZE[0]], [0, 1, 0], [0, 0, 1]]
        self.given = {
            "angle": np.degrees(np.arctan2(matrix[1, 0], matrix[0, 0])),
            "scale": np.hypot(matrix[0, 0], matrix[1, 0]),
            "translate": list((matrix @ [*SIZE / 2, 1])[:2] - SIZE / 2),
            "shear": [0, 0],
        }

    def points(self, points):
        # torchvision's flip takes keypoints for the indices of pixels, and its affine does not.
        if self.is_mirror:
            points = points * [-1, 1] + [SIZE[0], 0]
        points = tv_tensors.KeyPoints(torch.tensor(points), canvas_size=tuple(SIZE[::-1]))
        return functional.affine(points, **self.given).numpy()

    def keypoints(self):
        swapped = KEYPOINTS[[0, 2, 1]] if self.is_mirror else KEYPOINTS
        return np.c_[self.points(swapped[:, :2]), swapped[:, 2]]

    def box(self, form="XYWH"):
        box = tv_tensors.BoundingBoxes(
            torch.tensor([BOX]).double(), format="XYWH", canvas_size=tuple(SIZE[::-1])
        )
        box = functional.affine(
            functional.horizontal_flip(box) if self.is_mirror else box, **self.given
        )
        return functional.convert_bounding_box_format(box, new_format=form)[0].numpy()


def warps_of(matrices):
    warps = [Warp(matrix) for matrix in matrices]
    assert {warp.is_mirror for warp in warps} == {False, True}
    return warps


def close_to(expected):
    return pytest.approx(np.ravel(expected), abs=0.01)


def test_a_coco_set(tmp_path):
    person = {"category_id": 1, "bbox": BOX, "iscrowd": 0, "attributes": {"occluded": True}}
    person |= {"keypoints": KEYPOINTS.ravel().tolist(), "segmentation": [POLYGON.ravel().tolist()]}
    ship = {"category_id": 9, "poly": CORNERS.ravel().tolist()}
    given = {
        "info": {"year": 2017},
        "licenses": [{"id": 3, "name": "CC"}],
        "categories": [PERSON, {"id": 4, "name": "unused"}, {"id": 9, "name": "ship"}],
        "images": [
            {"id": 10 + i, "file_name": f"{name}.png", "license": 3} for i, name in enumerate(NAMES)
        ],
        "annotations": [
            each | {"id": 100 + 2 * i + j, "image_id": 10 + i}
            for i in range(len(NAMES))
            for j, each in enumerate((person, ship))
        ],
    }
    (tmp_path / "set.json").write_text(json.dumps(given))
    warps = warps_of(augment(tmp_path, tmp_path / "set.json"))
    made = json.loads((tmp_path / "out/annotations.json").read_text())
    for key in ("info", "licenses", "categories"):
        assert made[key] == given[key]
    assert [(image["id"], image["license"]) for image in made["images"]] == [
        (10 + i, 3) for i in range(4)
    ]
    for before, after in zip(given["annotations"], made["annotations"], strict=True):
        warp = warps[before["image_id"] - 10]
        expected = {"poly": warp.points(CORNERS), "bbox": warp.box()}
        expected |= {"keypoints": warp.keypoints(), "segmentation": warp.points(POLYGON)}
        for key, value in before.items():
            if key in expected:
                assert np.ravel(after[key]) == close_to(expected[key])
            else:
                assert after[key] == value


@pytest.mark.parametrize("task", ["detect", "segment", "pose", "obb"])
def test_a_yolo_set(tmp_path, task):
    def row(box, polygon, keypoints, corners):
        shares = np.divide(box, [*SIZE, *SIZE])
        return {
            "detect": shares,
            "segment": (polygon / SIZE).ravel(),
            "pose": np.r_[shares, (keypoints / [*SIZE, 1]).ravel()],
            "obb": (corners / SIZE).ravel(),
        }[task]

    described = {
        "names": {0: "unused", 1: "caf\u00e9: no"},
        "roboflow": {"version": 2, "license": "CC BY"},
    }
    if task == "pose":
        described |= {
            "kpt_shape": [3, 3],
            "flip_idx": [0, 2, 1],
            "kpt_names": {1: PERSON["keypoints"]},
        }
    (tmp_path / "data.yaml").write_text(
        yaml.safe_dump(described | {"train": "images", "val": "images"})
    )
    (tmp_path / "labels").mkdir()
    # Polygons that all have one length could be taken for keypoints.
    polygons = [POLYGON, POLYGON[:3]] * 2
    for name, polygon in zip(NAMES, polygons, strict=True):
        cells = row([160, 120, 60, 50], polygon, KEYPOINTS, CORNERS)
        (tmp_path / f"labels/{name}.txt").write_text(
            "1 " + " ".join(f"{cell:.8g}" for cell in cells) + "\n"
        )

    for place, warp in enumerate(warps_of(augment(tmp_path, tmp_path / "labels"))):
        expected = row(
            warp.box("CXCYWH"), warp.points(polygons[place]), warp.keypoints(), warp.points(CORNERS)
        )
        assert np.loadtxt(tmp_path / f"out/labels/{place:06}.txt") == pytest.approx(
            [1, *expected], abs=3e-5
        )
    made = yaml.safe_load((tmp_path / "out/data.yaml").read_text())
    assert made == described | {"train": "images", "val": "images", "task": task}
