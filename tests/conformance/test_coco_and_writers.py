# SPDX-License-Identifier: LGPL-2.1-or-later
"""COCO and VOC as other tools write them, and what the writers make of shapes and other fields."""

import json
import xml.etree.ElementTree as ET

import numpy as np
import pytest
import yaml
from PIL import Image
from pipeline import launch, run
from pycocotools import mask as rle
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from shapes import FRAME, PERSON, coco_file, convert, logged, points_of, write

TURN = "affinewarp angle=180"
POSE = {"bbox": [10, 10, 20, 15], "keypoints": [15, 15, 2, 25, 20, 1, 0, 0, 0]}
TURNED_BY_CVAT = {"bbox": [30, 20, 40, 10], "attributes": {"occluded": False, "rotation": 90}}


def sides(box):
    return [box[side] for side in "xywh"]


def pictures(folder, *names):
    (folder / "images").mkdir()
    for name in names:
        Image.new("RGB", (100, 50)).save(folder / "images" / f"{name}.png")
    return f"foldersrc location={folder}/images ! pngdec"


def boxes_by_name(folder, source, path):
    done = run(
        f"{source} ! regionattach location={path} ! regionlog shapes=keep location={folder}/log"
    )
    assert done.warnings == []
    lines = map(json.loads, (folder / "log").read_text().splitlines())
    return {line["name"]: line["rois"] for line in lines}


def test_coco_keeps_keypoints_and_unknown_fields_by_default(tmp_path):
    extra = {"attributes": {"pose": "sitting", "weights": [0.1, None, 1e-20, 3.0]}, "ignore": 0}
    image = {"id": 42, "width": 100, "height": 50, "license": 3, "note": 'caf\u00e9 "x"'}
    about = {"info": {"year": 2017}, "licenses": [{"id": 3, "name": "CC"}]}
    path = coco_file(tmp_path, POSE | extra, images=[image], **about)
    made = convert(tmp_path, path, "format=coco", TURN)
    (annotation,) = made["annotations"]
    assert annotation["keypoints"] == [85, 35, 2, 75, 30, 1, 0, 0, 0]
    assert annotation["num_keypoints"] == 2
    assert annotation.items() >= extra.items() and made.items() >= about.items()
    assert made["categories"] == [PERSON]
    assert made["images"] == [image | {"id": 1, "file_name": "000000.jpg"}]


def test_keep_gives_the_data_set_back(tmp_path):
    # As in Roboflow's files, a category shares its name with the one that stands for the project.
    categories = [
        {"id": 0, "name": "cat", "supercategory": "none"},
        {"id": 5, "name": "cat"},
        PERSON,
    ]
    polygons = [[10.25, 10, 30, 10, 30, 20, 10.25, 20], [50, 10, 60, 10, 50, 20]]
    common = {"bbox": [10, 10, 50, 10], "iscrowd": 0, "area": 500, "segmentation": []}
    crowd = rle.encode(np.asfortranarray(np.eye(50, 100, dtype=np.uint8)))
    crowd["counts"] = crowd["counts"].decode()
    path = coco_file(
        tmp_path,
        common | {"id": 0, "category_id": 5, "segmentation": polygons, "area": 247.5},
        common | {"id": "b", "category_id": 0},
        common | {"track_id": 4, "score": 0.5},
        common | {"iscrowd": 1, "segmentation": crowd, "area": 50},
        categories=categories,
    )
    made, given = (
        convert(tmp_path, path, "format=coco shapes=keep picture-names=a.png"),
        json.loads(path.read_text()),
    )
    assert made["annotations"] == given["annotations"]
    assert made["images"] == given["images"]
    assert made["categories"] == sorted(categories, key=lambda category: category["id"])


def test_crops_of_one_picture_get_ids_of_their_own(tmp_path):
    path = coco_file(tmp_path, POSE, POSE)
    made = convert(
        tmp_path, path, "format=coco shapes=keep", "regionresize per-region=true width=8 height=8"
    )
    assert [image["id"] for image in made["images"]] == [42, 1]
    assert [annotation["image_id"] for annotation in made["annotations"]] == [42, 1]


