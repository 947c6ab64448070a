# SPDX-License-Identifier: LGPL-2.1-or-later
"""What CVAT, labelme, Roboflow, VOC, MOTChallenge and other tools write."""

import base64
import io
import json
from pathlib import Path

import numpy as np
import pytest
from attaching import lines, pictures, read, save, video
from PIL import Image
from pipeline import run

pytestmark = pytest.mark.usefixtures("in_tmp_path")

PATCH = np.array([[0, 1, 1], [1, 1, 0]], bool)


def instances(location):
    line = f"{video()} ! regionattach location={location} ! maskextract kind=instance"
    return run(line).frames[0][0]


def cvat(*groups, meta=""):
    head = f'<?xml version="1.0"?>\n<annotations><version>1.1</version><meta>{meta}</meta>\n'
    save({"task/annotations.xml": head + "\n".join(groups) + "</annotations>"})
    return "task/annotations.xml"


def cvat_image(shapes, name="a.jpg", number=0):
    return f'<image id="{number}" name="{name}" width="100" height="50">{shapes}</image>'


CVAT_BOX = 'xtl="30" ytl="20" xbr="70" ybr="30"'
CUBOID = " ".join(
    f'x{corner}{face}="{10 * face + 20 * (corner[1] == "r")}" '
    f'y{corner}{face}="{5 * face + 10 * (corner[0] == "b")}"'
    for face in (1, 2)
    for corner in ("tl", "bl", "tr", "br")
)
CVAT_MASK = '<mask label="a" rle="1, 4, 1" left="10" top="20" width="3" height="2"/>'
CVAT_SKELETON = """<skeleton label="a">
  <points label="foot" outside="0" occluded="1" points="25,20"/>
  <points label="hand" outside="1" occluded="0" points="90,40"/>
  <points label="head" outside="0" occluded="0" points="15,15"/></skeleton>"""


@pytest.mark.parametrize(
    ("shape", "box"),
    [
        (f'<box label="a" {CVAT_BOX}><attribute name="x">1</attribute></box>', (30, 20, 40, 10)),
        (f'<box label="a" {CVAT_BOX} rotation="90.00"/>', (45, 5, 10, 40)),
        ('<polygon label="a" points="1,2;11,2;11,7.5"/>', (1, 2, 10, 5.5)),
        ('<polyline label="a" points="1,2;11,7"/>', (1, 2, 10, 5)),
        ('<points label="a" points="1,2;11,7"/>', (1, 2, 10, 5)),
        ('<ellipse label="a" cx="50" cy="25" rx="20" ry="5" rotation="90"/>', (45, 5, 10, 40)),
        (f'<cuboid label="a" {CUBOID}/>', (10, 5, 30, 15)),
        (CVAT_MASK, (10, 20, 3, 2)),
        (CVAT_SKELETON, (15, 15, 10, 5)),
    ],
)
def test_cvats_shapes(shape, box):
    cvat(cvat_image('<tag label="day"/>', "b.jpg"), cvat_image(shape, "a.jpg", 1))
    assert read("task", pictures("a", "b")).values(*"xywh", "label") == [[(*box, "a")], []]


def test_cvats_mask_has_its_pixels():
    expected = np.zeros((50, 100))
    expected[20:22, 10:13] = PATCH
    np.testing.assert_array_equal(instances(cvat(cvat_image(CVAT_MASK))), expected)


def cvat_track(*shapes, task=1):
    boxes = "".join(f'<box frame="{n}" outside="{out}" {CVAT_BOX}/>' for n, out in shapes)
    return f'<track id="7" label="car" task_id="{task}">{boxes}</track>'


def test_cvats_tracks():
    car = [(30, "car", 7)]
    path = cvat(cvat_track((1, 0), (2, 1), (4, 0)))
    assert read(path, video(5)).values("x", "label", "id") == [[], car, [], [], car]
    read(cvat(cvat_track((0, 0), (3, 0))), warns="no shapes after frame 0 until frame 3")
    size = "<task><original_size><width>200</width><height>100</height></original_size></task>"
    path = cvat(cvat_track((0, 0)), meta=size)
    assert read(path, options="on-other-size=scale").boxes == [[(15, 10, 20, 5)]]


