# SPDX-License-Identifier: LGPL-2.1-or-later
"""roisum's polygons, masks, occupancy and logs, against OpenCV and NumPy."""

import csv
import json
from datetime import UTC, datetime
from pathlib import Path

import cv2
import definitions as d
import numpy as np
import pytest
from attaching import save
from pipeline import Gst, feed, pack, playing, run, table, tensor_caps, video_caps
from pycocotools import mask as coco

pytestmark = pytest.mark.usefixtures("in_tmp_path")

WIDTH, HEIGHT = 67, 45
GREY = video_caps("GRAY8", WIDTH, HEIGHT)
TRIANGLE = [[2, 1], [60.3, 7], [20, 40.1]]
HEADER = "frame,pts,name,item,roi,label,id,x,y,w,h,area,channel,sum,mean,variance"


def inside(polygon, width=WIDTH, height=HEIGHT):
    corners = np.array(polygon, np.float32)
    tests = [
        [cv2.pointPolygonTest(corners, (x + 0.5, y + 0.5), False) for x in range(width)]
        for y in range(height)
    ]
    assert np.all(tests), "a centre on an edge is a tie"
    return np.array(tests) > 0


def text_of(*polygons):
    return '"' + ";".join(",".join(map(str, np.ravel(polygon))) for polygon in polygons) + '"'