def test_cvats_turned_rectangle(tmp_path):
    path = coco_file(
        tmp_path, TURNED_BY_CVAT, TURNED_BY_CVAT | {"segmentation": [[30, 20, 70, 20, 50, 30]]}
    )
    rectangle, ellipse = convert(tmp_path, path, "shapes=drop")["rois"]
    assert (sides(rectangle), sides(ellipse)) == ([45, 5, 10, 40], [30, 20, 40, 10])

    kept = convert(tmp_path, path, "format=coco shapes=keep", "affinewarp angle=-120")[
        "annotations"
    ][0]
    assert (kept["bbox"], kept["attributes"]) == (
        [30, 20, 40, 10],
        {"occluded": False, "rotation": 330},
    )

    (warning,) = write(path, f"format=coco location={tmp_path}/out.json")
    upright = json.loads((tmp_path / "out.json").read_text())["annotations"][0]
    assert "oriented boxes" in warning and "shapes=keep" in warning
    assert (upright["bbox"], upright["attributes"]["rotation"]) == ([45, 5, 10, 40], 0)


def test_lvis_names_pictures_by_their_addresses(tmp_path):
    images = [
        {
            "id": i,
            "coco_url": f"http://example.org/train2017/{name}.jpg?x=1",
            "neg_category_ids": [900],
        }
        for i, name in ((42, "b"), (43, "a"))
    ]
    categories = [{"id": 900, "name": "absent"}, {"id": 7, "name": "hat", "synset": "hat.n.01"}]
    path = coco_file(
        tmp_path, {"bbox": [1, 2, 3, 4], "category_id": 7}, images=images, categories=categories
    )
    found = boxes_by_name(tmp_path, pictures(tmp_path, "a", "b"), path)
    assert {name: len(boxes) for name, boxes in found.items()} == {"a": 0, "b": 1}
    assert convert(tmp_path, path, "format=coco")["categories"] == categories[::-1]


@pytest.mark.parametrize("has_file_names", [False, True])
def test_ultralytics_predictions(tmp_path, has_file_names):
    results = [
        {"image_id": "ship", "rbox": [50, 25, 40, 10, np.pi / 2]},
        {"image_id": 0, "rbox": [0] * 5, "poly": [40, 10, 70, 20, 67, 29, 37, 19]},
        {"image_id": 139, "bbox": [1, 2, 3, 4], "keypoints": [2.5, 3, 0.875, 3, 4, 0.125]},
        {"image_id": "sea", "keypoints": [10, 10, 1, 30, 20, 1]},
    ]
    names = ["ship", "000", "000139", "sea"]
    for result, name in zip(results, names, strict=True):
        result |= {"category_id": 1, "score": 0.5} | (
            {"file_name": f"{name}.png"} if has_file_names else {}
        )
    (tmp_path / "predictions.json").write_text(json.dumps(results))
    found = boxes_by_name(tmp_path, pictures(tmp_path, *names), tmp_path / "predictions.json")
    assert [[sides(box) for box in found[name]] for name in names] == [
        [[45, 5, 10, 40]],
        [[37, 10, 33, 19]],
        [[1, 2, 3, 4]],
        [[10, 10, 20, 10]],
    ]
    assert found["000139"][0]["keypoints"] == results[2]["keypoints"]


def test_damaged_keypoints_leave_the_box_with_a_warning(tmp_path):
    path = coco_file(tmp_path, POSE | {"keypoints": [1, 2, 2, 4, 5]})
    (warning,) = write(path, f"location={tmp_path}/log")
    assert "keypoints" in warning and "line 1" in warning
    assert sides(json.loads((tmp_path / "log").read_text())["rois"][0]) == POSE["bbox"]


def test_a_claimed_size_costs_nothing(tmp_path):
    side = 16384
    path = coco_file(
        tmp_path, {"segmentation": [[0, 0, side, 0, side, side, 0, side]]}, size=(side, side)
    )
    with pytest.raises(RuntimeError, match="16384x16384"):
        write(path, "")
    (sample,) = run(f"{FRAME} ! regionattach location={path} on-other-size=scale").samples
    mask = sample.get_buffer().get_custom_meta("VisionOpsMask").get_structure()
    assert mask.get_value("data").get_data() == b"\1" * 5000