@pytest.mark.parametrize(
    ("groups", "cause"),
    [
        ([cvat_image('<box xtl="a"/>')], "line 3: <box> must have a number in its attribute xtl"),
        ([cvat_image('<polygon points="1,2;3"/>')], "must have points"),
        ([cvat_image("<blob/>")], "not one of CVAT's shapes"),
        ([cvat_image(CVAT_MASK.replace("1, 4", "1, 5"))], "rle is damaged"),
        ([cvat_image(CVAT_MASK.replace('"3"', '"30000"'))], "does not lie on the picture"),
        ([cvat_track(), cvat_track(task=2)], "several videos"),
    ],
)
def test_cvats_errors(groups, cause):
    with pytest.raises(RuntimeError, match=cause):
        read(cvat(*groups))


def drawn(kind, *points, label="a", group=None, **more):
    fields = {"label": label, "points": points, "group_id": group, "shape_type": kind}
    return {**fields, "flags": {}, "description": "", "mask": None, **more}


def labelme(*shapes, name="a"):
    picture = {"imagePath": f"..\\x\\{name}.jpg", "imageWidth": 100, "imageHeight": 50}
    save({f"drawn/{name}.json": {"version": "5.5", "shapes": shapes, "imageData": None, **picture}})
    return f"drawn/{name}.json"


def labelme_mask():
    file = io.BytesIO()
    Image.fromarray(PATCH.astype(np.uint8)).save(file, "png")
    return drawn("mask", [10, 20], [12, 21], mask=base64.b64encode(file.getvalue()).decode())


@pytest.mark.parametrize(
    ("shape", "box"),
    [
        (drawn("rectangle", [70, 20], [30, 30]), (30, 20, 40, 10)),
        (drawn("polygon", [1, 2], [11, 2], [11, 7.5]), (1, 2, 10, 5.5)),
        (drawn(None, [1, 2], [11, 2], [11, 7.5]), (1, 2, 10, 5.5)),
        (drawn("circle", [50, 25], [53, 29]), (45, 20, 10, 10)),
        (drawn("line", [1, 2], [11, 7]), (1, 2, 10, 5)),
        (drawn("linestrip", [1, 2], [5, 9], [11, 7]), (1, 2, 10, 7)),
        (drawn("points", [1, 2], [11, 7]), (1, 2, 10, 5)),
        (drawn("point", [3, 4]), (3, 4, 0, 0)),
        (drawn("oriented_rectangle", [10, 0], [20, 10], [15, 15], [5, 5]), (5, 0, 15, 15)),
        (labelme_mask(), (10, 20, 3, 2)),
    ],
)
def test_labelmes_shapes(shape, box):
    assert read(labelme(shape)).values(*"xywh", "label") == [[(*box, "a")]]
    labelme(name="b")
    save({"drawn/labels.txt": "__ignore__\n_background_\na\n"})
    assert read("drawn", pictures("a", "b")).boxes == [[box], []]


def test_labelmes_mask_has_its_pixels():
    expected = np.zeros((50, 100))
    expected[20:22, 10:13] = PATCH
    np.testing.assert_array_equal(instances(labelme(labelme_mask())), expected)


def test_labelmes_groups_are_one_object():
    path = labelme(
        drawn("point", [2, 2], label="nose", group=3),
        drawn("polygon", [0, 0], [10, 0], [10, 10], [0, 10], group=3),
        drawn("polygon", [20, 0], [30, 0], [30, 10], [20, 10], group=3),
        drawn("rectangle", [0, 0], [5, 5], label="b", group=3),
    )
    assert read(path).values("w", "label", "id") == [[(30, "a", 3), (5, "b", 3)]]
    assert np.count_nonzero(instances(path)) == 200


def test_labelmes_errors():
    with pytest.raises(RuntimeError, match='shape 1: labelme has no "circle" of 1 points'):
        read(labelme(drawn("circle", [1, 2])))
    save({"drawn/a.json": {"images": [], "annotations": []}})
    with pytest.raises(RuntimeError, match="name the file itself"):
        read("drawn")


