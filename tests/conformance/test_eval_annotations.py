# SPDX-License-Identifier: LGPL-2.1-or-later
"""Annotations as the truth of visionops-eval. pycocotools paints the masks that are expected."""

import json

import numpy as np
import pytest
from masks import blobs, command, full_matrix, report_of, save, sklearn_matrix
from PIL import Image
from pipeline import data
from pycocotools import mask as coco_mask

pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation")

WIDTH, HEIGHT = 63, 48
NAMES = ["cat", "dog"]
# For each picture, its objects: a place among the names, and a polygon.
OBJECTS = [
    [(0, [3, 4, 50.5, 6, 30, 40.25]), (1, [20, 10, 60, 12, 58, 44, 25, 30])],
    [],
    [(1, [5, 5, 40, 8, 12, 45])],
]


def decode(segmentation, height=HEIGHT, width=WIDTH):
    if isinstance(segmentation, list):
        segmentation = coco_mask.merge(coco_mask.frPyObjects(segmentation, height, width))
    return coco_mask.decode(segmentation) > 0


def painted(ids, background=0):
    masks = np.full((len(OBJECTS), HEIGHT, WIDTH), background, np.uint8)
    for mask, objects in zip(masks, OBJECTS, strict=True):
        for place, polygon in objects:
            mask[decode([polygon])] = ids[place]
    return masks


def write_coco(folder, ids=(1, 3), names=NAMES):
    images = [
        {"id": 9 - i, "file_name": f"photos/{i:03d}.jpg", "width": WIDTH, "height": HEIGHT}
        for i in range(len(OBJECTS))
    ]
    annotations = [
        {"image_id": 9 - i, "category_id": ids[place], "segmentation": [polygon]}
        for i, objects in enumerate(OBJECTS)
        for place, polygon in objects
    ]
    categories = [{"id": id, "name": name} for id, name in zip(ids, names, strict=True)]
    path = folder / "coco.json"
    path.write_text(
        json.dumps({"images": images, "annotations": annotations, "categories": categories})
    )
    return path


def write_labelme(folder, photo="jpg", more=()):
    folder = folder / "labelme"
    folder.mkdir(exist_ok=True)
    for i, objects in enumerate(OBJECTS):
        shapes = [
            {"label": NAMES[place], "points": np.reshape(polygon, (-1, 2)).tolist()}
            for place, polygon in objects
        ]
        about = {"imagePath": f"{i:03d}.{photo}", "imageWidth": WIDTH, "imageHeight": HEIGHT}
        (folder / f"{i:03d}.json").write_text(json.dumps(about | {"shapes": [*shapes, *more]}))
        Image.new("RGB", (WIDTH, HEIGHT), "teal").save(folder / about["imagePath"])
    (folder.parent / "labels.txt").write_text("__ignore__\n_background_\ndog\ncat\n")
    return folder, "--classes", folder.parent / "labels.txt"


def write_yolo(folder):
    folder = folder / "yolo"
    folder.mkdir()
    for i, objects in enumerate(OBJECTS):
        rows = (
            [place, *(np.reshape(polygon, (-1, 2)) / (WIDTH, HEIGHT)).ravel().tolist()]
            for place, polygon in objects
        )
        (folder / f"{i:03d}.txt").write_text("".join(" ".join(map(str, r)) + "\n" for r in rows))
    return folder


@pytest.fixture
def pred(tmp_path):
    masks = blobs(len(OBJECTS), range(2), (HEIGHT, WIDTH))[0]
    return save(tmp_path / "pred", masks), masks


def assert_scored(report, truths, preds, names=None):
    classes = len(report["classes"])
    assert (full_matrix(report) == sklearn_matrix(truths, preds, classes)).all()
    assert names is None or [entry["name"] for entry in report["classes"]] == names


def test_coco_keeps_its_category_ids(pred, tmp_path):
    report = report_of(pred[0], write_coco(tmp_path))
    assert_scored(report, painted([1, 3]), pred[1], ["background", "cat", None, "dog"])
    report = report_of(pred[0], write_coco(tmp_path, (0, 1)))
    assert_scored(report, painted([1, 2]), pred[1], ["background", "cat", "dog"])


def test_a_table_gives_the_ids_by_name(pred, tmp_path):
    report = report_of(pred[0], write_coco(tmp_path), "--dataset=voc")
    assert_scored(report, painted([8, 12]), pred[1])
    (tmp_path / "digits.json").write_text('["background", "9", "7"]')
    digits = write_coco(tmp_path, names=["7", "9"]), "--classes", tmp_path / "digits.json"
    assert_scored(report_of(pred[0], *digits), painted([2, 1]), pred[1])
    report = report_of(pred[0], *write_labelme(tmp_path))
    assert_scored(report, painted([2, 1]), pred[1], ["_background_", "dog", "cat"])