@pytest.mark.parametrize("form", ["coco", "coco-results"])
def test_detections_are_scored_against_their_data_set(tmp_path, form):
    images = [{"id": i, "file_name": f"{name}.png"} for i, name in ((900, "b"), (42, "a"))]
    box = {"bbox": [10, 10, 20, 15], "area": 300, "iscrowd": 0, "category_id": 18}
    truth = coco_file(
        tmp_path, box, images=images, categories=[PERSON, {"id": 18, "name": "dog"}], info={}
    )
    (tmp_path / "found.csv").write_text("filename,x,y,w,h,label,score\na.png,10,10,20,15,dog,0.9\n")
    line = (
        f"{pictures(tmp_path, 'a', 'b')} ! regionattach location={tmp_path}/found.csv"
        f" ! regionlog format={form} ids-location={truth} location={tmp_path}/out.json"
    )
    assert run(line).warnings == []
    made = json.loads((tmp_path / "out.json").read_text())
    data_set = COCO(truth)
    results = data_set.loadRes(
        made["annotations"] if form == "coco" else str(tmp_path / "out.json")
    )
    scorer = COCOeval(data_set, results, "bbox")
    scorer.evaluate()
    scorer.accumulate()
    scorer.summarize()
    assert scorer.stats[0] == pytest.approx(1)

    Image.new("RGB", (100, 50)).save(tmp_path / "images/c.png")
    with pytest.raises(RuntimeError, match="has no image for the frame c"):
        run(line)


def test_an_instance_mask_without_boxes(tmp_path):
    ids = np.zeros((50, 100), np.uint8)
    ids[5:15, 10:30], ids[20:22, 50:99], ids[40, 3] = 1, 7, 7
    (tmp_path / "masks").mkdir()
    Image.fromarray(ids).save(tmp_path / "masks/a.png")
    line = (
        f"foldersrc location={tmp_path}/masks ! labeldec ! m.mask {pictures(tmp_path, 'a')}"
        f" ! maskattach name=m kind=instance ! regionlog format=coco location={tmp_path}/out.json"
    )
    assert run(line).warnings == []
    made = json.loads((tmp_path / "out.json").read_text())["annotations"]
    assert [annotation["bbox"] for annotation in made] == [[10, 5, 20, 10], [3, 20, 96, 21]]
    for annotation, instance in zip(made, (1, 7), strict=True):
        assert (rle.decode(annotation["segmentation"]) == (ids == instance)).all()


def test_the_masks_of_crops_return_to_their_places(tmp_path):
    polygons = [[20, 10, 60, 12, 30, 40], [70, 30, 100, 30, 100, 50], [0, 0, 9, 0, 0, 9]]
    path = coco_file(tmp_path, *({"segmentation": [polygon]} for polygon in polygons))
    crops = "regionresize per-region=true width=360 height=180"
    made = convert(tmp_path, path, "format=coco coordinates=source", crops)["annotations"]
    for annotation, expected in zip(made, rle.frPyObjects(polygons, 50, 100), strict=True):
        assert annotation["segmentation"]["counts"] == expected["counts"].decode()


def test_json_lines_read_back(tmp_path):
    crowd = {"iscrowd": 1, "segmentation": {"size": [50, 100], "counts": [60, 20, 4920]}}
    shapes = (
        POSE | {"segmentation": [[10, 10, 30, 10, 20, 25]]},
        {"poly": [40, 10, 70, 20, 67, 29, 37, 19]},
    )
    path = coco_file(tmp_path, *shapes, crowd)
    first = logged(tmp_path, f"regionattach location={path}")
    copy = (tmp_path / "log.jsonl").rename(tmp_path / "first.jsonl")
    assert logged(tmp_path, f"regionattach location={copy}") == first
    flipped = [
        logged(tmp_path, f"regionattach location={each} ! affinewarp flip=horizontal")
        for each in (path, copy)
    ]
    assert flipped[0] == flipped[1] and flipped[0][0][0]["keypoints"][6:] == [75, 20, 1]