def voc(inside):
    save({"voc/a.xml": f"<annotation><object><name>a</name>{inside}</object></annotation>"})
    return "voc"


def tags(**values):
    return "".join(f"<{name}>{value}</{name}>" for name, value in values.items())


def test_voc_and_mot_may_count_from_1():
    save({"gt.txt": "1,1,1,1,100,50,1,1,1\n"})
    for path in ("gt.txt", voc(tags(bndbox=tags(xmin=1, ymin=1, xmax=100, ymax=50)))):
        assert read(path, options="origin=1").boxes == [[(0, 0, 100, 50)]]
    assert read("gt.txt").boxes == [[(1, 1, 100, 50)]]
    assert read("voc").boxes == [[(1, 1, 99, 49)]]


def test_what_other_tools_add_to_voc():
    box = tags(bndbox=tags(xmin=30, ymin=20, xmax=70, ymax=30))
    added = [tags(name="rotation", value="90.0"), tags(name="track_id", value=4)]
    path = voc(box + tags(attributes="".join(tags(attribute=each) for each in added)))
    assert read(path).values(*"xywh", "label", "id") == [[(45, 5, 10, 40, "a", 4)]]
    path = voc(tags(robndbox=tags(cx=50, cy=25, w=40, h=10, angle=np.pi / 2)))
    assert read(path).boxes == [[(45, 5, 10, 40)]]
    path = voc(box + tags(polygon=tags(x1=30, y1=20, x2=70, y2=20, x3=70, y3=30, x4=50, y4=30)))
    assert np.count_nonzero(instances(path)) == 300


@pytest.mark.parametrize(
    ("name", "row", "label", "confidence"),
    [
        ("gt.txt", "1,3,1,2,3,4,0,7,0.5", "7", 0),
        ("dancetrack.txt", "1,3,1,2,3,4,1,1,1", "1", 1),
        ("mot15.txt", "1,3,1,2,3,4,1,4,5.5,0", None, 1),
        ("results.txt", "1,3,1,2,3,4,0.5,-1,-1,-1", None, 0.5),
        ("uav0000013_00000_v.txt", "1,3,1,2,3,4,1,4,0,1", "4", 1),
        ("M0101_gt_whole.txt", "1,3,1,2,3,4,1,1,2", "2", None),
    ],
)
def test_mot_and_its_relatives(name, row, label, confidence):
    save({name: row + "\n"})
    got = read(name).values(*"xywh", "id", "label", "confidence")
    assert got == [[(1, 2, 3, 4, 3, label, confidence)]]


@pytest.mark.parametrize("location", ["sequence", "sequence/gt/gt.txt"])
def test_a_mot_sequence_has_names_and_a_size(location):
    save({"sequence/gt/gt.txt": "1,1,2,2,4,4,1,2,1\n", "sequence/gt/labels.txt": "cat\ndog\n"})
    assert read(location).only("label") == ["dog"]
    save({"sequence/seqinfo.ini": "[Sequence]\nname=x\nimWidth=200\nimHeight=100\n"})
    read(location, warns="a picture of 200x100")
    assert read(location, options="on-other-size=scale").boxes == [[(1, 1, 2, 2)]]


@pytest.mark.parametrize("location", ["annotations", "annotations/a.txt"])
def test_visdrones_pictures(location):
    save({"annotations/a.txt": "1,2,30,40,1,4,0,1\n5,6,7,8,0,0,0,0,\n"})
    got = read(location, pictures("a")).values(*"xywh", "label", "confidence")
    assert got == [[(1, 2, 30, 40, "4", 1), (5, 6, 7, 8, "0", 0)]]


CREATE_ML = {"label": "cat", "coordinates": {"x": 25, "y": 30, "width": 30, "height": 20}}


