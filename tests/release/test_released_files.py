# SPDX-License-Identifier: LGPL-2.1-or-later
"""The files that the release wrote still open, merge and grow, and today's still look like them."""

import csv
import json
import re
import shutil

import numpy as np
import pytest
from masks import command, full_matrix, load, report_of, sklearn_matrix
from pipeline import run, table
from pycocotools import mask as coco_mask
from write_files import EVALUATIONS, LOGS, PICTURES, RELEASE, SCENE, play, write_files

FILES = RELEASE / "files"
NAMES = sorted(str(path.relative_to(FILES)) for path in FILES.rglob("*") if path.is_file())
DETECTIONS = json.loads((SCENE / "detections.json").read_text())["annotations"]

# For each evaluation: what the scene's ids become, the number of classes and the ignore index.
SAME = range(7)
COUNTING = {
    "plain": (SAME, 7, 255),
    "classes": (SAME, 7, 255),
    "cityscapes": ([10, 2, 8, 1, 0, 13, 11], 19, 255),
    "binary": ([0, 1, 1, 1, 1, 1, 1], 2, 255),
    "ignoring": (SAME, 7, 6),
}


@pytest.fixture(scope="module")
def today(tmp_path_factory):
    """The same files, written by today's build."""
    folder = tmp_path_factory.mktemp("today")
    write_files(folder)
    return folder


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "scene").symlink_to(SCENE)
    return tmp_path


def number_or_text(word):
    return float(word) if re.fullmatch(r"-?\d+\.\d+(e.\d+)?", word) else word


def contents(path):
    text = path.read_text()
    if path.suffix == ".json":
        return json.loads(text)
    if path.suffix == ".jsonl":
        return [json.loads(line) for line in text.splitlines()]
    return [list(map(number_or_text, re.split("[, ]", line))) for line in text.splitlines()]


def assert_keeps(released, now, place="the file"):
    """An object may gain members. A variance, the loosest of the numbers, is promised to 1e-6."""
    if isinstance(released, dict):
        for key, value in released.items():
            assert key in now, f"{place} has lost {key}"
            assert_keeps(value, now[key], f"{place}: {key}")
    elif isinstance(released, list):
        assert len(now) == len(released), place
        for index, pair in enumerate(zip(released, now, strict=True)):
            assert_keeps(*pair, f"{place}[{index}]")
    elif isinstance(released, float):
        assert now == pytest.approx(released, rel=1e-6), place
    else:
        assert now == released, place


def scene_matrix(ids, classes, void, frames=4):
    truth, pred = (
        [np.take(ids, mask[..., 0]) for mask in load(SCENE / side)[:frames]]
        for side in ("truth", "pred")
    )
    return sklearn_matrix(truth, pred, classes, void)


@pytest.mark.parametrize("name", EVALUATIONS)
@pytest.mark.parametrize("second_is_new", [False, True], ids=["both released", "one new"])
def test_shards_merge_into_the_whole_report(name, second_is_new, today):
    second = (today if second_is_new else FILES) / f"{name}-1.json"
    for shards in (FILES / f"{name}-0.json", second), (second, FILES / f"{name}-0.json"):
        merged = report_of("merge", *shards)
        assert np.array_equal(full_matrix(merged), scene_matrix(*COUNTING[name]))
        assert_keeps(contents(FILES / f"{name}.json"), merged)


@pytest.mark.parametrize("name", [*EVALUATIONS, "merged", "missing", "video", "blocks"])
def test_a_report_opens_with_all_its_values(name):
    path = FILES / f"{name}.json"
    assert_keeps(contents(path), report_of("merge", path))


def test_an_incomplete_report_is_still_refused():
    assert "incomplete.json" in command("merge", FILES / "incomplete.json", status=1).stderr


def scene_boxes(name):
    """The frame, x, y, width, height, label, id and confidence of each box in such a file."""
    if name.startswith("detections"):
        labels = {1: "person", 2: "car"}
        return [
            (d["image_id"] - 1, *d["bbox"], labels[d["category_id"]], d["track_id"], d["score"])
            for d in DETECTIONS
        ]
    with open(SCENE / "boxes.csv") as file:
        return [
            (int(r["frame"]), *(float(r[key]) for key in "xywh"), r["label"], int(r["id"]), None)
            for r in csv.DictReader(file)
        ]