def touched(mask, grid):
    samples = np.zeros(grid.shape, bool)
    rows, columns = np.nonzero(mask)
    samples[rows // grid.step[1], columns // grid.step[0]] = True
    return samples


def results_of(line, caps=GREY):
    done = run(line, [d.noise_frame(caps)], caps)
    assert not done.warnings
    return done.messages[0]


def areas(results):
    return table(results, "areas", np.int32).tolist()


def logged(path="log.jsonl"):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def csv_rows(path="log.csv"):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


@pytest.mark.parametrize("video_format", ["GRAY8", "BGR", "xRGB", "I420", "YUY2", "P010_10LE"])
def test_polygons_that_cross_themselves_and_the_edge(video_format):
    caps = video_caps(video_format, WIDTH, HEIGHT)
    generator = np.random.default_rng(1)
    polygons = [generator.uniform(-15, 75, (n, 2)).astype(np.float32) for n in (3, 4, 5, 9, 30)]
    masks = [np.pad(np.ones((4, 5), bool), ((3, 38), (1, 61))), *map(inside, polygons)]
    line = f"roisum rois=1,3,5,4 polygons={text_of(*polygons)}"
    results, frame = results_of(f"{line} variance=true", caps), d.noise_frame(caps)
    assert areas(results) == [mask.sum() for mask in masks]
    bounds = [cv2.boundingRect(np.uint8(mask)) for mask in masks]
    assert table(results, "boxes", np.int32).tolist() == np.ravel(bounds).tolist()
    planes = list(zip(frame, d.grids(caps), strict=True))
    parts = [plane[touched(mask, grid)] for mask in masks for plane, grid in planes]
    assert table(results, "sums").tolist() == [part.sum() for part in parts]
    assert table(results, "means") == pytest.approx([part.mean() for part in parts], rel=1e-12)
    assert table(results, "variances") == pytest.approx([part.var() for part in parts], rel=1e-9)


@pytest.mark.parametrize("layout", ["chw", "hwc"])
@pytest.mark.parametrize("dtype", ["float32", "int16"])
def test_a_polygon_on_a_batch_of_tensors(dtype, layout):
    nchw = d.noise_tensor((2, 5, HEIGHT, WIDTH), dtype)
    tensor = d.to_layout(nchw, layout)
    line = f"roisum polygons={text_of(TRIANGLE)} variance=true"
    (results,) = run(line, [tensor], tensor_caps(tensor, layout)).messages
    values = nchw[..., inside(TRIANGLE)].astype(float)
    assert table(results, "sums") == pytest.approx(values.sum(-1).ravel(), abs=1e-6)
    assert table(results, "variances") == pytest.approx(values.var(-1).ravel(), rel=1e-9)


def test_centres_on_an_edge_belong_to_one_zone():
    corners = [[0.5, 0.5], [20.5, 0.5], [20.5, 20.5], [0.5, 20.5]]
    halves = corners[:3], [corners[0], *corners[:1:-1]]
    results = results_of(f"roisum rois=0.5,0.5,20,20 polygons={text_of(corners, *halves)}")
    box, square, upper, lower = table(results, "sums")
    assert box == square == upper + lower and areas(results) == [400, 400, 210, 190]


FLAT = np.ravel(TRIANGLE).tolist()
ZONE_FILES = {
    "pairs.json": [{"name": "door", "polygon": TRIANGLE}, [1, 2, 3, 4]],
    "flat.json": {"zones": [{"label": "door", "points": FLAT}, {"bbox": [1, 2, 3, 4]}]},
    "objects.json": [
        {"zone": "door", "polygon": [{"x": x, "y": y} for x, y in TRIANGLE]},
        [[1, 2], [4, 2], [4, 6], [1, 6]],
    ],
    "shares.json": [
        {"name": "door", "polygon": np.divide(TRIANGLE, (WIDTH, HEIGHT)).tolist()},
        np.divide([1, 2, 3, 4], (WIDTH, HEIGHT) * 2).tolist(),
    ],
    "labelme.json": {
        "shapes": [
            {"label": "door", "points": TRIANGLE, "shape_type": "polygon"},
            {"label": "", "points": [[4, 6], [1, 2]], "shape_type": "rectangle"},
        ]
    },
    "larger-labelme.json": {
        "shapes": [
            {"label": "door", "points": np.multiply(TRIANGLE, 2).tolist()},
            {"label": "", "points": [[8, 12], [2, 4]], "shape_type": "rectangle"},
        ],
        "imageWidth": 2 * WIDTH,
        "imageHeight": 2 * HEIGHT,
    },
    "contours.json": [{"name": "door", "polygon": [[point] for point in TRIANGLE]}, [1, 2, 3, 4]],
    "quoted.csv": f'name,polygon\ndoor,"{TRIANGLE}"\n,"1,2,4,2,4,6,1,6"\n',
    "mixed.csv": "# Zones\nlabel;x;y;w;h;polygon\ndoor;;;;;2 1 60.3 7 20 40.1\n;1;2;3;4;\n",
    "titled.csv": "Zones of the hall\n\nlabel,points\ndoor,2 1 60.3 7 20 40.1\n,1 2 4 2 4 6 1 6\n",
}


@pytest.mark.parametrize("name", ZONE_FILES)
def test_zone_files(name):
    save({name: ZONE_FILES[name]})
    results = results_of(f"roisum rois-location={name}")
    assert areas(results) == [inside(TRIANGLE).sum(), 12]
    assert results.get_value("names") == ["door", ""]


def test_reference_size_overrides_the_size_in_a_file():
    save({"zones.json": ZONE_FILES["larger-labelme.json"]})
    results = results_of(f"roisum rois-location=zones.json reference-size={WIDTH}x{HEIGHT}")
    assert areas(results)[1] == 48


def test_columns_of_corners_are_not_taken_for_a_box():
    save({"zones.csv": "name,x1,y1,x2,y2,x3,y3,x4,y4\ndoor,1,1,30,2,30,30,0,30\n"})
    with pytest.raises(RuntimeError, match="one column named polygon"):
        results_of("roisum rois-location=zones.csv")


@pytest.mark.parametrize(
    ("properties", "words"),
    [
        ("grid=2x2 count-boxes=true", "every count was 0"),
        ("polygons=0.1,0.1,0.9,0.1,0.5,0.9", "reference-size=1x1"),
    ],
)
def test_results_that_say_nothing_draw_a_warning(properties, words):
    (warning,) = run(f"roisum {properties}", [d.noise_frame(GREY)] * 2, GREY).warnings
    assert words in warning


def test_points_beside_a_box_are_not_its_polygon():
    save({"a.json": [{"bbox": [1, 2, 3, 4], "points": FLAT}], "a.csv": "x,y,w,h,points\n1,2,3,4,9"})
    save({"b.csv": "Points\nx,y,w,h\n1,2,3,4", "c.csv": "1,2,3,4,polygon"})
    for name in ("a.json", "a.csv", "b.csv", "c.csv"):
        assert areas(results_of(f"roisum rois-location={name}")) == [12]


@pytest.mark.parametrize(
    ("options", "content", "words"),
    [
        ("polygons=0,0,9,9", "", "at least 3 points, but this one has 2"),
        ('polygons="0,0,9,0,9,9;0,0,9,0,9"', "", "polygon 2: the polygon has 5 numbers"),
        ("polygons=0,0,0,0,.1,.3,.3,.9", "", "lie on one line"),
        ("polygons=0,0,nan,0,9,9", "", '"nan" is not a number'),
        ("polygons=0,0,1e300,0,9,9", "", "past the limit"),
        ("rois-location=z", "name,polygon\na,0,0,9,0,9,9", "line 2.*put the polygon in quotes"),
        ("rois-location=z", "name,polygon\na,0 0 9 0 9 9\nb,", "line 3.*at least 3 points"),
        ("rois-location=z", "frame,polygon\n0,0 0 9 0 9 9\n1,0 0 9 0 9 9", "a different frame"),
        ("rois-location=z", [{"polygon": [[0, 0], [9], [9, 9]]}], "box 1.*list of points"),
        ("rois-location=z", [{"points": [[0, 0], [9, 9]], "shape_type": "circle"}], '"circle"'),
        ("rois=1,1,2,2 reference-size=1080p", "", "is not WIDTHxHEIGHT"),
        ("rois=1,1,2,2 reference-size=9x9 spatial-scale=2", "", "not both"),
        ("reference-size=9x9", "", "reference-size needs zones"),
        ("grid=2x2 shape=mask", "", "the frame's own objects"),
    ],
)
def test_mistakes_are_named(options, content, words):
    save({"z": content})
    with pytest.raises(RuntimeError, match=words):
        results_of(f"roisum {options}")


def test_a_polygon_outside_the_frame_is_empty_and_draws_a_warning():
    done = run("roisum polygons=100,0,120,0,110,9", [d.noise_frame(GREY)], GREY)
    assert areas(done.messages[0]) == [0] and np.isnan(table(done.messages[0], "means"))
    assert "wholly outside" in done.warnings[0]


def test_reference_size_follows_a_change_of_resolution():
    zones = f"rois=30,6,36,12 polygons={text_of(TRIANGLE)} reference-size={WIDTH}x{HEIGHT}"
    scales = [(2, 3), (1, 1)]
    with playing(f"appsrc name=in format=time ! roisum {zones} ! fakesink") as done:
        source = done.pipeline.get_by_name("in")
        for across, down in scales:
            caps = video_caps("GRAY8", WIDTH * across, HEIGHT * down)
            source.set_property("caps", Gst.Caps.from_string(caps))
            source.emit("push-buffer", pack(d.noise_frame(caps), caps))
        source.emit("end-of-stream")
        assert done.read_bus(60 * Gst.SECOND)
    assert not done.warnings
    for (across, down), results in zip(scales, done.messages, strict=True):
        mask = inside(np.multiply(TRIANGLE, (across, down)), WIDTH * across, HEIGHT * down)
        assert areas(results) == [36 * 12 * across * down, mask.sum()]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("masks", [True, False])
def test_each_object_is_summed_over_its_own_mask(masks):
    outlines = [TRIANGLE, [[10, 5.2], [50, 30], [5.1, 44]]]
    objects = [{"bbox": [0, 0, 60, 44], "segmentation": [np.ravel(o).tolist()]} for o in outlines]
    objects.append({"bbox": [1, 2, 3, 4]})
    save({"a.json": {"frame": 0, "rois": objects}})
    frame = d.noise_frame(GREY)
    done = run(f"regionattach location=a.json masks={masks} ! roisum shape=mask", [frame], GREY)
    painted = [coco.frPyObjects(o["segmentation"], HEIGHT, WIDTH)[0] for o in objects[:2]]
    want = [coco.decode(p) > 0 for p in painted] if masks else list(map(inside, outlines))
    assert (want[0] & want[1]).any()
    sums = [*(frame[0][mask].sum() for mask in want), frame[0][2:6, 1:4].sum()]
    assert table(done.messages[0], "sums").tolist() == sums
    assert len(done.warnings) == 1 and "box 3 of frame 0 has no mask" in done.warnings[0]


def class_rows(ids, masks):
    return [
        [0, zone, *pair]
        for zone, mask in enumerate(masks)
        for pair in zip(*np.unique(ids[mask], return_counts=True), strict=True)
    ]


@pytest.mark.parametrize(("video_format", "far_id"), [("GRAY8", 255), ("GRAY16_LE", 700)])
def test_class_areas_of_a_label_stream(video_format, far_id):
    ids = np.random.default_rng(0).choice([0, 11, far_id], (HEIGHT, 7)).repeat(10, 1)[:, :WIDTH]
    caps = video_caps(video_format, WIDTH, HEIGHT, ",labels=true")
    line = f"roisum polygons={text_of(TRIANGLE)} grid=1x1 class-areas=true dataset=cityscapes"
    done = run(f"{line} location=log.csv ! {line} location=log.jsonl", [[ids]], caps)
    want = class_rows(ids, [inside(TRIANGLE), np.ones(ids.shape, bool)])
    assert table(done.messages[0], "class-areas", np.int32).reshape(-1, 4).tolist() == want
    assert done.messages[0].get_value("class-names")[11] == "person" and not done.warnings
    assert logged()[0]["rois"][1]["classes"][1:] == [
        {"id": 11, "name": "person", "area": want[4][3]},
        {"id": far_id, "area": want[5][3]},
    ]
    rows = [row for row in csv_rows() if row["channel"] != "Y"]
    assert [row["channel"] for row in rows] == ["class:road", "class:person", f"class:{far_id}"] * 2
    assert [int(row["sum"]) for row in rows] == [row[3] for row in want]
    assert float(rows[4]["mean"]) == pytest.approx((ids == 11).mean(), abs=1e-6)


@pytest.mark.parametrize("size", [(WIDTH, HEIGHT), (20, 13), (150, 91)])
def test_class_areas_of_a_mask_of_any_size(size):
    ids = np.random.default_rng(0).integers(0, 3, size[::-1])
    with playing(
        "appsrc name=in format=time ! m.video appsrc name=ids format=time ! m.mask "
        f"maskattach name=m ! roisum polygons={text_of(TRIANGLE)} class-areas=true ! fakesink"
    ) as done:
        feed(done.pipeline.get_by_name("in"), [d.noise_frame(GREY)], GREY)
        feed(done.pipeline.get_by_name("ids"), [[ids]], video_caps("GRAY8", *size))
        assert done.read_bus(60 * Gst.SECOND)
    rows = (2 * np.arange(HEIGHT) + 1) * size[1] // (2 * HEIGHT)
    columns = (2 * np.arange(WIDTH) + 1) * size[0] // (2 * WIDTH)
    want = class_rows(ids[np.ix_(rows, columns)], [inside(TRIANGLE)])
    assert table(done.messages[0], "class-areas", np.int32).reshape(-1, 4).tolist() == want


def test_class_areas_without_classes_draw_one_warning():
    done = run("roisum grid=1x1 class-areas=true", [d.noise_frame(GREY)] * 2, GREY)
    assert len(done.warnings) == 1 and "has no class mask" in done.warnings[0]
    assert not done.messages[0].has_field("class-areas")


def test_boxes_count_where_they_stand():
    boxes = [
        "0,0,30,20,person",  # stands in the triangle
        "10,5,10,10,car",
        "12,8,8,8,person",
        "15,10,10,90,person",  # only leans over it, and stands on the frame's edge
        "50,20,9,9,",
        "200,0,9,9,car",  # outside the frame
    ]
    save({"boxes.csv": "frame,x,y,w,h,label\n" + "".join(f"0,{box}\n" for box in boxes)})
    line = f"roisum polygons={text_of(TRIANGLE)} grid=2x1 count-boxes=true location=log"
    line = f"regionattach location=boxes.csv ! {line}.jsonl ! {line}.csv"
    results = run(line, [d.noise_frame(GREY)] * 2, GREY).messages[0]
    first, second = ([(z["counts"], z["count"]) for z in frame["rois"]] for frame in logged())
    assert first == [({"car": 1, "person": 2}, 3), ({"car": 1, "person": 3}, 4), ({"": 1}, 1)]
    assert second == [({}, 0)] * 3
    assert results.get_value("box-labels") == ["", "car", "person"]
    counts = table(results, "box-counts", np.int32).reshape(-1, 3).tolist()
    assert counts == [[0, 1, 1], [0, 2, 2], [1, 1, 1], [1, 2, 3], [2, 0, 1]]
    rows = [(row["channel"], row["sum"]) for row in csv_rows() if row["roi"] == "0"]
    assert rows[1:4] == [("count:car", "1"), ("count:person", "2"), ("count", "3")]
    assert rows[5:] == [("count", "0")]


def test_logs_carry_the_source_and_the_time_and_can_be_thinned():
    frames = [pack(d.noise_frame(GREY), GREY) for _ in range(8)]
    for index, kind, seconds in ((0, "ntp", 3908988800), (3, "unix", 1700000001), (6, "ptp", 5)):
        reference = Gst.Caps.from_string(f"timestamp/x-{kind}")
        frames[index].add_reference_timestamp_meta(reference, seconds * Gst.SECOND + 250_000, 0)
    line = 'roisum grid=1x1 source-name="gate, north" wall-clock=true log-interval=100000000'
    before = datetime.now(UTC)
    done = run(f"{line} location=log.jsonl ! {line} location=log.csv", frames, GREY)
    assert len(done.messages) == 16 and done.messages[0].get_string("source") == "gate, north"
    for lines in (logged(), csv_rows()):
        assert [int(line["frame"]) for line in lines] == [0, 3, 6]
        assert [line["clock"] for line in lines] == ["camera", "camera", "host"]
        assert {line["source"] for line in lines} == {"gate, north"}
        assert lines[0]["time"] == "2023-11-14T22:13:20.000250Z"
        assert lines[1]["time"] == "2023-11-14T22:13:21.000250Z"
        assert before <= datetime.fromisoformat(lines[2]["time"]) <= datetime.now(UTC)


def test_a_csv_log_is_continued_in_its_own_columns():
    def append(path, options):
        line = f"roisum grid=1x1 append=true location={path} {options}"
        return run(line, [d.noise_frame(GREY)], GREY).warnings

    save({"old.csv": f"{HEADER}\n0,0,,0,0,,,0,0,1,1,1,Y,5,5,\n"})
    (warning,) = append("old.csv", "source-name=gate count-boxes=true")
    assert "no columns for the source and the time" in warning
    lines = Path("old.csv").read_text().splitlines()
    assert lines[0] == HEADER and [line.count(",") for line in lines] == [15] * 4
    assert not append("new.csv", "source-name=gate") + append("new.csv", "")
    assert [row["source"] for row in csv_rows("new.csv")] == ["gate", ""]


def test_the_overlay_draws_a_polygon_and_not_its_box():
    caps = video_caps("RGB", 200, 200)
    line = "roisum polygons=20,20,180,20,20,180 ! regionoverlay values=none"
    (frame,) = run(line, [np.zeros((3, 200, 200))], caps).frames
    drawn = np.any(frame, axis=0)
    assert drawn[100, 99] and not drawn[120:, 120:].any()