def test_labelme_paints_rectangles_void_and_background_but_no_points(pred, tmp_path):
    more = [
        {"label": "__ignore__", "shape_type": "rectangle", "points": [[0, 0], [30, 10]]},
        {"label": "_background_", "shape_type": "rectangle", "points": [[25, 20], [35, 30]]},
        {"label": "nose", "shape_type": "point", "points": [[9, 9]]},
    ]
    arguments = [pred[0], *write_labelme(tmp_path, "png", more), "--truth-annotations"]
    done = command(*arguments, "--json=-")
    want = painted([2, 1])
    want[:, :10, :30], want[:, 20:30, 25:35] = 255, 0
    assert_scored(json.loads(done.stdout), want, pred[1])
    assert "painted as that box: 6" in done.stderr and "are left out: 3" in done.stderr


def test_yolo_takes_the_size_of_the_prediction_and_leaves_room_for_the_background(pred, tmp_path):
    folder = write_yolo(tmp_path)
    done = command(pred[0], folder, "--json=-")
    assert_scored(json.loads(done.stdout), painted([1, 2]), pred[1])
    assert "N + 1" in done.stderr
    (folder / "classes.txt").write_text("cat\ndog\n")
    assert_scored(report_of(pred[0], folder), painted([1, 2]), pred[1], ["background", *NAMES])
    report = report_of(pred[0], folder, "--background=255")
    assert_scored(report, painted([0, 1], 255), pred[1], NAMES)
    refused = command(pred[0], folder, "--classes", folder / "classes.txt", status=1)
    assert '"cat" has the id 0' in refused.stderr and "--background 255" in refused.stderr


def test_shards_and_missing_predictions(pred, tmp_path):
    (pred[0] / "001.png").unlink()
    arguments = [pred[0], write_coco(tmp_path)]
    assert "1 with no prediction" in command(*arguments, status=1).stderr
    whole = report_of(*arguments, "--allow-missing")
    assert (whole["frames"], whole["unpaired"]) == (2, {"pred": 0, "truth": 1})
    for index in 0, 1:
        command(
            *arguments, "--allow-missing", f"--shard={index}/2", "--json", tmp_path / f"{index}"
        )
    assert report_of("merge", tmp_path / "0", tmp_path / "1") == whole


def test_logits_are_resized_to_the_annotated_size(tmp_path):
    (tmp_path / "logits").mkdir()
    logits = np.random.default_rng(0).normal(size=(len(OBJECTS), 4, 6, 8)).astype(np.float32)
    for i, array in enumerate(logits):
        np.save(tmp_path / f"logits/{i:03d}.npy", array)
    ours, want = (
        report_of(tmp_path / "logits", truth, "--resize-pred")["matrix"]
        for truth in (write_coco(tmp_path), save(tmp_path / "masks", painted([1, 3])))
    )
    assert ours == want


def test_mistakes_say_what_to_set(pred, tmp_path):
    def refusal(*arguments):
        return command(pred[0], *arguments, status=1).stderr

    assert '"cat" has no number; set --classes' in refusal(write_labelme(tmp_path)[0])
    assert '"cat" is not among the classes' in refusal(write_coco(tmp_path), "--dataset=camvid")
    assert "set --ignore-index -1" in refusal(write_coco(tmp_path, (1, 255)))
    assert "past the limit" in refusal(write_coco(tmp_path, (1, 70000)))
    assert "several categories" in refusal(write_coco(tmp_path, names=["cat", "cat"]))
    (tmp_path / "boxes").mkdir()
    (tmp_path / "boxes/000.txt").write_text("0 0.5 0.5 0.2 0.2\n")
    assert "has no polygons or masks" in refusal(tmp_path / "boxes")
    folder = write_yolo(tmp_path)
    save(pred[0], [pred[1][0][:9]])
    assert "set --resize-pred" in refusal(write_coco(tmp_path))
    (pred[0] / "000.png").write_bytes(b"")
    assert "000.png" in refusal(folder)


@pytest.mark.parametrize("name", ["coco/instances.json", "labelme/coco_annotations.json"])
def test_real_annotations(name, tmp_path):
    coco = json.loads(data(name).read_text())
    for image in coco["images"]:
        mask = np.zeros((image["height"], image["width"]), np.uint8)
        for entry in coco["annotations"]:
            if entry["image_id"] == image["id"]:
                mask[decode(entry["segmentation"], *mask.shape)] = entry["category_id"]
        save(tmp_path, [mask], image["file_name"].replace("jpg", "png"))
    report = report_of(tmp_path, data(name))
    assert (report["frames"], report["miou"]) == (len(coco["images"]), 1)