def test_json_lines_keep_their_unknown_fields(tmp_path):
    box = {"x": 1, "y": 2, "w": 3, "h": 4, "colour": {"name": "red"}}
    (tmp_path / "in.jsonl").write_text(json.dumps({"frame": 0, "camera": 3, "rois": [box]}) + "\n")
    made = convert(tmp_path, tmp_path / "in.jsonl", "", TURN)
    assert made["rois"] == [box | {"x": 96, "y": 44}] and made["camera"] == 3


@pytest.mark.parametrize("form", ["csv", "mot", "yolo", "voc"])
def test_what_an_output_cannot_hold_draws_one_warning(tmp_path, form):
    path = coco_file(tmp_path, POSE, {"segmentation": [[1, 1, 9, 1, 9, 9]]}, TURNED_BY_CVAT)
    (warning,) = write(path, f"format={form} location={tmp_path}/out")
    assert all(
        lost in warning for lost in ("keypoints", "polygons", "oriented boxes", '"attributes"')
    )
    assert write(path, f"format={form} shapes=drop location={tmp_path}/quiet") == []


def test_positions_in_an_unknown_field_draw_a_warning(tmp_path):
    path = coco_file(tmp_path, POSE | {"face_box": [12, 12, 4, 4]})
    assert write(path, f"format=coco location={tmp_path}/out.json") == []
    (warning,) = write(path, f"format=coco location={tmp_path}/out.json", TURN)
    assert '"face_box" seems to hold positions' in warning


def yolo_of(tmp_path, path):
    write(path, f"format=yolo shapes=keep location={tmp_path}/labels")
    rows = (tmp_path / "labels/000000.txt").read_text().splitlines()
    described = yaml.safe_load((tmp_path / "labels/data.yaml").read_text())
    return [[float(cell) for cell in row.split()] for row in rows], described


def test_coco_poses_as_yolo(tmp_path):
    rows, described = yolo_of(tmp_path, coco_file(tmp_path, {"bbox": [0, 0, 50, 50]}, POSE))
    assert rows == [
        [0, 0.25, 0.5, 0.5, 1] + [0] * 9,
        [0, 0.2, 0.35, 0.2, 0.3, 0.15, 0.3, 2, 0.25, 0.4, 1, 0, 0, 0],
    ]
    assert described == {
        "train": "../images",
        "val": "../images",
        "task": "pose",
        "names": {0: "person"},
        "kpt_shape": [3, 3],
        "flip_idx": [0, 2, 1],
        "kpt_names": {0: PERSON["keypoints"]},
    }


@pytest.mark.parametrize(
    "name, text, ending",
    [
        ("in.txt", "0 0.2 0.4 0.2 0.4 5\n0 0.2 0.4 0.2 0.4 17\n", [5]),
        ("in.csv", "x,y,w,h,label,id,score\n10,10,20,20,0,5,0.5\n", [0.5, 5]),
        ("in.csv", "x,y,w,h,label,id\n10,10,20,20,0,5\n", []),
    ],
)
def test_only_predictions_get_tracks_in_yolo(tmp_path, name, text, ending):
    (tmp_path / name).write_text(text)
    rows, _ = yolo_of(tmp_path, tmp_path / name)
    assert rows[0] == [0, 0.2, 0.4, 0.2, 0.4, *ending]


def test_yolo_polygons_without_keep_draw_a_warning(tmp_path):
    (tmp_path / "in.txt").write_text("0 0.1 0.2 0.3 0.2 0.2 0.6\n")
    (warning,) = write(tmp_path / "in.txt", f"format=yolo location={tmp_path}/labels", TURN)
    assert "leaves out: polygons. Set shapes=keep" in warning
    assert (tmp_path / "labels/000000.txt").read_text() == "0 0.8 0.6 0.2 0.4\n"


def test_an_object_in_pieces_is_one_yolo_polygon(tmp_path):
    pieces = [[10, 10, 30, 10, 30, 20], [60, 30, 50, 10, 90, 10], [20, 40, 40, 40, 30, 48]]
    (row,), _ = yolo_of(tmp_path, coco_file(tmp_path, {"segmentation": pieces}))
    polygon = (points_of(row[1:]) * [100, 50]).round(4).ravel().tolist()
    assert rle.frPyObjects([polygon], 50, 100)[0] == rle.merge(rle.frPyObjects(pieces, 50, 100))