@pytest.mark.parametrize(
    "files",
    [
        {
            "_annotations.csv": "filename,width,height,class,xmin,ymin,xmax,ymax\n\n"
            "b.jpg,100,50,cat,10,20,40,40\n"
        },
        {"_annotations.csv": "b.jpg,10,20,40,40,cat\n"},
        {"_annotations.txt": "a.jpg\nb.jpg 10,20,40,40,1\n", "_classes.txt": "dog\ncat\n"},
        {"_annotations.createml.json": [{"image": "b.jpg", "annotations": [CREATE_ML]}]},
        {"b.txt": "1 .25 .6 .3 .4", "_darknet.labels": "dog\ncat\n"},
    ],
)
def test_roboflows_exports(files):
    save({f"train/{name}": content for name, content in files.items()})
    got = read("train", pictures("a", "b", folder="train"))
    assert got.values(*"xywh", "label") == [[], [(10, 20, 30, 20, "cat")]]


CORNERS = {"x1": 10, "y1": 20, "x2": 40, "y2": 40}


@pytest.mark.parametrize(
    "text",
    [
        json.dumps([{"name": "cat", "class": 15, "box": CORNERS, "segments": {"x": [], "y": []}}]),
        json.dumps([{"name": "cat", "box": {**CORNERS, "x3": 40, "y3": 20, "x4": 10, "y4": 40}}]),
        lines({"file_name": "a.png", "objects": {"bbox": [[10, 20, 30, 20]], "category": ["cat"]}}),
        lines({"file_name": "a.png", "boxes": [[10, 20, 30, 20]], "labels": ["cat"]}),
        lines({"annotations": [{"bbox": [10, 20, 40, 40], "bbox_mode": 0, "category_id": "cat"}]}),
    ],
)
def test_json_of_other_tools(text):
    save({"boxes.json": text})
    assert read("boxes.json", pictures("a")).values(*"xywh", "label") == [[(10, 20, 30, 20, "cat")]]


def test_the_header_decides_the_separator():
    save({"boxes.csv": "x,y,w,h,label\n1,2,3,4,car|truck\n1,2,3,4,a|b\n"})
    assert read("boxes.csv").only("label") == ["car|truck", "a|b"]


def test_stray_quotes_swallow_no_row():
    save({"boxes.csv": 'x,y,w,h,label\n1,2,3,4,"a\n1,2,3,4,b"\n'})
    with pytest.raises(RuntimeError, match="line 2: a quote opens here"):
        read("boxes.csv")


def test_a_quote_that_is_never_closed_draws_a_warning():
    save({"boxes.csv": 'x,y,w,h,label\n1,2,3,4,"car\n1,2,3,5,b\n1,2,3,6,"c\n'})
    assert read("boxes.csv", warns="line 2: a quote opens").only("label") == ['"car', "b", '"c']


@pytest.mark.parametrize("comment", ["# made in 2020, 1, 2", "// mine\n", "/* two\nlines */"])
def test_comments_above_json(comment):
    data_set = '{"images": [{"id": 1}], "annotations": [{"image_id": 1, "bbox": [1, 2, 3, 4]}]}'
    save({"set.json": f"{comment}\n{data_set}"})
    assert read("set.json").boxes == [[(1, 2, 3, 4)]]


def test_a_visdrone_picture_that_lacks_its_last_values():
    save({"emptied.txt": "1,20,30,10,1,4,0,\n", "removed.txt": "1,20,30,10,1,4,0\n"})
    assert read("emptied.txt").values(*"xywh", "label") == [[(1, 20, 30, 10, "4")]]
    read("removed.txt", warns="format=visdrone")
    assert read("removed.txt", options="format=mot").boxes == [[(30, 10, 1, 4)]]


@pytest.mark.parametrize(
    ("text", "lost", "kept"),
    [
        ("1,7,10,20,30,10,1,1,0.5\n", '"visibility"', '"visibility":0.5'),
        ("0 .3 .3 .7 .3 .7 .7 .5 .6 .3 .7\n", "polygons", '"segmentation":'),
    ],
)
def test_the_default_log_tells_once_what_it_leaves_out(text, lost, kept):
    save({"a.txt": text})
    line = f"{video(3)} ! regionattach location=a.txt ! regionlog location=log.jsonl"
    (warning,) = run(line).warnings
    assert lost in warning
    assert not run(f"{line} shapes=drop").warnings and not run(f"{line} shapes=keep").warnings
    assert kept in Path("log.jsonl").read_text()


