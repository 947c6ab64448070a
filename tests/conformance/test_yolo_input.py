# SPDX-License-Identifier: LGPL-2.1-or-later
"""YOLO data sets as Darknet, Ultralytics, CVAT and Roboflow write them."""

from pathlib import Path

import pytest
from attaching import pictures, read, save, video
from pipeline import run

pytestmark = pytest.mark.usefixtures("in_tmp_path")

ROW = "0 .5 .5 .4 .4"
BOX = (30, 15, 40, 20)
POLYGON = "0 .3 .3 .7 .3 .7 .7 .5 .6 .3 .7"
THREE_CLASSES = "".join(f"{number} .5 .5 .4 .4\n" for number in range(3))


def read_rows(*files, **arguments):
    save({f"labels/{number}.txt": rows for number, rows in enumerate(files)})
    return read("labels", video(len(files)), **arguments)


@pytest.mark.parametrize(
    "names",
    [
        ["name", "date", "total"],
        ["Stage 1", "Stage 2", "Stage 3"],
        ["1", "2", "5"],
        ["2", "0", "1"],
        ["1 euro", "2 euro", "5 euro"],
        ["car|truck", "a,b", "x; y"],
        ["#1 fan", "7 up", '12" pizza'],
        ["label", "id", "color"],
        ["???", "person", "???"],
    ],
)
@pytest.mark.parametrize("place", ["labels/classes.txt", "obj.names", "given.txt"])
def test_line_n_names_class_n(names, place):
    save({place: "\n".join(names) + "\n"})
    options = "classes-location=given.txt" if place == "given.txt" else ""
    assert read_rows(THREE_CLASSES, options=options).only("label") == names


@pytest.mark.parametrize(
    "names",
    [
        ["7 dog", "5 cat", "3 cow"],
        ["10 km", "20 mph", "7 up"],
        ["iPhone 12", "Pixel 7", "Galaxy 10"],
    ],
)
@pytest.mark.parametrize("place", ["labels/classes.txt", "obj.names", "given.txt"])
def test_numbers_that_may_be_ids_stay_in_the_names_with_a_warning(names, place):
    save({place: "\n".join(names) + "\n"})
    options = "classes-location=given.txt" if place == "given.txt" else ""
    got = read_rows(THREE_CLASSES, options=options, warns="a part of the name")
    assert got.only("label") == names


@pytest.mark.parametrize(
    ("text", "labels", "warning"),
    [
        ("a\nb\nc\n\n\n", "abc", None),
        ("id,name\n2,c\n0,a\n1,b\n", "abc", None),
        ("a 1 2 3\nb 4 5 6\nc 7 8 9\n", "abc", None),
        ("0 a\n1 b\n2 c\n", "abc", "read as its id"),
        ('"0 a"\n"1 b"\n"2 c"\n', ["0 a", "1 b", "2 c"], None),
        ("5 a\n7 b\n8 c\n", ["5 a", "7 b", "8 c"], 'ids, add the header "id name"'),
        ("a 5\nb 7\nc 8\n", ["a 5", "b 7", "c 8"], 'ids, add the header "name id"'),
        ('"5 a"\n"7 b"\n"8 c"\n', ["5 a", "7 b", "8 c"], None),
        ("id name\n2 a\n7 b\n", "01a", None),
        ("# mine\na\nb\nc\n", "abc", "line 1: this line is not a name"),
        ("a\n\nb\n\nc\n", "abc", "blank lines take none"),
        ("background\n\nc\nd\n", ["background", "1", "c"], "blank lines take one"),
    ],
)
def test_class_lists_with_more_than_names(text, labels, warning):
    save({"labels/classes.txt": text})
    assert read_rows(THREE_CLASSES, warns=warning).only("label") == list(labels)


def test_pictures_may_be_called_like_the_other_files_of_a_data_set():
    names = ["classes", "license", "readme", "test", "train", "val"]
    save({f"labels/{name}.txt": ROW for name in names})
    save({"labels/valid.txt": "images/a.jpg\n", "labels/README.roboflow.txt": "2024 1 2 3 4\n"})
    assert read("labels", pictures(*names)).boxes == [[BOX]] * len(names)


@pytest.mark.parametrize(
    ("labels", "location"),
    [
        ("set/labels/val", "set/labels/val"),
        ("set/labels/val", "set/labels"),
        ("set/labels/val", "set"),
        ("set/labels/val", "set/data.yaml"),
        ("set/valid/labels", "set/valid/labels"),
        ("set/valid/labels", "set/data.yaml"),
        ("set/labels", "set/labels"),
        ("set/labels", "set/labels/a.txt"),
    ],
)
def test_layouts_of_ultralytics_and_roboflow(labels, location):
    save({f"{labels}/a.txt": ROW, "set/val2017.txt": "./images/val/a.jpg\n"})
    save({"set/data.yaml": "path: ../elsewhere\nclasses: [0, 2]\nnames: [cat]\n"})
    assert read(location, pictures("a")).values("x", "label") == [[(30, "cat")]]