def read_boxes(location, here):
    classes = "classes-location=scene/classes.txt" if "mot" in location.name else ""
    attach = f'regionattach location="{location}" {classes}'
    warnings = run(f"{PICTURES} ! {attach} ! regionlog shapes=drop location=read.jsonl").warnings
    boxes = [
        (line["frame"], *map(box.get, [*"xywh", "label", "id", "confidence"]))
        for line in contents(here / "read.jsonl")
        for box in line["rois"]
    ]
    return boxes, warnings


@pytest.mark.parametrize("source", ["boxes", "detections"])
@pytest.mark.parametrize("form", [".jsonl", ".csv", "-mot.txt", "-coco.json", "-yolo"])
def test_boxes_are_read_back(source, form, here):
    boxes, warnings = read_boxes(FILES / f"{source}{form}", here)
    assert warnings == []
    for box, expected in zip(boxes, scene_boxes(source), strict=True):
        # YOLO has no ids.
        if form == "-yolo":
            expected = (*expected[:6], None, expected[7])
        assert box == pytest.approx(expected, abs=1e-4)


def test_incomplete_coco_opens_with_a_warning(here):
    boxes, warnings = read_boxes(FILES / "incomplete-coco.json", here)
    assert boxes == scene_boxes("boxes")[:8]
    assert any("incomplete" in warning for warning in warnings)


def test_masks_are_read_back():
    attach = f'regionattach location="{FILES}/detections-coco.json"'
    masks = np.array(run(f"{PICTURES} ! {attach} ! maskextract").frames)[:, 0]
    expected = np.zeros((4, 360, 640), np.uint8)
    for index, detection in enumerate(DETECTIONS):
        (runs,) = coco_mask.frPyObjects(detection["segmentation"], 360, 640)
        expected[index // 2][coco_mask.decode(runs) > 0] = index % 2 + 1
    assert np.array_equal(masks, expected)


def test_a_log_of_sums_opens_as_boxes_and_gives_its_sums_again():
    result = run(f'{PICTURES} ! regionattach location="{FILES}/sums.jsonl" ! roisum')
    lines, pictures = contents(FILES / "sums.jsonl"), load(SCENE / "images")
    for message, line, picture in zip(result.messages, lines, pictures, strict=True):
        boxes = [[box[key] for key in "xywh"] for box in line["rois"]]
        expected = [picture[y : y + h, x : x + w].sum((0, 1)).tolist() for x, y, w, h in boxes]
        assert table(message, "sums").reshape(4, 3).tolist() == expected
        assert [box["sum"] for box in line["rois"]] == expected


@pytest.mark.parametrize("name", LOGS)
def test_a_log_is_appended_to(name, here):
    shutil.copy(FILES / name, here)
    play(f"{LOGS[name]} append=true", here)
    assert (here / name).read_bytes().startswith((FILES / name).read_bytes())
    released = contents(FILES / name)
    rows = released[1:] if name.endswith(".csv") else released
    assert_keeps(released + rows, contents(here / name))


def test_a_yolo_folder_is_added_to(here):
    shutil.copytree(FILES / "boxes-yolo", here / "labels")
    (here / "new.csv").write_text("x,y,w,h,label\n0,0,64,36,bird\n0,0,64,36,car\n")
    line = "foldersrc location=scene/images/0003.png ! pngdec ! regionattach location=new.csv"
    play(f"{line} ! regionlog format=yolo location=labels", here)
    assert (here / "labels/classes.txt").read_text().split() == ["person", "car", "bird"]
    boxes, _ = read_boxes(here / "labels", here)
    assert [box[5] for box in boxes] == ["person", "person", "car", "car"] * 3 + ["bird", "car"]


@pytest.mark.parametrize("name", [name for name in NAMES if not name.endswith(".html")])
def test_a_file_is_still_written_as_it_was(name, today):
    assert_keeps(contents(FILES / name), contents(today / name), name)


@pytest.mark.parametrize("name", ["report.html", "merged.html"])
def test_a_web_page_still_shows_its_scores(name, today):
    """Nothing reads a page back, and its look is free to change."""

    def scores(path):
        return set(re.findall(r">(\d+\.\d\d)<", path.read_text()))

    assert "84.10" in scores(FILES / name)
    assert scores(FILES / name) <= scores(today / name)