def test_a_mask_with_pieces_and_holes_is_one_yolo_polygon(tmp_path):
    pixels = np.asfortranarray(np.random.default_rng(0).random((50, 100)) < 0.6, np.uint8)
    mask = {"size": [50, 100], "counts": rle.encode(pixels)["counts"].decode()}
    (row,), _ = yolo_of(tmp_path, coco_file(tmp_path, {"segmentation": mask}))
    polygon = (points_of(row[1:]) * [100, 50]).round(4).ravel().tolist()
    assert (rle.decode(rle.frPyObjects([polygon], 50, 100)[0]) == pixels).all()


def test_an_oriented_box_over_the_edge_stays_usable_in_yolo(tmp_path):
    (row,), described = yolo_of(
        tmp_path, coco_file(tmp_path, {"poly": [-40, -40, 30, 30, 26, 34, -44, -36]})
    )
    assert described["task"] == "obb"
    assert points_of(row[1:]) * [100, 50] == pytest.approx(points_of([0, 0, 30, 30, 26, 34, 0, 4]))


VOC = """<annotation><folder>VOC2012</folder><filename>a.jpg</filename>
<source><database>A &amp; B</database></source>
<size><width>100</width><height>50</height><depth>1</depth></size>
<object><name>dog</name><pose>Left</pose><difficult>1</difficult>
  <bndbox><xmin>10</xmin><ymin>10</ymin><xmax>30</xmax><ymax>25</ymax></bndbox>
  <polygon><x1>10</x1><y1>10</y1><x2>30</x2><y2>10</y2><x3>20</x3><y3>25</y3></polygon></object>
<object><name>ship</name><actions><sailing kind="fast">1</sailing></actions>
  <robndbox><cx>40</cx><cy>25</cy><w>40</w><h>10</h><angle>1.5707963</angle></robndbox></object>
</annotation>"""


def test_voc_keeps_its_shapes_and_fields(tmp_path):
    (tmp_path / "a.xml").write_text(VOC)
    assert write(tmp_path / "a.xml", f"format=voc shapes=keep location={tmp_path}/out", TURN) == []
    made = ET.parse(tmp_path / "out/000000.xml")
    dog, ship = made.findall("object")

    def numbers(element):
        return [float(child.text) for child in element]

    assert [made.findtext(key) for key in ("folder", "source/database", "size/depth")] == [
        "VOC2012",
        "A & B",
        "1",
    ]
    assert [dog.findtext(key) for key in ("name", "pose", "difficult")] == ["dog", "Left", "1"]
    assert numbers(dog.find("bndbox")) == [70, 25, 90, 40]
    assert numbers(dog.find("polygon")) == [90, 40, 70, 40, 80, 25]
    assert numbers(ship.find("robndbox")) == pytest.approx([60, 25, 40, 10, 1.5 * np.pi])
    assert numbers(ship.find("bndbox")) == [55, 5, 65, 45]
    assert ship.find("actions/sailing").attrib == {"kind": "fast"}

    (warning,) = write(tmp_path / "a.xml", f"format=coco shapes=keep location={tmp_path}/out.json")
    assert '"difficult"' in warning


@pytest.mark.parametrize("shapes", ["auto", "keep", "drop"])
def test_yaml_location_is_written_whatever_shapes_says(tmp_path, shapes):
    (tmp_path / "boxes.csv").write_text("x,y,w,h,label\n1,1,4,4,cat\n")
    run(
        f"videotestsrc num-buffers=1 ! regionattach location={tmp_path}/boxes.csv ! regionlog "
        f"format=yolo shapes={shapes} location={tmp_path}/labels yaml-location={tmp_path}/set.yaml"
    )
    written = (tmp_path / "set.yaml").read_text()
    assert 'train: "images"' in written and 'task: detect\nnames:\n  0: "cat"\n' in written


def test_yaml_location_needs_yolo(tmp_path):
    log = f"regionlog format=coco location={tmp_path}/set.json yaml-location={tmp_path}/set.yaml"
    assert "Set format=yolo" in launch(f"videotestsrc num-buffers=1 ! {log} ! fakesink").stderr