def test_a_data_yaml_of_another_set_is_not_used():
    save({"other/labels/a.txt": ROW, "data.yaml": "names: [cat]\n"})
    assert read("other/labels").only("label") == ["0"]


@pytest.mark.parametrize("location", ["task", "task/obj_train_data"])
def test_cvats_export_of_a_video(location):
    save({"task/obj.names": "cat\n", "task/train.txt": "data/obj_train_data/frame_000000.png\n"})
    save({f"task/obj_train_data/frame_00000{number}.txt": ROW for number in (0, 2)})
    assert read(location, video(3)).values("label") == [[("cat",)], [], [("cat",)]]


def test_predictions_for_a_video_have_no_file_for_an_empty_frame():
    save({"labels/my_clip_2.txt": ROW, "labels/my_clip_4.txt": ROW})
    save({"my_clip.avi": ""})
    assert read("labels", video(4)).boxes == [[], [BOX], [], [BOX]]
    save({"other/img003.txt": ROW, "other/img007.txt": ROW})
    read("other", video(2), warns="their names skip numbers")


def annotated_frames(*arguments, **more):
    return [number for number, boxes in enumerate(read(*arguments, **more).boxes) if boxes]


@pytest.mark.parametrize("name", ["img_{}", "img_{:04}", "img{}", "frame_{:06}", "{}"])
def test_numbers_in_names_are_followed_only_on_request(name):
    save({f"labels/{name.format(number)}.txt": ROW for number in (2, 3, 4)})
    for options in ("", "match=number"):
        assert annotated_frames("labels", video(5), options, warns="numbering=from-1") == [0, 1, 2]
    for numbering, first in (("order", 0), ("from-1", 1), ("from-0", 2)):
        got = annotated_frames("labels", video(5), f"numbering={numbering}")
        assert got == [first, first + 1, first + 2]


def test_cvats_numbers_are_certain_only_in_its_layout():
    for folder in ("task/obj_train_data", "moved"):
        save({f"{folder}/frame_00000{number}.txt": ROW for number in (1, 2)})
    for location in ("task", "task/obj_train_data"):
        assert annotated_frames(location, video(3)) == [1, 2]
    assert annotated_frames("moved", video(3), warns="numbering=from-0") == [0, 1]
    with pytest.raises(RuntimeError, match="it begins with frame 1 "):
        read("task", video(1))


@pytest.mark.parametrize("names", [["a_0", "a_1"], ["a_1", "b_2"], ["a_1", "a_01"], ["a"]])
def test_names_that_cannot_count_from_1(names):
    save({f"labels/{name}.txt": ROW for name in names})
    with pytest.raises(RuntimeError, match="differ only in a number"):
        read("labels", video(3), "numbering=from-1")


@pytest.mark.parametrize("rows", ["0 .4 .3 .6 .3 .6 .6 .4 .6", "0 .5 .5 .8 .52 .79 .7 .45 .6"])
def test_four_corners_are_in_doubt(rows):
    assert read_rows(rows, warns="yolo-task=obb").only("poly") == [None]
    assert read_rows(rows, options="yolo-task=segment").only("poly") == [None]
    assert len(read_rows(rows, options="yolo-task=obb").only("poly")[0]) == 8


@pytest.mark.parametrize("shape", [ROW, POLYGON, f"{ROW} .4 .4 2 .6 .6 1"])
@pytest.mark.parametrize(
    ("endings", "confidences", "ids"),
    [
        (["", ""], [None, None], [None, None]),
        (["0.9", "1"], [0.9, 1], [None, None]),
        (["5", "17"], [None, None], [5, 17]),
        (["1", "2", ""], [None, None, None], [1, 2, None]),
        (["0.9 1", "1 17", "0.5", "1"], [0.9, 1, 0.5, 1], [1, 17, None, None]),
    ],
)
def test_confidences_and_tracks(shape, endings, confidences, ids):
    got = read_rows(*(f"{shape} {ending}\n" for ending in endings))
    assert got.boxes == [[BOX]] * len(endings)
    assert (got.only("confidence"), got.only("id")) == (confidences, ids)


def test_one_track_is_in_doubt():
    rows = [f"{POLYGON} 0.9 1"] * 2
    read_rows(*rows, warns="set yolo-extras")
    got = read_rows(*rows, options="yolo-extras=both")
    assert got.values(*"xywh", "confidence", "id") == [[(*BOX, 0.9, 1)]] * 2


def test_tracks_that_count_from_0_are_in_doubt():
    rows = f"{ROW} 0\n{ROW} 1\n"
    read_rows(rows, warns="set yolo-extras")
    assert read_rows(rows, options="yolo-extras=track").only("id") == [0, 1]
    assert read_rows(f"{rows}{ROW} 2\n").only("id") == [0, 1, 2]