def test_a_stray_byte_draws_a_warning():
    Path("boxes.csv").write_bytes("x,y,w,h,label\n1,2,3,4,café\n".encode() + b"1,2,3,4,\xe9\n")
    read("boxes.csv", warns="line 3: it is not valid UTF-8, so the whole file is read as Windows")


MAPILLARY = [
    {"name": "background", "readable": "Back", "color": [0, 0, 0], "evaluate": True},
    {"name": "weed", "readable": "Weed", "color": [250, 50, 83], "evaluate": True},
    {"name": "void--unlabeled", "color": [1, 2, 3], "evaluate": False},
]


@pytest.mark.parametrize(
    ("name", "table", "counted"),
    [
        (
            "labelmap.txt",
            "# label:color_rgb:parts:actions\nbackground:0,0,0::\nweed:250,50,83::\n"
            "big crop:1,2,3:leaf,stem:\n",
            3,
        ),
        ("config.json", {"labels": MAPILLARY, "version": 1.1}, 2),
    ],
)
def test_class_tables_give_names_and_colours(name, table, counted):
    save({name: table, "boxes.csv": "x,y,w,h,label\n1,2,3,4,1\n"})
    assert read("boxes.csv", options=f"classes-location={name}").only("label") == ["weed"]
    Image.fromarray(np.uint8([[[250, 50, 83], [0, 0, 0], [1, 2, 3]]])).save("mask.png")
    decode = f"foldersrc location=mask.png ! labeldec classes-location={name}"
    assert run(decode).frames[0][0].tolist() == [[1, 0, 2]]
    score = f"segconfmat name=m classes-location={name} location=report.json"
    run(f"{decode} ! tee name=t ! queue ! m.pred t. ! queue ! m.truth {score}")
    assert np.sum(json.loads(Path("report.json").read_text())["matrix"]) == counted


def test_keypoints_are_placed_by_their_names():
    labels = "".join(tags(label=tags(name=name, parent="a")) for name in ("head", "hand", "foot"))
    path = cvat(cvat_image(CVAT_SKELETON), meta=tags(task=tags(labels=labels)))
    assert read(path).only("keypoints") == [[15, 15, 2, 0, 0, 0, 25, 20, 1]]
    path = labelme(
        *(drawn("rectangle", [0, 0], [50, 50], group=group) for group in (1, 2)),
        drawn("point", [1, 2], label="nose", group=1),
        drawn("point", [3, 4], label="tail", group=2),
        drawn("point", [5, 6], label="nose", group=2),
    )
    assert read(path).only("keypoints") == [[1, 2, 2], [5, 6, 2, 3, 4, 2]]


def test_ultralytics_json_has_shapes():
    shapes = {
        "segments": {"x": [10, 40, 40], "y": [20, 20, 40]},
        "keypoints": {"x": [15], "y": [25], "visible": [0.5]},
    }
    save({"boxes.json": [{"name": "cat", "box": CORNERS, "track_id": 4, **shapes}]})
    got = read("boxes.json").values("id", "segmentation", "keypoints")
    assert got == [[(4, [[10, 20, 40, 20, 40, 40]], [15, 25, 0.5])]]


@pytest.mark.parametrize("ending", ["1,7,0.25", "1,4,0,2", "1,4.5,5.5,0", "0.5,-1,-1,-1"])
def test_mot_is_written_as_it_was_read(ending):
    save({"in.txt": f"1,3,1,1,100,50,{ending}\n"})
    log = "regionlog format=mot origin=1 shapes=keep location=out.txt"
    assert not run(f"{video()} ! regionattach location=in.txt origin=1 ! {log}").warnings
    assert Path("out.txt").read_text() == Path("in.txt").read_text()


def test_voc_is_written_as_it_was_read():
    box = tags(bndbox=tags(xmin=1, ymin=1, xmax=100, ymax=50))
    attach = f"regionattach location={voc(box + tags(difficult=1))} origin=1"
    run(f"{video()} ! {attach} ! regionlog format=voc origin=1 location=out")
    written = Path("out/000000.xml").read_text()
    assert box in written and tags(difficult=1) in written