def test_keypoints_may_lie_outside_their_box():
    assert read_rows(f"{ROW} .1 .1 1 .9 .9 1 .1 .9 2").boxes == [[BOX]]
    assert read_rows(f"{ROW} .1 .1 0 .9 .9 2", warns="read as keypoints").boxes == [[BOX]]
    read_rows(f"{ROW} .1 .1 2", warns="read as polygons")


def test_a_triangle_that_ends_on_the_edge_is_no_track():
    got = read_rows(f"{POLYGON}\n0 .2 .2 .6 .2 .4 1\n")
    assert got.boxes == [[BOX, (20, 10, 40, 40)]]


@pytest.mark.parametrize(
    "points", [".4 .4 2 .6 .6 1 0 0 0", ".4 .4 2 .6 .6 2", ".4 .4 1 .6 .6 1 .5 .4 0", ".4 .4 2"]
)
def test_poses_with_visibilities_need_no_data_yaml(points):
    assert read_rows(f"{ROW} {points}").values(*"xywh", "confidence", "id") == [
        [(*BOX, None, None)]
    ]


@pytest.mark.parametrize(
    ("points", "shape", "task"),
    [
        (".4 .4 .6 .6 .6 .4 .4 .6", "[4, 2]", "pose-xy"),
        (".4 .4 .9 .6 .6 .95 .6 .4 .99", "[3, 3]", "pose"),
    ],
)
def test_other_poses_are_in_doubt_without_one(points, shape, task):
    row = f"{ROW} {points}"
    assert read_rows(row, warns=f"yolo-task={task},").boxes == [[BOX]]
    assert read_rows(row, options=f"yolo-task={task}").boxes == [[BOX]]
    save({"data.yaml": f"kpt_shape: {shape}\n"})
    assert read_rows(row, f"{row} 0.5 3").values("x", "id") == [[(30, None)], [(30, 3)]]
    assert read_rows(row, row, options="yolo-task=segment").boxes != [[BOX]] * 2


@pytest.mark.parametrize(
    ("row", "yaml", "options", "cause"),
    [
        (f"{ROW} .4 .4 2", "kpt_shape: [2, 3]", "", "line 1: it has 8 values, but kpt_shape"),
        (ROW, "kpt_shape: [2, 4]", "", "line 1: kpt_shape must be"),
        (ROW, "kpt_shape: [2, 3]\nflip_idx: [1, 2]", "", "line 2: flip_idx must have"),
        (f"{ROW} 40 20 2 .5 .5 2", "", "", "40 is not a share"),
        (POLYGON, "", "yolo-task=detect", "do not fit yolo-task"),
        (ROW, "", "yolo-task=obb", "do not fit yolo-task"),
        (f"{ROW} 0.5", "", "yolo-extras=none", "do not fit yolo-task and yolo-extras"),
        (ROW, "", "origin=1", "origin=1 is for boxes in VOC, MOT"),
    ],
)
def test_errors(row, yaml, options, cause):
    save({"data.yaml": yaml})
    with pytest.raises(RuntimeError, match=cause):
        read_rows(row, options=options)


def test_what_the_shapes_become():
    (box,) = read_rows(f"{POLYGON} 0.9 17").frames[0]
    assert box["segmentation"] == [[30, 15, 70, 15, 70, 35, 50, 30, 30, 35]]
    assert read_rows(f"{ROW} .4 .4 2 .6 .6 1 0 0 0").only("keypoints") == [
        [40, 20, 2, 60, 30, 1, 0, 0, 0]
    ]
    assert read_rows("0 .2 .2 .3 .4 .25 .5 .15 .3").only("poly") == [
        [20, 10, 30, 20, 25, 25, 15, 15]
    ]
    assert read_rows("0 .2 .2 .3 .4 .25 .5 .15 .45", warns="four corners").only("poly") == [None]


@pytest.mark.parametrize("pairs", ["flip_idx: [1, 0]", "kpt_names: {0: [left_ear, right_ear]}"])
def test_a_mirror_swaps_the_keypoints_that_data_yaml_pairs(pairs):
    save({"data.yaml": f"names: [cat]\nkpt_shape: [2, 2]\n{pairs}\n"})
    got = read_rows(f"{ROW} .4 .4 -1 -1", options="! affinewarp random-flip=1")
    assert got.only("keypoints") == [[0, 0, 0, 60, 20, 2]]


@pytest.mark.parametrize("names", ["5\n0\n1\n", "Stage 1\nStage 2\nname\n"])
@pytest.mark.parametrize("options", ["shapes=keep", "classes-location=labels/classes.txt"])
def test_the_classes_keep_their_numbers_in_an_output(names, options):
    save({"labels/classes.txt": names, "labels/0.txt": "2 0.5 0.5 0.4 0.4\n0 0.5 0.5 0.4 0.4\n"})
    run(f"{video()} ! regionattach location=labels ! regionlog format=yolo location=out {options}")
    assert Path("out/000000.txt").read_text() == Path("labels/0.txt").read_text()
    assert Path("out/classes.txt").read_text() == names
